from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from panelwise.core.mail.addresses import AddressOrNone
from panelwise.core.mail.outbox import LetterView
from panelwise.core.schemas import Body, View, example
from panelwise.core.tables.accounts import Role, Scope, StudyRole
from panelwise_design.parts import Name, Text

Username = Annotated[Name, AfterValidator(str.casefold)]
Password = Annotated[str, StringConstraints(strip_whitespace=False, max_length=1000)]
NewPassword = Annotated[Password, Field(min_length=12)]


class Credentials(Body):
    model_config = example(username="ward-4", password="PASSWORD")

    username: Username
    password: Password


class TicketToken(Body):
    model_config = example(token="WHAT_FOLLOWS_THE_HASH")

    token: Name


class TicketUse(TicketToken):
    model_config = example(token="WHAT_FOLLOWS_THE_HASH", password="NEW PASSWORD")

    username: Username | None = None
    password: NewPassword | None = None


class TicketView(View):
    username: str | None = Field(description="Null where the link makes the first admin.")
    sets_password: bool


class SignOn(Body):
    model_config = example(token="WHAT_FOLLOWS_THE_HASH")

    token: Name | None = None


class ProviderAddress(View):
    address: str


class CurrentPassword(Body):
    model_config = example(current_password="PASSWORD")

    current_password: Password


class PasswordChange(CurrentPassword):
    model_config = example(current_password="PASSWORD", password="NEW PASSWORD")

    password: NewPassword


class NewUser(Body):
    model_config = example(username="ward-4", role="clinician")

    username: Username
    role: Role | None = Field(
        default=None,
        description="Default: `member`, or `clinician` while there is no member or researcher.",
    )
    email: AddressOrNone | None = Field(default=None, description="For password links.")


class UserChanges(Body):
    model_config = example(disabled=True)

    role: Role | None = None
    disabled: bool | None = None
    email: AddressOrNone | None = None


class UserView(View):
    id: str
    username: str
    role: Role
    email: str | None
    disabled: bool
    created_at: datetime


class UserStatus(UserView):
    has_password: bool
    single_sign_on: bool
    role_from_claim: bool = Field(description="The provider sets the role, until an admin does.")
    sessions: int = Field(description="How many browsers are signed in.")
    mail: LetterView | None = Field(description="Their latest password link by mail.")


class Invitation(UserView):
    link: str = Field(description="Lets the user set a password, once.")
    mailed_to: str | None = Field(default=None, description="Where such a link is mailed too.")


class Forgotten(Body):
    model_config = example(username="ward-4")

    username: Username = Field(description="A name, or an email address.")


def _role_word(given: object) -> object:
    return given.replace(" ", "_").replace("-", "_") if isinstance(given, str) else given


class NewMember(Body):
    model_config = example(user="ward-4", role="site_lead", group="North")

    user: Name = Field(description="A user's name or id.")
    role: Annotated[StudyRole, BeforeValidator(_role_word)]
    group: Name | None = Field(
        default=None,
        description="A site lead's centre, or a clinician's centre or specialty. "
        "It is their default group in an assessment.",
    )


class MemberView(View):
    user: str
    username: str
    role: StudyRole
    group: str | None
    disabled: bool


class NewKey(Body):
    model_config = example(scope="assess", name="Patient record", study="nec")

    scope: Scope
    name: Annotated[Text, Field(max_length=300)] = ""
    study: Name | None = Field(default=None, description="Limits the key to this study.")
    group: Name | None = Field(default=None, description="The default in its assessments.")


class KeyView(View):
    id: str
    name: str
    scope: Scope
    study: str | None = Field(validation_alias="study_id")
    group: str | None
    created_at: datetime
    revoked_at: datetime | None
    last_used_at: datetime | None = Field(description="To within a minute.")


class CreatedKey(View):
    id: str
    key: str = Field(description="Shown only now.")

from typing import Annotated, Literal

from pydantic import Field

from panelwise.core.jobs.service import view_once_done
from panelwise.core.mail.addresses import AddressOrNone
from panelwise.core.schemas import Body, View, example
from panelwise_design.parts import Name, Text

Subject = Annotated[Text, Field(max_length=200)]


class Invitations(Body):
    model_config = example(only="uninvited")

    experts: list[Name] | None = Field(
        default=None,
        max_length=20_000,
        description="Ids. Default: all who have not finished, but for earlier rounds' pilots.",
    )
    only: Literal["uninvited", "invited"] | None = Field(
        default=None, description="Only those who are due an invitation, or else a reminder."
    )


class Mailing(View):
    sent: int
    failed: int
    waiting: int = Field(description="Not taken by the mail server for now, and tried again.")
    withdrawn: int = Field(description="No longer called for when their turn came.")


MailingView = view_once_done(Mailing)


class MailChanges(Body):
    """An empty subject or text brings back the usual one, in the study's language."""

    model_config = example(reminder_subject="Your answers for {title}", reminders=2)

    invitation_subject: Subject | None = None
    invitation_text: Text | None = None
    reminder_subject: Subject | None = None
    reminder_text: Text | None = None
    reply_to: AddressOrNone | None = Field(default=None, description="Where experts' replies go.")
    reminders: int | None = Field(
        default=None, ge=0, le=10, description="The most in a round. 0 turns the schedule off."
    )
    remind_after_days: int | None = Field(
        default=None, ge=1, le=90, description="Since an expert's last letter."
    )


class MailView(View):
    invitation_subject: str
    invitation_text: str
    reminder_subject: str
    reminder_text: str
    reply_to: str
    reminders: int
    remind_after_days: int


class Written(View):
    subject: str
    text: str


class Preview(View):
    invitation: Written
    reminder: Written

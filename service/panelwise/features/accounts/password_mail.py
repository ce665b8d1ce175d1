"""Password links by mail: for a new account, after a reset, or for a forgotten password."""

from contextlib import suppress
from datetime import timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.access.callers import caller_of
from panelwise.core.access.languages import language_of
from panelwise.core.access.rate_limit import Limit, count_attempt
from panelwise.core.database.connection import Database
from panelwise.core.database.types import now
from panelwise.core.mail.addresses import read_address
from panelwise.core.mail.outbox import SAME_CLICK, post
from panelwise.core.mail.smtp import Message, one_line
from panelwise.core.settings import Settings
from panelwise.core.tables.accounts import User
from panelwise.core.tables.mail import Letter
from panelwise.features.accounts.schemas import Invitation
from panelwise.features.accounts.users import TICKET_DAYS, add_ticket, latest_letter
from panelwise.presentation.language import N_, translator
from panelwise_design import InputError

FOR_ONE_NAME, FROM_ONE_ADDRESS = 3, 30

_NEW = N_(
    "You have an account in Panelwise, under the name {name}. Choose a password for it here:\n"
    "{link}\n\n"
    "The link works once, within {days} days."
)
_FORGOTTEN = N_(
    "Someone has asked for a new password for the Panelwise account {name}. Choose one here:\n"
    "{link}\n\n"
    "The link works once, within an hour.\n"
    "If you did not ask for it, do nothing: your password stays as it is."
)


def address_of(user: User) -> str | None:
    """Their own, or else their name if that is an address."""
    with suppress(InputError):
        return user.email or read_address(user.username)
    return None


def _send_link(session: Session, user: User) -> str | None:
    """Gives the address to which it goes, if they have one."""
    address, last = address_of(user), latest_letter(session, user)
    if address and not (last and last.status == "waiting"):
        session.add(letter := Letter(purpose="password", user_id=user.id, address=address))
        session.flush()
        post(session, Letter.id == letter.id)
        audit(session, f"asked to mail {user.username} a password link")
    return address


def mailed(session: Session, settings: Settings, invitation: Invitation) -> Invitation:
    """With mail on, the user gets a link of their own beside the admin's."""
    if not settings.smtp_url:
        return invitation
    address = _send_link(session, session.get_one(User, invitation.id))
    return invitation.model_copy(update={"mailed_to": address})


def forgot(database: Database, name: str, visitor: str) -> None:
    """Tells nobody whether there is such an account, and leaves its password as it is."""
    count_attempt(
        database,
        Limit(f"forget the password of {name}", FOR_ONE_NAME),
        Limit(f"forget a password from {visitor}", FROM_ONE_ADDRESS),
    )
    named = (User.username == name) | (func.lower(User.email) == name)
    # Without a password, the account is for an admin or single sign-on to give.
    query = select(User).where(named, ~User.disabled, User.password_hash.is_not(None))
    with database.write("a visitor") as session:
        for user in session.scalars(query.with_for_update()).all():
            last = latest_letter(session, user)
            if not (last and last.status == "sent" and now() - last.created_at < SAME_CLICK):
                _send_link(session, user)


def write_link(session: Session, letter: Letter, base_url: str) -> Message | None:
    """The link is made as the letter leaves, since only its digest is stored."""
    user = session.get_one(User, letter.user_id)
    if user.disabled or user.subject is not None or not (address := address_of(user)):
        return None
    lasts = timedelta(hours=1) if user.password_hash else timedelta(days=TICKET_DAYS)
    link, letter.address = add_ticket(session, user, base_url, lasts), address
    _ = translator(language_of(session, caller_of(session, user)) or "en").gettext
    template = _(_FORGOTTEN if user.password_hash else _NEW)
    text = template.format(name=one_line(user.username), link=link, days=TICKET_DAYS)
    return Message(letter.id, [address], _("Choose a password for Panelwise"), text)

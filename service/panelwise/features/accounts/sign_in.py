"""Passwords, one-time links and sessions."""

from datetime import timedelta
from functools import cache
from threading import Semaphore

from pwdlib import PasswordHash
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.access.rate_limit import Limit, count_attempt, forgive
from panelwise.core.access.tokens import digest, new_token
from panelwise.core.database.connection import Database
from panelwise.core.database.types import now
from panelwise.core.errors import ConflictError, NoCredentialError
from panelwise.core.tables.accounts import SignIn, Ticket, User
from panelwise.features.accounts import users
from panelwise.features.accounts.schemas import Credentials, NewUser, TicketUse, TicketView
from panelwise_design import InputError
from panelwise_design.phrases import Phrase

AS_ONE_NAME_FROM_ONE_ADDRESS, AS_ONE_NAME, FROM_ONE_ADDRESS = 10, 50, 200
_PASSWORDS = PasswordHash.recommended()
# Each argon2 hash takes 64 MB, so a crowd at the door must queue.
_HASHING = Semaphore(2)


def check_password(database: Database, given: Credentials, address: str) -> str:
    """The id of the user whose credentials these are."""
    with database.read() as session:
        user = users.find_user(session, given.username)
    # Tries count against one password, so setting a new one lifts the lockout.
    door = f"{given.username} with {user and user.password_hash}"
    # One person's typing errors must not shut out a hospital that shares their address.
    attempts = count_attempt(
        database,
        Limit(f"sign in as {door} from {address}", AS_ONE_NAME_FROM_ONE_ADDRESS),
        Limit(f"sign in as {door}", AS_ONE_NAME),
        Limit(f"sign in from {address}", FROM_ONE_ADDRESS),
    )
    stored = user.password_hash if user and not user.disabled else None
    with _HASHING:
        right = _PASSWORDS.verify(given.password, stored or _decoy_hash())
    if not (user and stored and right):
        raise NoCredentialError(Phrase("The name or the password is wrong."))
    with database.write() as session:
        forgive(session, attempts)
    return user.id


def check_own_password(database: Database, name: str, password: str, address: str) -> str:
    """For a user who is signed in, and who must not be told that their session has ended."""
    try:
        return check_password(database, Credentials(username=name, password=password), address)
    except NoCredentialError:
        raise NoCredentialError(Phrase("this password is wrong."), "current_password") from None


@cache
def _decoy_hash() -> str:
    """Checked for an unknown name, so that the reply takes as long as for a known one."""
    return _PASSWORDS.hash(new_token("decoy"))


def set_password(session: Session, user: User, password: str) -> None:
    if user.subject is not None:
        raise ConflictError(Phrase("This account comes in by single sign-on, and has no password."))
    user.role_from_claim = False
    with _HASHING:
        user.password_hash = _PASSWORDS.hash(password)
    session.execute(delete(SignIn).where(SignIn.user_id == user.id))
    users.end_tickets(session, user)
    audit(session, "set their password")


def describe_ticket(session: Session, token: str) -> TicketView:
    ticket, user = _ticket(session, token)
    return TicketView(username=user.username if user else None, sets_password=ticket.sets_password)


def use_ticket(session: Session, use: TicketUse) -> User:
    ticket, user = _ticket(session, use.token)
    if user is None:
        if use.username is None:
            raise InputError(Phrase("Choose a name for the first admin."), "username")
        session.info["actor"] = use.username
        user = users.add_user(session, NewUser(username=use.username, role="admin"))
    session.info["actor"] = user.username
    if ticket.sets_password:
        if use.password is None:
            raise InputError(Phrase("Choose a password of at least 12 characters."), "password")
        set_password(session, user, use.password)
    session.execute(delete(Ticket).where(Ticket.id == ticket.id))
    return user


def invited_user(session: Session, token: str) -> User:
    """Whose link this is, where they may choose single sign-on in place of a password."""
    ticket, user = _ticket(session, token)
    if user is None or user.subject is not None or not ticket.sets_password:
        raise ConflictError(Phrase("This link cannot be used with single sign-on."))
    return user


def _ticket(session: Session, token: str) -> tuple[Ticket, User | None]:
    valid = select(Ticket).where(Ticket.digest == digest(token), Ticket.expires_at > now())
    if ticket := session.scalar(valid.with_for_update()):
        user = users.get_user(session, ticket.user_id) if ticket.user_id else None
        if not (user.disabled if user else users.has_users(session)):
            return ticket, user
    raise NoCredentialError(
        Phrase("This link has been used or has expired. Ask an admin for a new one.")
    )


def start_session(session: Session, user: User, hours: float) -> str:
    token, user.unclaimed = new_token("pws"), False
    session.execute(delete(SignIn).where(SignIn.expires_at < now()))
    ends = now() + timedelta(hours=hours)
    session.add(SignIn(digest=digest(token), user_id=user.id, expires_at=ends))
    audit(session, "signed in")
    return token


def end_session(session: Session, token: str) -> None:
    session.execute(delete(SignIn).where(SignIn.digest == digest(token)))
    audit(session, "signed out")

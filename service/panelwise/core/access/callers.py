"""Whom a key or a session cookie stands for."""

from datetime import timedelta

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from panelwise.core.access.permissions import Caller, Seat
from panelwise.core.access.tokens import digest
from panelwise.core.database.connection import Database
from panelwise.core.database.types import now
from panelwise.core.errors import NoCredentialError
from panelwise.core.tables.accounts import Key, Member, SignIn, User
from panelwise.core.tables.rules import CaseTableRow

_NOTE_USE_EVERY = timedelta(minutes=1)


def caller_of_key(database: Database, token: str) -> Caller:
    valid = select(Key).where(Key.digest == digest(token), Key.revoked_at.is_(None))
    with database.read() as session:
        key = session.scalar(valid)
    if key is None:
        raise NoCredentialError("This key is not known, or has been revoked.")
    if key.last_used_at is None or now() - key.last_used_at > _NOTE_USE_EVERY:
        database.write_later(update(Key).where(Key.id == key.id).values(last_used_at=now()))
    name, admin = f"key {key.name or key.id}", key.scope == "admin"
    if key.study_id is None:
        return Caller(name, "admin" if admin else "clinician", key_id=key.id, key_group=key.group)
    seat = Seat("lead" if admin else "clinician")
    return Caller(name, "member", {key.study_id: seat}, key_id=key.id, key_group=key.group)


def caller_of_cookie(database: Database, token: str) -> Caller:
    valid = (SignIn.digest == digest(token), SignIn.expires_at > now(), ~User.disabled)
    with database.read() as session:
        user = session.scalar(select(User).join(SignIn).where(*valid))
        if user is None:
            raise NoCredentialError("Your session has ended. Sign in again.")
        return caller_of(session, user)


def caller_of(session: Session, user: User) -> Caller:
    members = session.scalars(select(Member).where(Member.user_id == user.id))
    seats = {member.study_id: Seat(member.role, member.centre) for member in members}
    tables = session.scalars(select(CaseTableRow.id).where(CaseTableRow.owner_id == user.id))
    return Caller(user.username, user.role, seats, frozenset(tables), user_id=user.id)

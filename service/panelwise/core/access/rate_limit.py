"""Limits on sign-in and self-enrolment, shared by all servers of one database."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import bindparam, delete, func, select
from sqlalchemy.orm import Session

from panelwise.core.access.tokens import digest
from panelwise.core.database.connection import Database
from panelwise.core.database.types import new_id, now
from panelwise.core.errors import TooManyAttemptsError
from panelwise.core.tables.accounts import Attempt
from panelwise_design.phrases import Phrase

MINUTES = 15
_RECENT = select(func.count()).where(
    Attempt.digest == bindparam("digest"), Attempt.expires_at > bindparam("now")
)
_FORGET = delete(Attempt).where(Attempt.expires_at < bindparam("now"))


@dataclass(frozen=True)
class Limit:
    what: str
    most: int


def count_attempt(database: Database, *limits: Limit) -> list[str]:
    """Count a try against each limit, or refuse it. Returns what `forgive` takes.

    The try is committed before the count is read, so that tries made at once see each other.
    """
    with database.read() as session:
        check_attempts(session, *limits)
    with database.write() as session:
        attempts = note_attempt(session, *limits)
    with database.read() as session:
        check_attempts(session, *limits, spare=0)
    return attempts


def note_attempt(session: Session, *limits: Limit) -> list[str]:
    ends = now() + timedelta(minutes=MINUTES)
    attempts = [Attempt(id=new_id(), digest=digest(x.what), expires_at=ends) for x in limits]
    session.connection().execute(_FORGET, {"now": now()})
    session.add_all(attempts)
    return [attempt.id for attempt in attempts]


def forgive(session: Session, attempts: list[str]) -> None:
    session.execute(delete(Attempt).where(Attempt.id.in_(attempts)))


def check_attempts(session: Session, *limits: Limit, spare: int = 1) -> None:
    """Refuse unless each limit leaves room for `spare` more."""
    for limit in limits:
        recent = session.connection().execute(_RECENT, {"digest": digest(limit.what), "now": now()})
        if recent.scalar_one() + spare > limit.most:
            raise TooManyAttemptsError(
                Phrase("Too many attempts. Try again in {count} minutes.", count=MINUTES)
            )

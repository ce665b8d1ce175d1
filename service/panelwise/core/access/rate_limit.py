"""Limits on sign-in and self-enrolment, shared by all servers of one database."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from panelwise.core.access.tokens import digest
from panelwise.core.database.connection import Database
from panelwise.core.database.types import new_id, now
from panelwise.core.errors import TooManyAttemptsError
from panelwise.core.tables.accounts import Attempt

MINUTES = 15


@dataclass(frozen=True)
class Limit:
    what: str
    most: int


def count_attempt(database: Database, *limits: Limit) -> list[str]:
    """Count a try against each limit, or refuse it. Returns what `forgive` takes.

    The try is committed before the count is read, so that tries made at once see each other.
    """
    with database.read() as session:
        _check(session, limits, spare=1)
    ends = now() + timedelta(minutes=MINUTES)
    attempts = [Attempt(id=new_id(), digest=digest(x.what), expires_at=ends) for x in limits]
    with database.write() as session:
        session.execute(delete(Attempt).where(Attempt.expires_at < now()))
        session.add_all(attempts)
    with database.read() as session:
        _check(session, limits, spare=0)
    return [attempt.id for attempt in attempts]


def forgive(session: Session, attempts: list[str]) -> None:
    session.execute(delete(Attempt).where(Attempt.id.in_(attempts)))


def _check(session: Session, limits: tuple[Limit, ...], spare: int) -> None:
    for limit in limits:
        recent = (Attempt.digest == digest(limit.what)) & (Attempt.expires_at > now())
        if session.execute(select(func.count()).where(recent)).scalar_one() + spare > limit.most:
            raise TooManyAttemptsError(f"Too many attempts. Try again in {MINUTES} minutes.")

"""Whom a key or a session cookie stands for."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from panelwise.core.access.tokens import digest
from panelwise.core.database.types import now
from panelwise.core.errors import NoCredentialError, NotAllowedError
from panelwise.core.tables.accounts import Key, SignIn, User


@dataclass(frozen=True)
class Caller:
    name: str
    is_admin: bool
    study_id: str | None = None
    """The one study that a key is limited to."""
    user_id: str | None = None

    def check_reaches(self, study_id: str | None) -> None:
        """Refuse a key for another study. None stands for the installation as a whole."""
        if self.study_id not in (None, study_id):
            raise NotAllowedError(f"This key is limited to the study '{self.study_id}'.")


def caller_of_key(session: Session, token: str) -> Caller:
    key = session.scalar(select(Key).where(Key.digest == digest(token), Key.revoked_at.is_(None)))
    if key is None:
        raise NoCredentialError("This key is not known, or has been revoked.")
    return Caller(f"key {key.name or key.id}", key.scope == "admin", key.study_id)


def caller_of_cookie(session: Session, token: str) -> Caller:
    user = session.scalar(
        select(User)
        .join(SignIn)
        .where(SignIn.digest == digest(token), SignIn.expires_at > now(), ~User.disabled)
    )
    if user is None:
        raise NoCredentialError("Your session has ended. Sign in again.")
    return Caller(user.username, user.role == "admin", user_id=user.id)

from datetime import datetime
from typing import Annotated, Literal

from sqlalchemy import Text, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from panelwise.core.database.types import Base, Created, Id, belongs_to

Role = Literal["admin", "researcher", "member", "clinician"]
"""What an account may do beside its roles in single studies."""
StudyRole = Literal["lead", "analyst", "site_lead", "clinician"]
Scope = Literal["admin", "assess"]
Digest = Annotated[str, mapped_column(unique=True)]


class User(Base):
    __tablename__ = "users"
    __table_args__ = (UniqueConstraint("issuer", "subject"),)

    id: Mapped[Id]
    username: Mapped[str] = mapped_column(unique=True)
    role: Mapped[Role] = mapped_column(Text)
    email: Mapped[str | None]
    """Where their password links go."""
    password_hash: Mapped[str | None]
    disabled: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[Created]
    issuer: Mapped[str | None]
    subject: Mapped[str | None]
    """With `issuer`: the person whom single sign-on lets in here, whatever they are called."""
    unclaimed: Mapped[bool] = mapped_column(default=True)
    """Nobody has come in yet, so single sign-on may give the account to the person of its name."""
    role_from_claim: Mapped[bool] = mapped_column(default=False)


class Member(Base):
    """A user's role in one study."""

    __tablename__ = "members"

    study_id: Mapped[str] = belongs_to("studies", primary_key=True)
    user_id: Mapped[str] = belongs_to("users", primary_key=True, index=True)
    role: Mapped[StudyRole] = mapped_column(Text)
    centre: Mapped[str | None]
    """A site lead's, or a clinician's. It is their default group in an assessment."""


class SignIn(Base):
    """A browser's session."""

    __tablename__ = "sign_ins"

    id: Mapped[Id]
    digest: Mapped[Digest]
    user_id: Mapped[str] = belongs_to("users", index=True)
    created_at: Mapped[Created]
    expires_at: Mapped[datetime]


class Ticket(Base):
    """A link that works once: to make the first admin, to set a password, or to enter the demo."""

    __tablename__ = "tickets"

    id: Mapped[Id]
    digest: Mapped[Digest]
    user_id: Mapped[str | None] = belongs_to("users")
    sets_password: Mapped[bool]
    expires_at: Mapped[datetime]


class Key(Base):
    __tablename__ = "keys"

    id: Mapped[Id]
    digest: Mapped[Digest]
    name: Mapped[str]
    scope: Mapped[Scope] = mapped_column(Text)
    study_id: Mapped[str | None] = belongs_to("studies")
    created_at: Mapped[Created]
    revoked_at: Mapped[datetime | None]
    last_used_at: Mapped[datetime | None]
    group: Mapped[str | None]
    """The default in its assessments."""


class Event(Base):
    """Who did what and when. It names experts by id only, and outlives a deleted study."""

    __tablename__ = "events"

    id: Mapped[Id]
    at: Mapped[Created] = mapped_column(index=True)
    actor: Mapped[str]
    action: Mapped[str]
    study_id: Mapped[str | None]


class Attempt(Base):
    """One try at something that is rate-limited. In the database, so that all servers count it."""

    __tablename__ = "attempts"

    id: Mapped[Id]
    digest: Mapped[str] = mapped_column(index=True)
    expires_at: Mapped[datetime] = mapped_column(index=True)


class Receipt(Base):
    """That a creating call was made and, once it has ended, its encrypted reply."""

    __tablename__ = "receipts"

    digest: Mapped[str] = mapped_column(primary_key=True)
    reply: Mapped[str | None]
    expires_at: Mapped[datetime] = mapped_column(index=True)

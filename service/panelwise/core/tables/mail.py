from datetime import datetime
from typing import Literal

from sqlalchemy import Text, select
from sqlalchemy.orm import Mapped, aliased, mapped_column

from panelwise.core.database.types import Base, Created, Id, belongs_to, now
from panelwise.core.tables.experts import Expert
from panelwise.core.tables.jobs import MaybeOfStudy
from panelwise.core.tables.studies import PRESENT, Round

Purpose = Literal["invitation", "reminder", "password"]
Delivery = Literal["waiting", "sent", "failed", "withdrawn"]


class Letter(Base):
    """One mail to an expert or a user. It is written as it leaves, so no link is stored here."""

    __tablename__ = "letters"

    id: Mapped[Id]
    purpose: Mapped[Purpose] = mapped_column(Text)
    study_id: Mapped[MaybeOfStudy]
    round_id: Mapped[str | None] = belongs_to("rounds")
    expert_id: Mapped[str | None] = belongs_to("experts", index=True)
    user_id: Mapped[str | None] = belongs_to("users")
    address: Mapped[str]
    status: Mapped[Delivery] = mapped_column(Text, default="waiting", index=True)
    error: Mapped[str | None]
    job_id: Mapped[str | None] = mapped_column(index=True)
    """Of its latest try. No foreign key, since an archive holds the letter without a failed job."""
    retry_at: Mapped[datetime | None]
    """While it is put off."""
    request: Mapped[str | None]
    """A digest of the request for it, which tells a second click from a new request."""
    created_at: Mapped[Created]
    ended_at: Mapped[datetime | None]

    def end(self, status: Delivery, error: str | None = None) -> None:
        self.status, self.error, self.retry_at, self.ended_at = status, error, None, now()


class MailSettings(Base):
    """A study's letters. Where a text is None, the usual one in the study's language is sent."""

    __tablename__ = "mail_settings"

    study_id: Mapped[str] = belongs_to("studies", primary_key=True)
    invitation_subject: Mapped[str | None]
    invitation_text: Mapped[str | None]
    reminder_subject: Mapped[str | None]
    reminder_text: Mapped[str | None]
    reply_to: Mapped[str] = mapped_column(default="")
    remind_after_days: Mapped[int] = mapped_column(default=7)
    reminders: Mapped[int] = mapped_column(default=0)
    """The schedule stops once an expert has had this many in a round."""


_own = aliased(Letter)
LAST_LETTER = Letter.id == (
    select(_own.id)
    .join(Round, Round.id == _own.round_id)
    .where(_own.expert_id == Expert.id, PRESENT)
    .order_by(_own.created_at.desc())
    .limit(1)
    .correlate(Expert)
    .scalar_subquery()
)
"""Joins an expert to their latest letter of the present round."""

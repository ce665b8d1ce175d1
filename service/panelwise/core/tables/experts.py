from datetime import datetime

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from panelwise.core.database.types import Base, Created, Document, Id, OfStudy


class Expert(Base):
    """One respondent: a person, or a pair who answer together."""

    __tablename__ = "experts"
    __table_args__ = (UniqueConstraint("study_id", "number"),)

    id: Mapped[Id]
    study_id: Mapped[OfStudy]
    number: Mapped[int]
    name: Mapped[str]
    partner: Mapped[str] = mapped_column(default="")
    attributes: Mapped[Document] = mapped_column(default=dict)
    reference: Mapped[str | None]
    """What an imported table of answers calls this expert."""
    token: Mapped[str | None] = mapped_column(unique=True)
    """Kept readable, so that the links can be downloaded again. None when revoked."""
    pilot: Mapped[bool] = mapped_column(default=False)
    simulated: Mapped[bool] = mapped_column(default=False)
    self_enrolled: Mapped[bool] = mapped_column(default=False)
    excluded: Mapped[bool] = mapped_column(default=False)
    exclusion_reason: Mapped[str] = mapped_column(default="")
    block: Mapped[int | None]
    created_at: Mapped[Created]


class Consent(Base):
    """An expert accepted this text. A changed text is accepted anew."""

    __tablename__ = "consents"

    expert_id: Mapped[str] = mapped_column(
        ForeignKey("experts.id", ondelete="CASCADE"), primary_key=True
    )
    version: Mapped[str] = mapped_column(primary_key=True)
    text: Mapped[str]
    accepted_at: Mapped[datetime]

from datetime import datetime

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from panelwise.core.database.types import Base, Created, Id


class Showing(Base):
    """A scenario shown to an expert, and its one answer."""

    __tablename__ = "showings"
    __table_args__ = (UniqueConstraint("expert_id", "position"),)

    id: Mapped[Id]
    expert_id: Mapped[str] = mapped_column(ForeignKey("experts.id", ondelete="CASCADE"))
    position: Mapped[int]
    scenario: Mapped[bytes]
    """Its `values`, packed."""
    number: Mapped[int | None]
    """The scenario's number in a fixed design, from 1."""
    shown_at: Mapped[Created]
    choice: Mapped[int | None]
    seconds: Mapped[float | None]
    comment: Mapped[str] = mapped_column(default="")
    answered_at: Mapped[datetime | None]

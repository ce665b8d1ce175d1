from typing import Any

from sqlalchemy import JSON, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from panelwise.core.database.types import Base, Id, OfStudy, belongs_to, checked_at_commit


class DecisionRow(Base):
    """Patient data. It holds no identifier, no free text, no author and no time but the month."""

    __tablename__ = "decisions"
    __table_args__ = (UniqueConstraint("study_id", "number"),)

    id: Mapped[Id]
    study_id: Mapped[OfStudy]
    number: Mapped[int]
    """The order of recording. With the month it orders them for the drift signal."""
    month: Mapped[str]
    factors: Mapped[Any] = mapped_column(JSON)
    """The case, as the API takes it."""
    answer: Mapped[str]
    """One of the choices of `Study.decided`, or a number."""
    saw_assessment: Mapped[bool]
    model_id: Mapped[str] = mapped_column(checked_at_commit("models.id"))
    """The model in force when this was recorded, which therefore had not learnt from it."""
    shares: Mapped[dict[str, float]] = mapped_column(JSON)
    """What that model gave for each of those choices."""

    @property
    def settled(self) -> bool:
        """A knockout settled the case, so the model gave no shares."""
        return not self.shares


class DecisionSettings(Base):
    __tablename__ = "decision_settings"

    study_id: Mapped[str] = belongs_to("studies", primary_key=True)
    weight: Mapped[float]
    include_seen: Mapped[bool]

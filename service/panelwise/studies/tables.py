from typing import Literal

from sqlalchemy import JSON, Text
from sqlalchemy.orm import Mapped, mapped_column

from panelwise.database.types import Base, Created, Document
from panelwise_design import Study

State = Literal["draft", "open", "closed"]


class StudyRow(Base):
    __tablename__ = "studies"

    id: Mapped[str] = mapped_column(primary_key=True)
    document: Mapped[Document]
    state: Mapped[State] = mapped_column(Text, default="draft")
    design_id: Mapped[str | None]
    """The design that the survey was opened with."""
    model_id: Mapped[str | None]
    """The published model."""
    enrolment_token: Mapped[str | None] = mapped_column(unique=True)
    enrolment_attributes: Mapped[list[str]] = mapped_column(
        JSON, default=lambda: ["specialty", "centre"]
    )
    show_own_weights: Mapped[bool] = mapped_column(default=False)
    record_decisions: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[Created]

    @property
    def study(self) -> Study:
        return Study.model_validate(self.document)

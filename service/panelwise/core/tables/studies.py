from functools import lru_cache
from typing import Literal

import orjson
from sqlalchemy import JSON, Text
from sqlalchemy.orm import Mapped, mapped_column

from panelwise.core.database.types import Base, Created, Document
from panelwise_design import Study

State = Literal["draft", "open", "closed"]


def stored_study(document: Document) -> Study:
    """Requests share the frozen study: checking it again is a large part of each survey step."""
    return _checked(orjson.dumps(document))


@lru_cache(maxsize=64)
def _checked(document: bytes) -> Study:
    return Study.model_validate(orjson.loads(document))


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
        return stored_study(self.document)

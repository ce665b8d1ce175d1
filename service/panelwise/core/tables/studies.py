from datetime import datetime
from functools import lru_cache
from typing import Annotated, Literal

import orjson
from sqlalchemy import JSON, Text, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from panelwise.core.database.types import (
    Base,
    Created,
    Document,
    Id,
    OfStudy,
    belongs_to,
    checked_at_commit,
)
from panelwise.core.tables.legend import Legend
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
    design_id: Mapped[str | None] = mapped_column(checked_at_commit("designs.id"))
    """The design that the present round was opened with."""
    model_id: Mapped[str | None] = mapped_column(checked_at_commit("models.id"))
    """The published model."""
    enrolment_token: Mapped[str | None] = mapped_column(unique=True)
    enrolment_attributes: Mapped[list[str]] = mapped_column(
        JSON, default=lambda: ["specialty", "centre"]
    )
    show_own_weights: Mapped[bool] = mapped_column(default=False)
    record_decisions: Mapped[bool] = mapped_column(default=False)
    last_expert: Mapped[int] = mapped_column(default=0)
    """The highest number that an expert has had. An erased expert's is not given out again."""
    created_at: Mapped[Created]

    @property
    def study(self) -> Study:
        return stored_study(self.document)


SHELF_PREFIX = "~"
IS_SHELF = StudyRow.id.startswith(SHELF_PREFIX)
"""Such a row is no study. It holds rows on their way in or out: see `core/database/shelves.py`."""


class StudyVersion(Base):
    """The study as it was asked, designed for or modelled at some time. A version never changes."""

    __tablename__ = "study_versions"
    __table_args__ = (UniqueConstraint("study_id", "number"),)

    id: Mapped[Id]
    study_id: Mapped[OfStudy]
    number: Mapped[int]
    document: Mapped[Document]
    factor_ids: Mapped[list[int]] = mapped_column(JSON)
    level_ids: Mapped[list[list[int]]] = mapped_column(JSON)
    created_at: Mapped[Created]

    @property
    def legend(self) -> Legend:
        return _legend(orjson.dumps(self.document), orjson.dumps([self.factor_ids, self.level_ids]))


@lru_cache(maxsize=64)
def _legend(document: bytes, ids: bytes) -> Legend:
    return Legend(_checked(document), *orjson.loads(ids))


OfVersion = Annotated[str, belongs_to("study_versions")]


class Round(Base):
    """One asking of the panel. The first begins when the survey opens or answers are imported."""

    __tablename__ = "rounds"
    __table_args__ = (UniqueConstraint("study_id", "number"),)

    id: Mapped[Id]
    study_id: Mapped[OfStudy]
    number: Mapped[int]
    version_id: Mapped[OfVersion]
    """What the round asks now. Rewording the study moves it on to a new version."""
    design_id: Mapped[str | None] = mapped_column(checked_at_commit("designs.id"))
    """None until it opens, and if all its answers were imported."""
    feedback: Mapped[bool] = mapped_column(default=False)
    """Whether it shows the panel's earlier answers and asks again."""
    created_at: Mapped[Created]
    ended_at: Mapped[datetime | None]

    version: Mapped[StudyVersion] = relationship(lazy="joined")


PRESENT = Round.ended_at.is_(None)
"""Holds for one round of a study at most. Closing the survey does not end it."""

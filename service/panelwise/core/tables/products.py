"""Designs, models and rules: made by a job, or else imported, derived or built by hand."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import JSON, select
from sqlalchemy.orm import Mapped, declared_attr, mapped_column, object_session, relationship

from panelwise.core.database.types import (
    Base,
    Created,
    Document,
    Id,
    OfStudy,
    belongs_to,
    checked_at_commit,
)
from panelwise.core.tables.jobs import Job, MaybeOfCaseTable, MaybeOfStudy, Status
from panelwise.core.tables.studies import OfVersion, StudyVersion
from panelwise_design.study import MAIN_QUESTION

Origin = Literal["fitted", "imported", "updated"]


class Product(Base):
    """Its row is there from the request on, and is in the state of its job if it has one."""

    __abstract__ = True

    id: Mapped[Id]
    job_id: Mapped[str | None] = belongs_to("jobs", unique=True)
    result: Mapped[Document | None] = mapped_column(deferred_group="content")
    """None until the job is done. After that it never changes."""
    summary: Mapped[Document] = mapped_column(default=dict)
    """The few facts that a list shows, so that it need not load the result."""
    created_at: Mapped[Created]

    @declared_attr
    def job(self) -> Mapped[Job | None]:
        return relationship(Job)

    @property
    def status(self) -> Status:
        return self.job.status if self.job else "done"

    @property
    def progress(self) -> float:
        return self.job.progress if self.job else 1.0

    @property
    def error(self) -> str | None:
        return self.job.error if self.job else None

    @property
    def finished_at(self) -> datetime | None:
        return self.job.finished_at if self.job else self.created_at

    @property
    def erased_experts(self) -> int:
        return 0


class DesignRow(Product):
    __tablename__ = "designs"
    kind = "design"

    study_id: Mapped[OfStudy]
    version_id: Mapped[OfVersion]
    """The study as it stood when the design was asked for."""
    settings: Mapped[Document]
    prior: Mapped[Document | None] = mapped_column(deferred_group="content")
    struck_out: Mapped[list[Any]] = mapped_column(JSON, default=list, deferred_group="content")
    """The levels of each scenario that was replaced on the way to this design."""

    version: Mapped[StudyVersion] = relationship(lazy="joined")


class ModelRow(Product):
    __tablename__ = "models"
    kind = "model"

    study_id: Mapped[OfStudy]
    version_id: Mapped[OfVersion]
    """The study as it stood when the model was asked for or imported."""
    base_id: Mapped[str | None] = mapped_column(checked_at_commit("models.id"))
    """The model that real decisions updated into this one."""
    update_digest: Mapped[str | None]
    """Of those decisions' ids and their weight: it tells whether an update is this one again."""

    question: Mapped[str | None]
    """The id of a further question. None for the main one."""
    together: Mapped[str | None]
    """The same for the models that were fitted or imported at once, one for each question."""
    published_at: Mapped[datetime | None]
    """Of a further question's model that is in use. The study itself names the main one."""

    version: Mapped[StudyVersion] = relationship()
    base: Mapped["ModelRow | None"] = relationship(remote_side="ModelRow.id")

    @property
    def question_id(self) -> str:
        return self.question or MAIN_QUESTION

    @property
    def further(self) -> Sequence["ModelRow"]:
        """Of a model of the main question: those that were made with it."""
        if self.question or not self.together or not (session := object_session(self)):
            return []
        own = select(ModelRow).filter_by(study_id=self.study_id, together=self.together)
        return session.scalars(own.where(ModelRow.question.is_not(None))).all()

    @property
    def status(self) -> Status:
        """It is done once they are, so that they can be published together."""
        waits = any(own.status in ("queued", "running") for own in self.further)
        return "running" if waits and super().status == "done" else super().status

    @property
    def origin(self) -> Origin:
        return "updated" if self.base_id else "fitted" if self.job_id else "imported"

    @property
    def fit(self) -> Job | None:
        """The job that keeps the answers on which it rests. None if they are not here."""
        return self.base.job if self.base_id and self.base else self.job

    @property
    def erased_experts(self) -> int:
        return self.fit.erased_experts if self.fit else 0

    @property
    def full_summary(self) -> Document:
        also = {own.question: own.id for own in self.further}
        about = {"question": self.question} if self.question else {"also": also} if also else {}
        return self.summary | about | {"imported": self.fit is None}


class RuleRow(Product):
    """Of a study's model, or of a table of cases."""

    __tablename__ = "rules"
    kind = "rule"

    study_id: Mapped[MaybeOfStudy]
    model_id: Mapped[str | None] = belongs_to("models", index=True)
    case_table_id: Mapped[MaybeOfCaseTable]
    published: Mapped[bool] = mapped_column(default=False)

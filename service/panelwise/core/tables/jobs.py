from datetime import datetime
from typing import Annotated, Literal

from sqlalchemy import Text
from sqlalchemy.orm import Mapped, mapped_column

from panelwise.core.database.types import Base, Created, Document, Id, belongs_to

Status = Literal["queued", "running", "done", "failed"]

MaybeOfStudy = Annotated[str | None, belongs_to("studies", index=True)]
MaybeOfCaseTable = Annotated[str | None, belongs_to("case_tables", index=True)]


class Job(Base):
    """Work for a worker, on a study or on a table of cases."""

    __tablename__ = "jobs"

    id: Mapped[Id]
    study_id: Mapped[MaybeOfStudy]
    case_table_id: Mapped[MaybeOfCaseTable]
    kind: Mapped[str]
    status: Mapped[Status] = mapped_column(Text, default="queued", index=True)
    progress: Mapped[float] = mapped_column(default=0.0)
    attempts: Mapped[int] = mapped_column(default=0)
    error: Mapped[str | None]
    inputs: Mapped[Document] = mapped_column(deferred=True)
    result: Mapped[Document | None] = mapped_column(deferred=True)
    """What it found, such as a comparison. A design, a model or a rule has a row of its own."""
    summary: Mapped[Document] = mapped_column(default=dict)
    about_experts: Mapped[Document | None] = mapped_column(deferred=True)
    """Findings on single experts. Kept apart from the result, because erasure removes them."""
    erased_experts: Mapped[int] = mapped_column(default=0)
    created_at: Mapped[Created]
    finished_at: Mapped[datetime | None]


class JobAnswers(Base):
    """One expert's answers as they stood when a job was asked for."""

    __tablename__ = "job_answers"

    job_id: Mapped[str] = belongs_to("jobs", primary_key=True)
    expert_id: Mapped[str] = belongs_to("experts", primary_key=True, index=True)
    group: Mapped[str | None]
    centre: Mapped[str | None]
    adaptive: Mapped[bool]
    feedback: Mapped[bool]
    """All four as in `Answers`."""
    answers: Mapped[bytes]
    """Packed rows of choice, seconds and the scenario's `values`."""

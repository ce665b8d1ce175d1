"""Ask for a job, and look up what it gave. Its row is the request: a worker finds it there."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeVar, cast

from pydantic import AliasChoices, BaseModel, Field, create_model
from sqlalchemy import ColumnElement, select, update
from sqlalchemy.orm import Session, selectinload

from panelwise.core.database.paging import EVERYTHING, Page, Window, page
from panelwise.core.database.types import Document, new_id, now
from panelwise.core.errors import ConflictError, NotFoundError
from panelwise.core.jobs.kinds import Inputs, Outcome
from panelwise.core.schemas import View
from panelwise.core.tables.jobs import Job, Status
from panelwise.core.tables.products import DesignRow, ModelRow, Product, RuleRow
from panelwise_design.doors import without_fields

UNFINISHED = ("queued", "running")
CANCELLED = "This was cancelled."
WORKING = "working"
"""The name of a lock that some worker holds for as long as any can run jobs."""

OfStudy = TypeVar("OfStudy", DesignRow, ModelRow)
Stored = TypeVar("Stored", bound=Product | Job)


class JobView(View):
    id: str
    status: Status
    progress: float
    error: str | None
    summary: dict[str, Any] = Field(validation_alias=AliasChoices("full_summary", "summary"))
    """The stored summary, with any facts that the row's own columns add."""
    erased_experts: int
    created_at: datetime
    finished_at: datetime | None


def view_once_done(result: type[BaseModel], **more: Any) -> type[JobView]:
    """What describes a `job_document` in OpenAPI."""
    fields: dict[str, Any] = {
        name: (f.rebuild_annotation() | None, None) for name, f in result.model_fields.items()
    }
    doc = "A job's state and, once it is done, the fields of its result."
    return create_model(f"{result.__name__}View", __base__=JobView, __doc__=doc, **fields, **more)


def add(session: Session, row: Stored, outcome: Outcome | None = None) -> Stored:
    """With `outcome`, a design, model or rule that needs no worker."""
    if outcome:
        fill(row, outcome)
    session.add(row)
    session.flush()
    return row


def submit(session: Session, inputs: Inputs, row: Stored, job: Job | None = None) -> Stored:
    """`row` is to get the result: a design, model or rule, whose job shares its id, or a job.

    `job` is one that has waited on a shelf, with its answers.
    """
    job = job or (row if isinstance(row, Job) else Job())
    job.id = job.id or new_id()
    job.study_id, job.case_table_id = (getattr(row, k, None) for k in ("study_id", "case_table_id"))
    job.kind, job.inputs = inputs.kind, inputs.model_dump(mode="json")
    job.status, job.created_at = "queued", now()
    if isinstance(row, Job):
        job.summary = row.summary or {}
        return cast(Stored, add(session, job))
    row.id, row.job = job.id, job
    return add(session, row)


def cancel(session: Session, job_ids: list[str]) -> bool:
    """Whether any of them had not ended yet."""
    unfinished = update(Job).where(Job.id.in_(job_ids), Job.status.in_(UNFINISHED))
    ended = unfinished.values(status="failed", error=CANCELLED, finished_at=now())
    return bool(session.scalars(ended.returning(Job.id)).all())


def fill(row: Product | Job, outcome: Outcome) -> None:
    row.result = outcome.result.model_dump(mode="json")
    row.summary = (row.summary or {}) | outcome.summary


def not_found(kind: str, wanted: str) -> NotFoundError:
    return NotFoundError(f"There is no {kind} '{wanted}' here.", kind)


def get_product(session: Session, table: type[OfStudy], study_id: str, wanted: str) -> OfStudy:
    row = session.get(table, wanted)
    if row is None or row.study_id != study_id:
        raise not_found(table.kind, wanted)
    return row


def get_job(session: Session, inputs: type[Inputs], owner_id: str, wanted: str) -> Job:
    """`owner_id` is that of its study or its table of cases."""
    job = session.get(Job, wanted)
    if job is None or (job.kind, job.study_id or job.case_table_id) != (inputs.kind, owner_id):
        raise not_found(inputs.kind, wanted)
    return job


def latest_job(session: Session, inputs: type[Inputs], owner_id: str) -> Job | None:
    """The newest of its kind."""
    owned = (Job.study_id == owner_id) | (Job.case_table_id == owner_id)
    own = select(Job).where(owned, Job.kind == inputs.kind)
    return session.scalar(own.order_by(Job.created_at.desc(), Job.id).limit(1))


def result_of(row: DesignRow | ModelRow | RuleRow | Job) -> Document:
    if row.result is None:
        why = f"failed: {without_fields(row.error)}" if row.error else "is not ready yet."
        raise ConflictError(f"This {row.kind} {why}", row.kind)
    return row.result


def job_document(row: Product | Job) -> Document:
    """Its state, with the fields of its result once it has one."""
    return (row.result or {}) | JobView.model_validate(row).model_dump(mode="json")


def newest_first(
    session: Session,
    table: type[Stored],
    window: Window,
    *where: ColumnElement[bool],
    view: Callable[[Stored], JobView] = JobView.model_validate,
) -> Page[JobView]:
    query = select(table).where(*where).order_by(table.created_at.desc(), table.id)
    if issubclass(table, Product):
        query = query.options(selectinload(table.job))
    return page(session, query, window, view)


def list_products(
    session: Session, table: type[OfStudy], study_id: str, window: Window = EVERYTHING
) -> Page[JobView]:
    return newest_first(session, table, window, table.study_id == study_id)

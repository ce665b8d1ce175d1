"""Ask for a job, and look it up. The row is the request: a worker finds it there."""

from datetime import datetime
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from panelwise.core.database.paging import Page, Window, page
from panelwise.core.database.types import Document, now
from panelwise.core.errors import ConflictError, NotFoundError
from panelwise.core.jobs.kinds import Outcome
from panelwise.core.schemas import View
from panelwise.core.tables.jobs import Job, Status

UNFINISHED = ("queued", "running")


class JobView(View):
    id: str
    status: Status
    progress: float
    error: str | None
    summary: dict[str, Any]
    erased_experts: int
    created_at: datetime
    finished_at: datetime | None


def submit(
    session: Session,
    kind: str,
    study_id: str | None,
    inputs: Document,
    summary: Document | None = None,
) -> Job:
    job = Job(kind=kind, study_id=study_id, inputs=inputs, summary=summary or {})
    session.add(job)
    session.flush()
    return job


def finished(job: Job, outcome: Outcome) -> Job:
    """Also for a result that needs no worker, such as an imported design."""
    job.status, job.progress, job.finished_at = "done", 1.0, now()
    job.result, job.about_experts = outcome.result, outcome.about_experts
    job.summary = job.summary | outcome.summary
    return job


def get_job(session: Session, kind: str, study_id: str | None, job_id: str) -> Job:
    job = session.get(Job, job_id)
    if job is None or (job.kind, job.study_id) != (kind, study_id):
        raise NotFoundError(f"There is no {kind} '{job_id}' here.", kind)
    return job


def result_of(job: Job) -> Document:
    if job.result is None:
        why = f"failed: {job.error}" if job.status == "failed" else "is not ready yet."
        raise ConflictError(f"This {job.kind} {why}", job.kind)
    return job.result


def job_document(job: Job) -> Document:
    """The job's state, with the fields of its result once it has one."""
    return (job.result or {}) | JobView.model_validate(job).model_dump(mode="json")


def list_jobs(session: Session, kind: str, study_id: str | None, window: Window) -> Page[JobView]:
    query = select(Job).where(Job.kind == kind, Job.study_id == study_id)
    newest_first = query.order_by(Job.created_at.desc(), Job.id)
    return page(session, newest_first, window, JobView.model_validate)

"""Run one job and record how it ended."""

import logging
import time
from typing import Any, cast

from sqlalchemy import ColumnElement, select, update
from sqlalchemy.orm import Session, undefer

from panelwise.core.database.connection import UNAVAILABLE, Database
from panelwise.core.database.types import now
from panelwise.core.jobs.kinds import Kinds, Outcome, Task
from panelwise.core.jobs.service import UNFINISHED, fill
from panelwise.core.tables.jobs import Job
from panelwise.core.tables.products import Product
from panelwise_design import InputError
from panelwise_design.arrays import Progress

MOST_ATTEMPTS = 25
_PROGRESS_SECONDS = 0.25

log = logging.getLogger(__name__)


class _WithdrawnError(Exception):
    """The job was cancelled, deleted or taken over while it ran, so its work is of no use."""


def run_job(database: Database, kinds: Kinds, job_id: str) -> None:
    """In this process, for those who have no worker."""
    if job := start(database, job_id):
        carry_out(database, kinds, job)


def start(database: Database, job_id: str) -> Job | None:
    """A new attempt at the job, which ends any earlier one. None if the job has ended."""
    with database.write() as session:
        job = session.get(Job, job_id, options=[undefer(Job.inputs)], with_for_update=True)
        if job is None or job.status not in UNFINISHED:
            return None
        job.status, job.attempts = "running", job.attempts + 1
    return job


def carry_out(database: Database, kinds: Kinds, job: Job) -> None:
    """Raises only if the database is unavailable; the job is then still to be done."""
    try:
        if job.attempts > MOST_ATTEMPTS:
            raise InputError("The worker stopped each time it tried this. It may need more memory.")
        kind = kinds[job.kind]
        task = Task(database, job, kind.inputs.model_validate(job.inputs), _reporter(database, job))
        _store(database, job, kind.result_in, kind.work(task))
    except _WithdrawnError:
        pass
    except UNAVAILABLE:
        raise
    except InputError as error:
        _update(database, job, status="failed", error=str(error), finished_at=now())
    except Exception:
        log.exception("The %s job %s failed", job.kind, job.id)
        message = "This failed through a fault in Panelwise. The server's log has the details."
        _update(database, job, status="failed", error=message, finished_at=now())


def put_back(database: Database, started: Job) -> None:
    _update(database, started, status="queued", progress=0.0)


def is_mine(session: Session, started: Job) -> bool:
    """Whether this attempt is still wanted."""
    return session.scalar(select(Job.id).where(_attempt(started))) is not None


def check_still_mine(session: Session, started: Job) -> None:
    """Before work that must not be done twice: stop if the job has ended or been taken over."""
    if not is_mine(session, started):
        raise _WithdrawnError


def _attempt(started: Job) -> ColumnElement[bool]:
    return (Job.id == started.id) & (Job.status == "running") & (Job.attempts == started.attempts)


def _store(
    database: Database, started: Job, result_in: type[Product | Job], outcome: Outcome
) -> None:
    with database.write() as session:
        job = session.get(Job, started.id, with_for_update=True)
        if job is None or job.status not in UNFINISHED:
            return
        job.status, job.progress, job.finished_at = "done", 1.0, now()
        fill(cast(Product | Job, session.get_one(result_in, job.id)), outcome)
        if outcome.about_experts and job.erased_experts == started.erased_experts:
            job.about_experts = outcome.about_experts.model_dump(mode="json")


def _update(database: Database, started: Job, **values: Any) -> bool:
    """Whether this attempt was still wanted."""
    running = update(Job).where(_attempt(started))
    with database.write() as session:
        return session.scalar(running.values(values).returning(Job.id)) is not None


def _reporter(database: Database, started: Job) -> Progress:
    reported = time.monotonic()

    def report(share: float) -> None:
        nonlocal reported
        if time.monotonic() - reported > _PROGRESS_SECONDS:
            if not _update(database, started, progress=min(float(share), 0.99)):
                raise _WithdrawnError
            reported = time.monotonic()

    return report

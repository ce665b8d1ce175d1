"""Run one job and record how it ended."""

import logging
import time
from typing import Any, cast

from sqlalchemy import update
from sqlalchemy.orm import Session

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
    """The job was deleted while it ran, so its work is of no use."""


def run_job(database: Database, kinds: Kinds, job_id: str) -> None:
    """Raises only if the database is unavailable; the job is then still to be done."""
    with database.write() as session:
        job = session.get(Job, job_id, with_for_update=True)
        if job is None or job.status not in UNFINISHED:
            return
        job.status, job.attempts = "running", job.attempts + 1
        asked = job.inputs
    try:
        if job.attempts > MOST_ATTEMPTS:
            raise InputError("The worker stopped each time it tried this. It may need more memory.")
        kind = kinds[job.kind]
        task = Task(database, job, kind.inputs.model_validate(asked), _reporter(database, job_id))
        _store(database, job, kind.result_in, kind.work(task))
    except _WithdrawnError:
        pass
    except UNAVAILABLE:
        raise
    except InputError as error:
        _update(database, job_id, status="failed", error=str(error), finished_at=now())
    except Exception:
        log.exception("The %s job %s failed", job.kind, job_id)
        message = "This failed through a fault in Panelwise. The server's log has the details."
        _update(database, job_id, status="failed", error=message, finished_at=now())


def check_still_mine(session: Session, started: Job) -> None:
    """Before work that must not be done twice: stop if the job has ended or been taken over."""
    job = session.get(Job, started.id)
    if job is None or (job.status, job.attempts) != ("running", started.attempts):
        raise _WithdrawnError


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


def _update(database: Database, job_id: str, **values: Any) -> bool:
    """Whether the job was still running."""
    running = update(Job).where(Job.id == job_id, Job.status == "running")
    with database.write() as session:
        return session.scalar(running.values(values).returning(Job.id)) is not None


def _reporter(database: Database, job_id: str) -> Progress:
    reported = time.monotonic()

    def report(share: float) -> None:
        nonlocal reported
        if time.monotonic() - reported > _PROGRESS_SECONDS:
            if not _update(database, job_id, progress=min(float(share), 0.99)):
                raise _WithdrawnError
            reported = time.monotonic()

    return report

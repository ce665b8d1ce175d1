"""Run one job and record how it ended."""

import logging
import time
from typing import Any

from sqlalchemy import update

from panelwise.core.database.connection import UNAVAILABLE, Database
from panelwise.core.database.types import now
from panelwise.core.jobs.kinds import Outcome, Task, work_for
from panelwise.core.jobs.service import UNFINISHED, finished
from panelwise.core.tables.jobs import Job
from panelwise_design import InputError
from panelwise_design.arrays import Progress

MOST_ATTEMPTS = 25
_PROGRESS_SECONDS = 0.25

log = logging.getLogger(__name__)


def run_job(database: Database, job_id: str) -> None:
    """Raises only if the database is unavailable; the job is then still to be done."""
    with database.write() as session:
        job = session.get(Job, job_id, with_for_update=True)
        if job is None or job.status not in UNFINISHED:
            return
        job.status, job.attempts = "running", job.attempts + 1
        task = Task(database, job.id, job.study_id, job.inputs, _reporter(database, job_id))
    try:
        if job.attempts > MOST_ATTEMPTS:
            raise InputError("The worker stopped each time it tried this. It may need more memory.")
        _store(database, job, work_for(job.kind)(task))
    except UNAVAILABLE:
        raise
    except InputError as error:
        _update(database, job_id, status="failed", error=str(error), finished_at=now())
    except Exception:
        log.exception("The %s job %s failed", job.kind, job_id)
        message = "This failed through a fault in Panelwise. The server's log has the details."
        _update(database, job_id, status="failed", error=message, finished_at=now())


def _store(database: Database, started: Job, outcome: Outcome) -> None:
    with database.write() as session:
        job = session.get(Job, started.id, with_for_update=True)
        if job is None or job.status not in UNFINISHED:
            return
        finished(job, outcome)
        if job.erased_experts != started.erased_experts:
            job.about_experts = None


def _update(database: Database, job_id: str, **values: Any) -> None:
    with database.write() as session:
        session.execute(update(Job).where(Job.id == job_id, Job.status == "running").values(values))


def _reporter(database: Database, job_id: str) -> Progress:
    reported = time.monotonic()

    def report(share: float) -> None:
        nonlocal reported
        if time.monotonic() - reported > _PROGRESS_SECONDS:
            _update(database, job_id, progress=min(float(share), 0.99))
            reported = time.monotonic()

    return report

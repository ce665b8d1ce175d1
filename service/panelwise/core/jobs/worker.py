"""The worker process. DBOS hands each job to one worker, and takes it back if that worker dies.

A worker that loses its database exits, and `processes.keep_worker` starts another: recovery from
any fault is then the one path of starting up.
"""

import logging
import os
import time
from contextlib import ExitStack
from itertools import count
from pathlib import Path

from dbos import DBOS, SetWorkflowID
from sqlalchemy import select

from panelwise.core.database.connection import UNAVAILABLE, Database
from panelwise.core.database.schema import metadata
from panelwise.core.jobs.kinds import Kinds
from panelwise.core.jobs.runner import MOST_ATTEMPTS, run_job
from panelwise.core.jobs.service import UNFINISHED
from panelwise.core.tables.jobs import Job

_POLL_SECONDS = 0.1
_ORPHAN_SECONDS = 2.0

log = logging.getLogger(__name__)


def work(url: str, kinds: Kinds) -> None:
    metadata()
    database = Database(url)

    @DBOS.workflow(name="job", max_recovery_attempts=MOST_ATTEMPTS + 10)
    def job(job_id: str) -> None:
        try:
            run_job(database, kinds, job_id)
        except UNAVAILABLE:
            _give_up()

    with ExitStack() as held:
        try:
            # The lock on its name is a worker's sign of life.
            names = (f"worker-{n}" for n in count())
            name = next(n for n in names if _take(held, database, n))
            _launch(database, name)
            # Two at a time, so that a quick fit need not wait for a long comparison.
            queue = DBOS.register_queue(
                "jobs", worker_concurrency=2, polling_interval_sec=_POLL_SECONDS
            )
            handed_over: set[str] = set()
            while True:
                _adopt_orphans(database, name)
                handed_over -= _forget_ended(handed_over)
                for _ in range(round(_ORPHAN_SECONDS / _POLL_SECONDS)):
                    waiting = _unfinished(database)
                    for job_id in waiting:
                        if job_id not in handed_over:
                            # DBOS takes an id once, however many workers offer it.
                            with SetWorkflowID(job_id):
                                queue.enqueue(job, job_id)
                    handed_over = set(waiting)
                    time.sleep(_POLL_SECONDS)
        except UNAVAILABLE:
            _give_up()


def _take(held: ExitStack, database: Database, name: str) -> bool:
    with ExitStack() as attempt:
        if got := attempt.enter_context(database.lock(name, wait=False)):
            held.push(attempt.pop_all())
    return got


def _launch(database: Database, name: str) -> None:
    url = database.url
    # On SQLite the queue has a file of its own, so that its polling never holds up an answer.
    if database.file:
        url = url.set(database=str(_private(Path(f"{database.file}.queue"))))
    DBOS(
        config={
            "name": "panelwise",
            "system_database_url": url.render_as_string(hide_password=False),
            "sys_db_pool_size": 4,
            "executor_id": name,
            # Constant, so that a job which an upgrade interrupted is taken up again.
            "application_version": "1",
            "log_level": "ERROR",
        }
    )
    with database.lock("migration"):
        DBOS.launch()


def _private(file: Path) -> Path:
    """For its owner alone, as the database is. SQLite gives its side files the same mode."""
    file.touch(mode=0o600)
    file.chmod(0o600)
    return file


def _unfinished(database: Database) -> list[str]:
    with database.read() as session:
        query = select(Job.id).where(Job.status.in_(UNFINISHED)).order_by(Job.created_at)
        return list(session.scalars(query))


def _adopt_orphans(database: Database, own_name: str) -> None:
    running = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
    for name in {workflow.executor_id or own_name for workflow in running} - {own_name}:
        with database.lock(name, wait=False) as dead:
            if dead:
                DBOS.recover_workflows([name])


def _forget_ended(job_ids: set[str]) -> set[str]:
    """After a restore the queue may count as ended a job that is still to be done."""
    if not job_ids:
        return set()
    known = DBOS.list_workflows(workflow_ids=list(job_ids), load_input=False, load_output=False)
    ended = {w.workflow_id for w in known if w.status not in ("ENQUEUED", "PENDING")}
    for job_id in ended:
        DBOS.delete_workflow(job_id)
    return ended


def _give_up() -> None:
    log.warning("The worker lost its database, and will start again.")
    os._exit(1)

"""The worker process.

DBOS is the queue: it orders the jobs, hands each to one worker, keeps each lane to its size, and
takes a job back from a worker that died. A job's row is the request and the record. It is written
in the transaction that asks for the job, which on SQLite cannot reach DBOS's file, and it is what a
backup holds. So a worker keeps DBOS in step with the rows, and the queue can be lost at any time.

A worker that loses its database exits, and `processes.keep_worker` starts another: recovery from
any fault is then the one path of starting up.
"""

import logging
import os
import time
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import count

from dbos import DBOS, SetEnqueueOptions
from sqlalchemy import select

from panelwise.core.database.connection import UNAVAILABLE, Database
from panelwise.core.database.schema import metadata
from panelwise.core.jobs.kinds import Chore, Kinds, Lane
from panelwise.core.jobs.runner import run_job
from panelwise.core.jobs.service import UNFINISHED
from panelwise.core.tables.jobs import Job

_POLL_SECONDS = 0.1
_ORPHAN_SECONDS = 2.0
_LANES: dict[Lane, tuple[str, int]] = {
    "quick": ("jobs", 2),
    "long": ("long jobs", 1),
    "mail": ("mail", 3),
}
"""The name of each lane's queue, and how many of its jobs a worker runs at once."""

log = logging.getLogger(__name__)


def work(url: str, kinds: Kinds, chores: Sequence[Chore]) -> None:
    metadata()
    database = Database(url)

    @DBOS.workflow(name="job", max_recovery_attempts=None)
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
            queues = {
                lane: DBOS.register_queue(
                    queue, worker_concurrency=at_once, polling_interval_sec=_POLL_SECONDS
                )
                for lane, (queue, at_once) in _LANES.items()
            }
            due = dict.fromkeys(chores, time.monotonic())
            while True:
                _adopt_orphans(database, name)
                _do_chores(database, due)
                for _ in range(round(_ORPHAN_SECONDS / _POLL_SECONDS)):
                    for job_id, kind in _not_enqueued(database):
                        # DBOS holds an id once at a time, however many workers offer it.
                        with SetEnqueueOptions(
                            deduplication_id=job_id, duplication_policy="return-existing"
                        ):
                            lane = kinds[kind].lane if kind in kinds else "quick"
                            queues[lane].enqueue(job, job_id)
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
        url = url.set(database=str(database.beside("queue")))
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


def _not_enqueued(database: Database) -> list[tuple[str, str]]:
    """The id and kind of each unfinished job that DBOS does not hold, oldest first."""
    query = select(Job.id, Job.kind).where(Job.status.in_(UNFINISHED)).order_by(Job.created_at)
    with database.read() as session:
        unfinished = session.execute(query).all()
    queued = DBOS.list_queued_workflows(load_output=False) if unfinished else []
    held = {workflow.input["args"][0] for workflow in queued if workflow.input}
    return [(job_id, kind) for job_id, kind in unfinished if job_id not in held]


def _adopt_orphans(database: Database, own_name: str) -> None:
    running = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
    for name in {workflow.executor_id or own_name for workflow in running} - {own_name}:
        with database.lock(name, wait=False) as dead:
            if dead:
                DBOS.recover_workflows([name])


def _do_chores(database: Database, due: dict[Chore, float]) -> None:
    for chore in [chore for chore, moment in due.items() if moment <= time.monotonic()]:
        due[chore] = time.monotonic() + chore.seconds
        try:
            chore.do(database)
        except UNAVAILABLE:
            raise
        except Exception:
            # It must not stop the jobs.
            log.exception("The chore %s failed", chore.do.__name__)


def _give_up() -> None:
    log.warning("The worker lost its database, and will start again.")
    os._exit(1)

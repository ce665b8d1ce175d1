"""The worker process.

DBOS is the queue: it orders the jobs, hands each to one worker, keeps each lane to its size, and
takes a job back from a worker that died. A job's row is the request and the record. It is written
in the transaction that asks for the job, which on SQLite cannot reach DBOS's file, and it is what a
backup holds. So a worker keeps DBOS in step with the rows, and the queue can be lost at any time.

A worker that loses its database, its locks or its queue exits, and `processes.keep_worker` starts
another: recovery from any fault is then the one path of starting up.
"""

import gc
import logging
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count

from dbos import DBOS, SetEnqueueOptions
from sqlalchemy import select
from sqlalchemy.orm import configure_mappers

from panelwise.core.database.connection import UNAVAILABLE, Database
from panelwise.core.database.schema import metadata
from panelwise.core.jobs.kinds import Chore, Kinds, Lane
from panelwise.core.jobs.lanes import AT_ONCE, Lanes
from panelwise.core.jobs.places import end_with_parent
from panelwise.core.jobs.queue_file import QueueFile
from panelwise.core.jobs.service import UNFINISHED, WORKING
from panelwise.core.tables.jobs import Job

_POLL_SECONDS = 0.1
_ROUND_SECONDS = 2.0
"""How often the queues are read even if nothing woke them, and a worker looks after itself."""
_QUEUES: dict[Lane, str] = {"quick": "jobs", "long": "long jobs", "mail": "mail"}
_UNFINISHED = select(Job).where(Job.status.in_(UNFINISHED)).order_by(Job.created_at)

log = logging.getLogger(__name__)


def work(url: str, kinds: Kinds, chores: Sequence[Chore]) -> None:
    metadata()
    configure_mappers()
    # Or else a collection in a forked process would copy all that was imported.
    gc.freeze()
    lanes = Lanes(url, kinds)
    end_with_parent()
    database = Database(url)

    @DBOS.workflow(name="job", max_recovery_attempts=None)
    def job(job_id: str, lane: Lane = "quick") -> None:
        with _exiting_on_faults():
            lanes.run(database, job_id, lane)

    with ExitStack() as held, _exiting_on_faults():
        # The lock on its name is a worker's sign of life.
        names = (f"worker-{n}" for n in count())
        name = next(n for n in names if _take(held, database, n))
        file = _launch(database, name)
        queues = {
            lane: DBOS.register_queue(
                queue, worker_concurrency=AT_ONCE[lane], polling_interval_sec=_ROUND_SECONDS
            )
            for lane, queue in _QUEUES.items()
        }
        due, working = dict.fromkeys(chores, time.monotonic()), False
        while True:
            database.check_locks()
            if file and not file.is_sound:
                _give_up("its queue")
            _adopt_orphans(database, name)
            _do_chores(database, due)
            for _ in range(round(_ROUND_SECONDS / _POLL_SECONDS)):
                working = working or _take(held, database, WORKING)
                with database.read() as session:
                    unfinished = session.scalars(_UNFINISHED).all()
                for waiting in _not_enqueued(unfinished):
                    # DBOS holds an id once at a time, however many workers offer it.
                    with SetEnqueueOptions(
                        deduplication_id=waiting.id, duplication_policy="return-existing"
                    ):
                        lane = lanes.lane_of(waiting)
                        queues[lane].enqueue(job, waiting.id, lane)
                for lane in {lanes.lane_of(row) for row in unfinished if row.status == "queued"}:
                    DBOS.wake_queue(_QUEUES[lane])
                time.sleep(_POLL_SECONDS)


def _take(held: ExitStack, database: Database, name: str) -> bool:
    with ExitStack() as attempt:
        if got := attempt.enter_context(database.lock(name, wait=False)):
            held.push(attempt.pop_all())
    return got


def _launch(database: Database, name: str) -> QueueFile | None:
    with database.lock("migration"):
        file = QueueFile(database) if database.file else None
    url = database.url.set(database=str(file.path)) if file else database.url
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
    return file


def _not_enqueued(unfinished: Sequence[Job]) -> list[Job]:
    """Those that DBOS does not hold."""
    queued = DBOS.list_queued_workflows(load_output=False) if unfinished else []
    held = {workflow.input["args"][0] for workflow in queued if workflow.input}
    return [job for job in unfinished if job.id not in held]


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


@contextmanager
def _exiting_on_faults() -> Iterator[None]:
    try:
        yield
    except UNAVAILABLE:
        _give_up("its database")
    except Exception as error:
        _give_up(f"its queue or a process ({error!r})")


def _give_up(lost: str) -> None:
    log.warning("The worker lost %s, and will start again.", lost)
    os._exit(1)

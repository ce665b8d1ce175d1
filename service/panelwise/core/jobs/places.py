"""Jobs compute in processes of their own, since only a process can be stopped whatever it does.

A process with threads or open databases cannot be forked safely. So before the worker has either,
it forks a keeper for each place, which does nothing but start and stop that place's runner. A
runner does one job after another, and keeps what it has imported.
"""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any

from panelwise.core.database.connection import UNAVAILABLE, Database
from panelwise.core.jobs.kinds import Kinds
from panelwise.core.jobs.runner import carry_out
from panelwise.core.tables.jobs import Job

_LOOK_SECONDS = 0.25
PROCESSES: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
"""For a process without threads. macOS's libraries do not survive a fork, and Windows has none."""


class Place:
    """Where one job at a time runs."""

    def __init__(self, url: str, kinds: Kinds):
        _, self._keeper = _start(_keep, url, kinds)

    def run(self, job: Job, wanted: Callable[[], bool]) -> None:
        """Returns when the job has ended or crashed, or was stopped for not being `wanted`."""
        self._keeper.send(job)
        while not self._keeper.poll(_LOOK_SECONDS):
            if not wanted():
                self._keeper.send(None)
                break
        self._keeper.recv()


def end_with_parent() -> None:
    """A killed server must leave no child behind that holds its port or its jobs."""
    if parent := multiprocessing.parent_process():

        def watch() -> None:
            parent.join()
            os._exit(0)

        threading.Thread(target=watch, daemon=True).start()


def _start(target: Callable[..., None], *arguments: object) -> tuple[Any, Connection]:
    """A process, and the line to it."""
    ours, theirs = PROCESSES.Pipe()
    process = PROCESSES.Process(target=target, args=(theirs, *arguments))
    process.start()
    theirs.close()
    return process, ours


def _keep(worker: Connection, url: str, kinds: Kinds) -> None:
    """Replies once to each job. None from the worker means stop, and may come too late."""
    parent, runner = multiprocessing.parent_process(), None
    assert parent
    with suppress(EOFError, ConnectionError):
        while parent.sentinel not in wait([worker, parent.sentinel]):
            if (job := worker.recv()) is None:
                continue
            if not (runner and runner.is_alive()):
                runner, line = _start(_run, url, kinds)
            if not _ends_by_itself(job, line, worker, parent.sentinel):
                runner.kill()
                runner.join()
            worker.send(None)
    os._exit(0)


def _ends_by_itself(job: Job, runner: Connection, *interruptions: Connection | int) -> bool:
    with suppress(EOFError, ConnectionError):
        runner.send(job)
        return wait([runner, *interruptions]) == [runner] and runner.recv()
    return False


def _run(keeper: Connection, url: str, kinds: Kinds) -> None:
    end_with_parent()
    database = Database(url)
    with suppress(EOFError, ConnectionError, *UNAVAILABLE):
        while True:
            carry_out(database, kinds, keeper.recv())
            keeper.send(True)

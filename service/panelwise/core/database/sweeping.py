"""Getting deleted rows out of SQLite's files.

`secure_delete` misses the stale copies that stay in a page when its rows move to another, and the
write-ahead log holds whole earlier pages. So the database is rewritten, and then the log emptied.
"""

import logging
import sqlite3
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import Any

from panelwise.core.database.types import new_id

_PAUSE_SECONDS = 0.2
_PAUSE_AFTER_FAULT_SECONDS = 30

log = logging.getLogger(__name__)


class Sweeper:
    """Works in a thread of its own, since a reader can hold the log for longer than any request."""

    def __init__(self, file: Path, turn_to_write: AbstractContextManager[Any]):
        self._file, self._turn = file, turn_to_write
        self._prefix = f"{file.name}.erasing-"
        self._thread = ThreadPoolExecutor(1)
        self._stopped = threading.Event()

    def mark_due(self) -> None:
        """Call within the transaction that deletes. The mark is a file, so it outlives a crash."""
        self._file.with_name(self._prefix + new_id()).touch(mode=0o600)

    def start(self) -> Future[bool]:
        """Sweep if that is due. The result is false only if the sweeper was stopped first."""
        return self._thread.submit(self._sweep)

    def stop(self) -> None:
        self._stopped.set()
        self._thread.shutdown()

    def _sweep(self) -> bool:
        marks = [path for path in self._file.parent.iterdir() if path.name.startswith(self._prefix)]
        while marks:
            try:
                if not self._rewrite():
                    return False
                while marks:
                    marks.pop().unlink(missing_ok=True)
            except sqlite3.Error as error:
                log.warning("Erased data are still in the database's files: %s", error)
                if self._stopped.wait(_PAUSE_AFTER_FAULT_SECONDS):
                    return False
        return True

    def _rewrite(self) -> bool:
        with closing(sqlite3.connect(f"{self._file.as_uri()}?mode=rw", 30, uri=True)) as connection:
            with self._turn:
                connection.execute("VACUUM")
            # A checkpoint shuts out writers while it waits for readers, so each try is brief.
            connection.execute("PRAGMA busy_timeout=20")
            while True:
                with self._turn:
                    busy, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
                if not busy or self._stopped.wait(_PAUSE_SECONDS):
                    return not busy

"""Getting deleted rows out of SQLite's files, while others go on writing.

`secure_delete` overwrites a deleted row. It misses two things: the earlier pages in the write-ahead
log, and the stale copies that stay in a page's unused middle when its rows move to another page.
`VACUUM` would remove those, but shuts out every writer while it rewrites the whole database. So the
unused middles are zeroed where they are, and then the log is emptied.

SQLite never reads those bytes. Writing them is safe while no checkpoint writes the same file, and
each of the two stages below says why none can. See https://sqlite.org/fileformat2.html.
"""

import logging
import sqlite3
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import Any

from panelwise.core.database.sqlite_pages import logged_pages, zero_unused
from panelwise.core.database.types import new_id

LOG_BYTES = 4_000_000
"""A longer log is copied into the database, and then starts again."""

_PAUSE_SECONDS = 0.2
_PAUSE_AFTER_FAULT_SECONDS = 30
_TRIES_UNDER_LOCK = 20

log = logging.getLogger(__name__)


class Sweeper:
    """Works in threads of its own, since a reader can hold the log for longer than any request."""

    def __init__(
        self,
        file: Path,
        turn_to_write: AbstractContextManager[Any],
        turn_to_sweep: Callable[[], AbstractContextManager[bool]],
    ):
        self._file, self._log = file, Path(f"{file}-wal")
        self._turn, self._turn_to_sweep = turn_to_write, turn_to_sweep
        self._prefix = f"{file.name}.erasing-"
        self._sweeping, self._copying = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._copied: Future[None] | None = None
        self._stopped = threading.Event()

    def mark_due(self) -> None:
        """Call within the transaction that deletes. The mark is a file, so it outlives a crash."""
        self._file.with_name(self._prefix + new_id()).touch(mode=0o600)

    def start(self) -> Future[bool]:
        """Sweep if that is due. The result is false only if the sweeper was stopped first."""
        return self._sweeping.submit(self._sweep)

    def shorten_log(self) -> None:
        """Call after a commit. Left to SQLite, whoever commits next would wait for the copying."""
        idle = not self._stopped.is_set() and (self._copied is None or self._copied.done())
        if idle and self._log_bytes() > LOG_BYTES:
            self._copied = self._copying.submit(self._copy_log)

    def stop(self) -> None:
        self._stopped.set()
        self._sweeping.shutdown()
        self._copying.shutdown()

    def _connect(self) -> closing[sqlite3.Connection]:
        address = f"{self._file.as_uri()}?mode=rw"
        connection = sqlite3.connect(address, 30, uri=True, isolation_level=None)
        connection.execute("PRAGMA wal_autocheckpoint=0")
        return closing(connection)

    def _log_bytes(self) -> int:
        try:
            return self._log.stat().st_size
        except FileNotFoundError:
            return 0

    def _copy_log(self) -> None:
        with self._connect() as connection:
            if not _checkpoint(connection):
                self._stopped.wait(_PAUSE_SECONDS)
                return
            # The log starts again only once the little that came meanwhile is copied too.
            with self._turn:
                _checkpoint(connection)

    def _sweep(self) -> bool:
        marks = [path for path in self._file.parent.iterdir() if path.name.startswith(self._prefix)]
        while marks := [mark for mark in marks if mark.exists()]:
            pause = _PAUSE_SECONDS
            try:
                with self._turn_to_sweep() as mine:
                    if mine and self._overwrite():
                        for mark in marks:
                            mark.unlink(missing_ok=True)
                        return True
            except (sqlite3.Error, OSError) as error:
                log.warning("Erased data are still in the database's files: %s", error)
                pause = _PAUSE_AFTER_FAULT_SECONDS
            if self._stopped.wait(pause):
                return False
        return True

    def _overwrite(self) -> bool:
        """False if a reader was in the way."""
        with self._connect() as reader, self._connect() as writer:
            if not self._empty_log(reader, and_read=True):
                return False
            # The reader began on an empty log, so no checkpoint may touch the file until it ends.
            zero_unused(self._file)
            with self._turn:
                writer.execute("BEGIN IMMEDIATE")
                # Pages that were written meanwhile took their stale bytes along into the log.
                written = logged_pages(self._log)
                reader.execute("ROLLBACK")
                if not self._copied_whole(reader):
                    writer.execute("ROLLBACK")
                    return False
                # The log is copied and nobody can add to it, so a checkpoint has nothing to write.
                zero_unused(self._file, written)
                # A commit makes every connection drop the pages that it remembers.
                (version,) = writer.execute("PRAGMA user_version").fetchone()
                writer.execute(f"PRAGMA user_version={version}")
                writer.execute("COMMIT")
            while not self._empty_log(reader):
                if self._stopped.wait(_PAUSE_SECONDS):
                    return False
        return True

    def _copied_whole(self, connection: sqlite3.Connection) -> bool:
        """Waits briefly for the short reads that are under way."""
        for _ in range(_TRIES_UNDER_LOCK):
            if _checkpoint(connection):
                return True
            self._stopped.wait(0.01)
        return False

    def _empty_log(self, connection: sqlite3.Connection, and_read: bool = False) -> bool:
        """Most of the copying is done first, since emptying shuts out writers."""
        _checkpoint(connection)
        connection.execute("PRAGMA busy_timeout=50")
        with self._turn:
            busy, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if and_read and not busy:
                connection.execute("BEGIN")
                connection.execute("PRAGMA schema_version").fetchone()
                return self._log_bytes() == 0
        return not busy


def _checkpoint(connection: sqlite3.Connection) -> bool:
    """Copy what readers allow of the log into the database. Whether that was all."""
    busy, frames, copied = connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
    return not busy and frames == copied

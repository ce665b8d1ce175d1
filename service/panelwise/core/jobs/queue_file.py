"""On SQLite the queue has a file of its own, so that its polling never holds up an answer.

It holds nothing that the rows of `jobs` do not, so a damaged one is thrown away.
"""

import logging
import sqlite3
from contextlib import closing
from pathlib import Path

from panelwise.core.database.connection import Database

log = logging.getLogger(__name__)


class QueueFile:
    def __init__(self, database: Database):
        self.path = database.beside("queue")
        if not _is_whole(self.path):
            log.warning("The job queue %s was damaged, and is made anew.", self.path)
            for ending in ("-wal", "-shm", "-journal", ""):
                Path(f"{self.path}{ending}").unlink(missing_ok=True)
        self._inode = database.beside("queue").stat().st_ino

    @property
    def is_sound(self) -> bool:
        """Whether it is whole, and still the file that this worker opened."""
        same = self.path.exists() and self.path.stat().st_ino == self._inode
        return same and _is_whole(self.path)


def _is_whole(file: Path) -> bool:
    try:
        with closing(sqlite3.connect(file, timeout=30)) as connection:
            return bool(connection.execute("PRAGMA quick_check(1)").fetchone() == ("ok",))
    except sqlite3.OperationalError:
        # Busy, or out of disk.
        raise
    except sqlite3.DatabaseError:
        return False

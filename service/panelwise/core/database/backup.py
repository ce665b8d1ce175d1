"""Backups. A backup is a Panelwise database in one SQLite file, whichever kind it came from."""

import shutil
import tempfile
from contextlib import closing
from json import JSONDecodeError
from pathlib import Path

from sqlalchemy import exc, select

from panelwise.core.database.connection import Database
from panelwise.core.database.schema import metadata, open_database, require_current
from panelwise_design import InputError

_BATCH = 500


def back_up(url: str, file: Path) -> int:
    """Copy the database as it stood at one moment, while it is in use. Gives the rows copied."""
    with (
        closing(Database(url, create=False)) as source,
        tempfile.TemporaryDirectory(dir=file.absolute().parent, prefix=".backup-") as folder,
    ):
        # A backup must not upgrade the database of a server that is still running.
        require_current(source)
        if source.file and not _is_whole(source):
            raise _damaged()
        draft = Path(folder, "draft")
        with closing(open_database(f"sqlite:///{draft}")) as target:
            rows = _copy(source, target)
        draft.replace(file)
    return rows


def restore(file: Path, url: str) -> int:
    """Fill an empty database from a backup of this or an earlier version, all or nothing."""
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copyfile(file, Path(folder, "copy"))
        with closing(Database(f"sqlite:///{copy}")) as source:
            if not _is_whole(source):
                raise InputError("this is not a Panelwise backup, or it is damaged.", str(file))
        if Path(f"{file}-wal").exists():
            raise InputError("this database is in use. Make a backup of it first.", str(file))
        with (
            closing(open_database(f"sqlite:///{copy}")) as source,
            closing(open_database(url)) as target,
        ):
            return _copy(source, target)


def _is_whole(source: Database) -> bool:
    """Of a SQLite file. A damaged one may give too few rows without an error."""
    try:
        with source.read() as session:
            run = session.connection().exec_driver_sql
            whole: bool = run("PRAGMA integrity_check").scalar() == "ok"
            whole &= run("SELECT version_num FROM alembic_version").scalar() is not None
    except exc.DBAPIError:
        return False
    return whole


def _damaged() -> InputError:
    return InputError(
        "the data are damaged, so nothing was copied. Keep its files, and restore an earlier "
        "backup into a new database."
    )


def _copy(source: Database, target: Database) -> int:
    tables, count = metadata().sorted_tables, 0
    try:
        with source.snapshot() as reading, target.write() as writing:
            reader, writer = reading.connection(), writing.connection()
            if any(writer.execute(select(table).limit(1)).first() for table in tables):
                raise InputError(
                    f"the database {target.url} holds data. Restore into an empty one."
                )
            for table in tables:
                rows = reader.execution_options(yield_per=_BATCH).execute(select(table))
                for batch in rows.mappings().partitions():
                    writer.execute(table.insert(), [dict(row) for row in batch])
                    count += len(batch)
    except exc.OperationalError as error:
        raise InputError(f"the copy failed, and nothing was changed: {error.orig}") from None
    except (exc.DBAPIError, JSONDecodeError):
        # A value that cannot be read, or a row that refers to one that is missing.
        raise _damaged() from None
    return count

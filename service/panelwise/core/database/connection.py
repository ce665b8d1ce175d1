"""One object through which every read and write goes."""

import hashlib
import threading
import time
from collections.abc import Iterator
from concurrent import futures
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

import orjson
from filelock import FileLock, Timeout
from sqlalchemy import (
    URL,
    Connection,
    Engine,
    Executable,
    create_engine,
    event,
    exc,
    func,
    make_url,
    select,
)
from sqlalchemy.orm import Session

from panelwise.core.database.recent import Recent
from panelwise.core.database.sweeping import LOG_BYTES, Sweeper
from panelwise.core.errors import ErasureUnfinishedError
from panelwise_design import InputError

UNAVAILABLE = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError)
"""What is raised when the database is away, busy beyond waiting, or out of disk."""

ERASURE_SECONDS = 15.0
"""How long an erasure waits for a reader, such as a backup, before it says so."""

_SETTING = "PANELWISE_DATABASE_URL"
_NEVER_IDLE = (
    "SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'idle_session_timeout'"
)


class Database:
    def __init__(self, url: str, create: bool = True):
        self.url = _checked_url(url)
        self.file = Path(self.url.database or "") if self.url.drivername == "sqlite" else None
        if self.file and not (create or self.file.is_file()):
            raise InputError(f"there is no database at {self.file}. Check the path.", _SETTING)
        self.engine = _sqlite_engine(self.url, self.file) if self.file else _postgres(self.url)
        self.recent = Recent()
        self._writer = self.engine.execution_options(writes=True)
        # SQLite's waiting writers poll, and the unlucky starve. A lock makes them queue.
        self._turn: AbstractContextManager[Any] = threading.Lock() if self.file else nullcontext()
        self._lock_holders: set[Connection] = set()
        self._later = futures.ThreadPoolExecutor(1)
        sweeping = partial(self.lock, "sweeping", wait=False)
        self._sweeper = self.file and Sweeper(self.file, self._turn, sweeping)

    @contextmanager
    def read(self) -> Iterator[Session]:
        with Session(self.engine, expire_on_commit=False) as session:
            yield session

    @contextmanager
    def snapshot(self) -> Iterator[Session]:
        """As `read`, and every query sees the same moment. On SQLite that is always so."""
        with self.read() as session:
            if not self.file:
                options = {"isolation_level": "REPEATABLE READ", "postgresql_readonly": True}
                session.connection(execution_options=options)
            yield session

    @contextmanager
    def write(self, actor: str = "command line") -> Iterator[Session]:
        """One transaction, committed on leaving. `actor` is whom the audit trail names."""
        with self._turn, Session(self._writer, expire_on_commit=False) as session, session.begin():
            session.info["actor"] = actor
            yield session
        if session.info.get("audited"):
            self.recent.clear()
        if self._sweeper:
            self._sweeper.shorten_log()

    @contextmanager
    def alter(self) -> Iterator[Connection]:
        """One transaction that changes the tables themselves.

        SQLite alters a table by copying it and dropping the old one, which would delete every row
        that refers to it. So its foreign keys are checked at the end, and not acted on.
        """
        with self._writer.connect() as connection:
            if self.file:
                connection.detach()
                connection.connection.cursor().execute("PRAGMA foreign_keys=OFF")
            with connection.begin():
                yield connection
                check = "PRAGMA foreign_key_check"
                if self.file and (broken := connection.exec_driver_sql(check).first()):
                    raise InputError(
                        f"the database {self.url} is damaged, and was left as it is: a row of "
                        f"{broken.table} refers to one of {broken.parent} that is missing."
                    )

    def write_later(self, statement: Executable) -> None:
        """For a note that nobody should wait for, and that may be lost if the database is away."""

        def write() -> None:
            with self.write() as session:
                session.execute(statement)

        self._later.submit(write)

    @contextmanager
    def erase(self, actor: str = "", wait: bool = True) -> Iterator[Session]:
        """As `write`, for deleting what is private: on leaving, SQLite's files hold none of it.

        Without `wait`, that follows soon after.
        """
        with self.write(actor) as session:
            yield session
            if not self._sweeper:
                return
            session.flush()
            self._sweeper.mark_due()
        swept = self._sweeper.start()
        if wait and not (futures.wait([swept], ERASURE_SECONDS).done and swept.result()):
            raise ErasureUnfinishedError(
                "This is gone from Panelwise, but not yet from the database's files: a backup or "
                "another long read holds them, or the disk is full. It will be overwritten as soon "
                "as that is over. A backup that had already begun still holds it."
            )

    def resume_erasing(self) -> None:
        """Go on with any erasure that a stopped server left unfinished."""
        if self._sweeper:
            self._sweeper.start()

    def beside(self, ending: str) -> Path:
        """A file that belongs with SQLite's, and that only its owner can read."""
        file = Path(f"{self.file}.{ending}")
        file.touch(mode=0o600)
        with suppress(FileNotFoundError):
            file.chmod(0o600)
        return file

    @contextmanager
    def lock(self, name: str, wait: bool = True, once: bool = False) -> Iterator[bool]:
        """A lock across processes that ends with its holder. Yields whether it was got.

        With `once`, the name will not be needed again, and no file stays for it.
        """
        if self.file:
            file_lock = FileLock(self.beside(f"{name}.lock"), mode=0o600, blocking=wait)
            try:
                file_lock.acquire()
            except Timeout:
                yield False
                return
            try:
                yield True
            finally:
                file_lock.release()
                if once:
                    Path(file_lock.lock_file).unlink(missing_ok=True)
            return
        key = int.from_bytes(hashlib.sha256(f"panelwise {name}".encode()).digest()[:7])
        with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            # A statement that blocked would deadlock with the holder's CREATE INDEX CONCURRENTLY.
            take = select(func.pg_try_advisory_lock(key))
            while not (held := bool(connection.scalar(take))) and wait:
                time.sleep(0.05)
            if not held:
                yield False
                return
            # The lock ends with the session, which is idle for as long as the holder works.
            connection.exec_driver_sql(_NEVER_IDLE)
            self._lock_holders.add(connection)
            try:
                yield True
            finally:
                self._lock_holders.remove(connection)
                connection.scalar(select(func.pg_advisory_unlock(key)))

    def check_locks(self) -> None:
        """Raises one of `UNAVAILABLE` if a lock was lost with its connection."""
        for connection in list(self._lock_holders):
            connection.execute(select(1))

    def close(self) -> None:
        self._later.shutdown()
        if self._sweeper:
            self._sweeper.stop()
        self.engine.dispose()


def _checked_url(text: str) -> URL:
    try:
        url = make_url(text)
    except (exc.ArgumentError, ValueError):
        raise InputError("give sqlite:///FILE or postgresql://USER@HOST/NAME.", _SETTING) from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite":
        raise InputError("only SQLite and PostgreSQL are supported.", _SETTING)
    if not url.database or url.database == ":memory:":
        raise InputError("SQLite needs a file: sqlite:///FILE.", _SETTING)
    return url.set(drivername="sqlite", database=str(Path(url.database).expanduser().absolute()))


def _engine(url: URL, **options: Any) -> Engine:
    return create_engine(
        url,
        hide_parameters=True,
        json_serializer=lambda value: orjson.dumps(value).decode(),
        json_deserializer=orjson.loads,
        **options,
    )


def _postgres(url: URL) -> Engine:
    return _engine(
        url, pool_size=10, max_overflow=5, pool_pre_ping=True, connect_args={"connect_timeout": 5}
    )


def _sqlite_engine(url: URL, file: Path) -> Engine:
    file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    if not file.exists():
        file.touch(mode=0o600)
    engine = _engine(url, pool_size=10, max_overflow=-1, connect_args={"timeout": 30})

    @event.listens_for(engine, "do_connect")
    def check_present(*_: Any) -> None:
        # SQLite would start an empty file, or go on writing to the deleted one.
        if not file.exists():
            raise exc.OperationalError(None, None, FileNotFoundError(f"{file} is gone"))

    @event.listens_for(engine, "connect")
    def configure(driver: Any, _: Any) -> None:
        driver.isolation_level = None
        # FULL: an acknowledged answer outlives a power cut. secure_delete: erasing overwrites.
        for pragma in (
            "journal_mode=WAL",
            "synchronous=FULL",
            "foreign_keys=ON",
            "secure_delete=1",
            "wal_autocheckpoint=0",
            f"journal_size_limit={LOG_BYTES}",
        ):
            driver.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        check_present()
        # A transaction that reads first and writes later would fail rather than wait.
        writes = connection.get_execution_options().get("writes")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    return engine

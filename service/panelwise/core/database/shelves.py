"""Large changes that readers see whole or not at all, and that hold up no other writer.

A shelf is a row of `studies` that nothing finds. New rows are put on it in parts, and one short
transaction then hands them to their study. Deleting goes the other way: one short transaction
moves the rows to a shelf, which is then cleared in parts.

Showings are too many to move. Those of an expert go with that expert. New ones name their shelf,
and count from the moment that it is gone.

Whoever uses a shelf holds a lock on its name. So a shelf whose lock is free was left by a crash.
"""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import chain
from typing import Any, TypeVar, cast

from sqlalchemy import ColumnElement, Table, bindparam, delete, insert, select, update
from sqlalchemy.orm import Session

from panelwise.core.database.connection import UNAVAILABLE, Database
from panelwise.core.database.parts import Step, in_parts, steps
from panelwise.core.database.types import Base, Document, new_id
from panelwise.core.errors import ConflictError
from panelwise.core.tables.cds import CardOutcome
from panelwise.core.tables.decisions import DecisionRow
from panelwise.core.tables.experts import Expert, Showing
from panelwise.core.tables.jobs import Job, JobAnswers
from panelwise.core.tables.locking import LOCK
from panelwise.core.tables.mail import Letter
from panelwise.core.tables.products import DesignRow, ModelRow, RuleRow
from panelwise.core.tables.studies import IS_SHELF, SHELF_PREFIX, Round, StudyRow, StudyVersion

T = TypeVar("T")

_IN_USE = threading.BoundedSemaphore(5)
"""On PostgreSQL each shelf's lock takes a connection, and some must be left to work with."""
_LOOK_SECONDS = 60

log = logging.getLogger(__name__)


class OvertakenError(ConflictError):
    """What a change was prepared from has changed since, so it must be prepared again."""

    def __init__(self) -> None:
        super().__init__(
            "The study or these experts kept changing meanwhile, so nothing was stored. Try "
            "again, if need be once they have finished answering."
        )


class Shelf:
    def __init__(self, database: Database, id: str | None = None):
        self.id, self._database = id or SHELF_PREFIX + new_id(), database
        self._due: list[Iterable[Step]] = []
        self._is_up = False

    def put(self, table: type[Base] | Table, rows: Iterable[Document], **alike: Any) -> None:
        """They are written by `fill`, and not read until then."""
        statement = insert(table).values(**alike)
        self._due.append(
            steps(lambda session, some: session.connection().execute(statement, some), rows)
        )

    def add(self, rows: Iterable[Expert | Job | Letter | Round | StudyVersion]) -> None:
        """As `put`, for new rows that will be a study's."""

        def write(session: Session, some: list[Any]) -> None:
            for row in some:
                row.study_id = self.id
            session.add_all(some)
            session.flush()

        self._due.append(steps(write, rows))

    def set_up(self, session: Session) -> None:
        session.execute(insert(StudyRow).values(id=self.id, document={}))
        self._is_up = True

    def fill(
        self,
        transaction: Callable[[], AbstractContextManager[Session]],
        finish: Callable[[Session], T],
    ) -> T:
        """Write what was put on it, and `finish` in the last transaction."""
        work, self._due = chain([] if self._is_up else [self.set_up], *self._due), []

        def if_whole(session: Session) -> T:
            # On PostgreSQL a lock is lost with its connection, and another may then clear this.
            state = select(StudyRow.state).filter_by(id=self.id).with_for_update(**LOCK)
            if session.scalar(state) != "draft":
                raise OvertakenError
            return finish(session)

        return in_parts(transaction, work, if_whole)

    def remove(self, session: Session) -> None:
        """With whatever is still on it."""
        session.flush()
        session.execute(delete(StudyRow).where(StudyRow.id == self.id))

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """After a failure, what was put on it goes again."""
        with _IN_USE, self._database.lock(self.id, once=True):
            try:
                yield
            except Exception:
                try:
                    self.clear(wait=False)
                except UNAVAILABLE:
                    log.warning("The rows of a change that failed will be removed later.")
                raise

    def clear(self, wait: bool = True) -> None:
        """Erase it and all that is on it. `wait` is as in `Database.erase`."""
        with self._database.read() as session:
            if session.get(StudyRow, self.id) is None:
                return
        with self._database.write() as session:
            session.execute(update(StudyRow).filter_by(id=self.id).values(state="closed"))
        deletions = [self._deletions(*own) for own in _contents(self.id)]
        in_parts(self._database.write, chain(*deletions), lambda _: None)
        with self._database.erase(wait=wait) as session:
            self.remove(session)

    def _deletions(self, table: Table, which: ColumnElement[bool]) -> Iterator[Step]:
        """The rows are looked for now, before any lock is taken."""
        with self._database.read() as session:
            keys = session.connection().execute(select(*table.primary_key).where(which)).all()
        one = delete(table).where(*(key == bindparam(key.name) for key in table.primary_key))
        return steps(
            lambda session, some: session.connection().execute(one, some),
            (key._asdict() for key in keys),
        )


def _contents(shelf: str) -> list[tuple[Table, ColumnElement[bool]]]:
    """Whatever may be large, each before the rows that it refers to."""
    experts, jobs, models = (
        select(own.id).filter_by(study_id=shelf) for own in (Expert, Job, ModelRow)
    )
    found: list[tuple[type[Base], ColumnElement[bool]]] = [
        (Showing, (Showing.shelf == shelf) | Showing.expert_id.in_(experts)),
        (JobAnswers, JobAnswers.job_id.in_(jobs)),
        *((own, own.study_id == shelf) for own in (Letter, Expert, Round)),
        # A decision on an import's shelf refers to a model of its study, which may be this one.
        (DecisionRow, (DecisionRow.study_id == shelf) | DecisionRow.model_id.in_(models)),
        *((own, own.study_id == shelf) for own in (CardOutcome, RuleRow)),
        (ModelRow, (ModelRow.study_id == shelf) & ModelRow.base_id.is_not(None)),
        *((own, own.study_id == shelf) for own in (ModelRow, DesignRow, Job, StudyVersion)),
    ]
    return [(_table(own), which) for own, which in found]


def _table(own: type[Base] | Table) -> Table:
    return own if isinstance(own, Table) else cast(Table, own.__table__)


def move(session: Session, source: str, target: str, tables: Iterable[type[Base] | Table]) -> None:
    """Give one study's or shelf's rows to another."""
    for table in map(_table, tables):
        # Nothing else about a row changes, not even the time of its last change.
        kept = {column.name: column for column in table.columns if column.onupdate}
        own = update(table).where(table.c.study_id == source)
        session.connection().execute(own.values(study_id=target, **kept))


def erase_by_shelf(database: Database, actor: str, shelve: Callable[[Session, str], None]) -> None:
    """`shelve` moves rows to the shelf with this id. After that, not even a crash keeps them."""
    shelf = Shelf(database)
    with shelf.in_use():
        with database.write(actor) as session:
            shelf.set_up(session)
            shelve(session, shelf.id)
        shelf.clear()


def clear_abandoned(database: Database) -> None:
    """Undo the imports, and finish the deletions, of a server that was stopped."""
    with database.read() as session:
        shelves = session.scalars(select(StudyRow.id).where(IS_SHELF)).all()
    for id in shelves:
        with database.lock(id, wait=False, once=True) as abandoned:
            if abandoned:
                Shelf(database, id).clear(wait=False)


@contextmanager
def clearing_abandoned(database: Database) -> Iterator[None]:
    """Now and then while this block runs, since the server that crashed may not come back."""
    stopped = threading.Event()

    def keep_clearing() -> None:
        while not stopped.is_set():
            try:
                clear_abandoned(database)
            except Exception:
                log.warning("The rows that a stopped import or deletion left are still there.")
            stopped.wait(_LOOK_SECONDS)

    thread = threading.Thread(target=keep_clearing, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()

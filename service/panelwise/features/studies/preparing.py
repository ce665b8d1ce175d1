"""Changes that take long to work out or to write. They are prepared without a lock."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from sqlalchemy import exc
from sqlalchemy.orm import Session

from panelwise.core.database.connection import Database
from panelwise.core.database.shelves import OvertakenError, Shelf
from panelwise.core.tables.studies import StudyRow
from panelwise.features.studies.service import get_study
from panelwise.features.studies.versions import present_round

T = TypeVar("T")

Finish = Callable[[Session, StudyRow], T]
"""Makes a prepared change, briefly, with the study locked. It takes what it wants off the shelf."""
Prepare = Callable[[Session, StudyRow, Shelf], Finish[T]]
"""Reads, and puts rows on the shelf. What it changes in its session is not stored."""

_ATTEMPTS = 5


def make_prepared(database: Database, actor: str, study_id: str, prepare: Prepare[T]) -> T:
    """All or nothing. If the study changes meanwhile, the change is prepared again."""
    for _ in range(_ATTEMPTS):
        try:
            return _attempt(database, actor, study_id, prepare)
        # The second means that an expert was erased, or that someone took a number first.
        except (OvertakenError, exc.IntegrityError):
            continue
    raise OvertakenError


def _attempt(database: Database, actor: str, study_id: str, prepare: Prepare[T]) -> T:
    shelf = Shelf(database)
    with database.snapshot() as session, session.no_autoflush:
        row = get_study(session, study_id)
        before, finish = _standing(session, row), prepare(session, row, shelf)

    @contextmanager
    def transaction() -> Iterator[Session]:
        with database.write(actor) as session:
            if _standing(session, get_study(session, study_id, lock=True)) != before:
                raise OvertakenError
            yield session

    def hand_over(session: Session) -> T:
        made = finish(session, get_study(session, study_id))
        shelf.remove(session)
        return made

    with shelf.in_use():
        return shelf.fill(transaction, hand_over)


def _standing(session: Session, row: StudyRow) -> tuple[object, ...]:
    round = present_round(session, row)
    asked = round and (round.id, round.feedback)
    return row.created_at, row.document, row.state, row.design_id, asked

"""Many new and changed experts at once, by way of a shelf."""

from collections.abc import Iterable, Sequence

from sqlalchemy import exists, select, update
from sqlalchemy.orm import Session, aliased

from panelwise.core.database.shelves import OvertakenError, Shelf
from panelwise.core.database.types import new_id
from panelwise.core.tables.experts import Expert
from panelwise.core.tables.studies import StudyRow
from panelwise.features.experts.service import check_room_in
from panelwise.features.studies.preparing import Finish

_BY_A_TABLE = (
    *("name", "partner", "attributes", "self_described", "reference", "described"),
    *("pilot", "simulated", "excluded", "active_at"),
)
"""All that an import can change of an expert."""


def shelve_experts(
    session: Session, row: StudyRow, shelf: Shelf, new: Sequence[Expert], known: Iterable[Expert]
) -> Finish[None]:
    """The new ones get their ids now. Each changed one waits as a copy, under minus its number."""
    check_room_in(session, row, len(new))
    for number, expert in enumerate(new, 1):
        expert.id, expert.number = new_id(), number
    copies = [
        Expert(number=-e.number, **{n: getattr(e, n) for n in (*_BY_A_TABLE, "changed_at")})
        for e in known
        if session.is_modified(e)
    ]
    shelf.add([*copies, *new])
    last = row.last_expert

    def finish(session: Session, row: StudyRow) -> None:
        own, copy = Expert.study_id == row.id, aliased(Expert)
        # Whoever was invited or imported meanwhile may be one of these.
        if session.scalar(select(exists().where(own, Expert.number > last, ~Expert.self_enrolled))):
            raise OvertakenError
        check_room_in(session, row, len(new))
        same = own, copy.study_id == shelf.id, copy.number == -Expert.number
        change = update(Expert).where(
            *same, copy.changed_at.is_not_distinct_from(Expert.changed_at)
        )
        change = change.values({name: getattr(copy, name) for name in _BY_A_TABLE})
        if copies and session.connection().execute(change).rowcount != len(copies):
            raise OvertakenError
        join = update(Expert).where(Expert.study_id == shelf.id, Expert.number > 0)
        numbered = join.values(study_id=row.id, number=Expert.number + row.last_expert)
        session.connection().execute(numbered)
        row.last_expert += len(new)

    return finish

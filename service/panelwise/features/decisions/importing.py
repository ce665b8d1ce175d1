"""Record a whole table of decisions: all or nothing, and no patient twice."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import orjson
from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.database.shelves import OvertakenError, Shelf, move
from panelwise.core.errors import ConflictError
from panelwise.core.tables.decisions import DecisionRow
from panelwise.core.tables.studies import StudyRow
from panelwise.features.assessments.published import Published
from panelwise.features.decisions.schemas import TableOptions
from panelwise.features.decisions.service import (
    all_decisions,
    check_enabled,
    last_number,
    records_mark,
    rows_of,
    this_month,
)
from panelwise.features.experts.schemas import Imported
from panelwise.features.studies.preparing import Finish
from panelwise.files import limits
from panelwise.files.decisions import read_decisions, read_months
from panelwise.files.kinds import layout_of
from panelwise.files.kinds.layout import Codes
from panelwise.files.tables import Table
from panelwise.presentation.reports.words import counted, listed

_NAMED_COLUMNS = 20


@dataclass(frozen=True)
class ScoredTable:
    decisions: list[DecisionRow]
    dated: bool
    """Whether the table gave their months."""
    notes: list[str]


def scored_table(published: Published, table: Table, options: TableOptions) -> ScoredTable:
    """Nothing of the table goes further than this, but what a record holds."""
    study, layout = published.model.study.decided, layout_of(published.model.study.decided)
    limits.check_count(len(table), limits.DECISIONS * study.kind.options, "rows")
    found = read_decisions(study, table, Codes(options.yes, options.no, options.codes))
    months, unread = read_months(found, this_month())
    assessed, count = published.recorder.in_time(found.values), len(found.values)
    seen = [False] * count if found.seen is None else found.seen.tolist()
    answers = map(layout.answer, found.given.tolist())
    decisions = rows_of(published, assessed, answers, seen, months or [this_month()] * count)
    notes = []
    if unread:
        names = [name or "one without a name" for name in unread[:_NAMED_COLUMNS]]
        more = ["others"] if unread[_NAMED_COLUMNS:] else []
        notes.append(f"These columns were not stored: {listed(names + more)}.")
    if found.seen is None:
        notes.append(
            "There is no column 'saw_assessment', so all count as made without the assessment."
        )
    if beyond := int(assessed.beyond.reshape(count, -1).any(axis=1).sum()):
        notes.append(
            f"In {counted(beyond, 'case')} a value is beyond the studied levels, and is taken as "
            "the nearest."
        )
    return ScoredTable(list(decisions), months is not None, notes)


def import_table(
    session: Session, row: StudyRow, shelf: Shelf, table: ScoredTable, options: TableOptions
) -> Finish[Imported]:
    """Records hold no id, so only the user can tell the same patient from one who is alike."""
    new = table.decisions
    if options.alike != "others":
        new = _not_among(table, all_decisions(session, row.id))
    present = len(table.decisions) - len(new)
    if present and options.alike is None:
        raise ConflictError(
            f"the records already hold the case and the decision of {present:,} of these "
            f"{counted(len(table.decisions), 'row')}, so nothing was added. Say whether those are "
            "the same patients or others.",
            "alike",
        )
    mark, first = records_mark(session, row), last_number(session, row) + 1
    columns = ("month", "factors", "answer", "saw_assessment", "model_id", "shares")
    rows = (
        {c: getattr(own, c) for c in columns} | {"number": n} for n, own in enumerate(new, first)
    )
    shelf.put(DecisionRow, rows, study_id=shelf.id)

    def finish(session: Session, row: StudyRow) -> Imported:
        check_enabled(row)
        if records_mark(session, row) != mark:
            raise OvertakenError
        move(session, shelf.id, row.id, [DecisionRow])
        audit(session, f"imported {len(new)} real decisions", row.id)
        return Imported(added=len(new), already_present=present, notes=table.notes)

    return finish


def _not_among(table: ScoredTable, stored: Sequence[DecisionRow]) -> list[DecisionRow]:
    """Each record stands for one row at most, and for none of a later month than its own."""
    months: defaultdict[bytes, list[str]] = defaultdict(list)
    for decision in stored:
        months[_content(decision)].append(decision.month)
    new = []
    for decision in sorted(table.decisions, key=lambda decision: decision.month):
        own = months[_content(decision)]
        if (at := bisect_left(own, decision.month if table.dated else "")) < len(own):
            del own[at]
        else:
            new.append(decision)
    return new


def _content(decision: DecisionRow) -> bytes:
    return orjson.dumps([decision.factors, decision.answer], option=orjson.OPT_SORT_KEYS)

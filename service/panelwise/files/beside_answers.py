"""What an answers table may have beside the answers: `cannot_judge`, and further questions."""

from collections.abc import Mapping, Sequence

import numpy as np

from panelwise.files.faults import Faults
from panelwise.files.kinds import layout_of
from panelwise.files.kinds.layout import Codes, Columns
from panelwise.files.tables import Table, is_unknown
from panelwise_design import InputError, Study
from panelwise_design.arrays import Bools, Floats, Ints
from panelwise_design.cells import shown
from panelwise_design.errors import choices_hint
from panelwise_design.folding import fold
from panelwise_design.reasons import REASONS

Further = Mapping[str, Floats]
"""By the id of a further question: (N,) answers as they are stored, and NaN where there is none."""


def read_reasons(table: Table, column: int | None, faults: Faults) -> Ints:
    """For each row, a position in `REASONS`, or −1."""

    def read(cell: str) -> float:
        if is_unknown(cell):
            return -1
        if fold(cell) not in REASONS:
            hint = choices_hint(cell[:300], REASONS)
            raise InputError(f"{shown(cell)} is not a reason. {hint} Or leave it empty.")
        return REASONS.index(fold(cell))

    found = np.full(len(table), -1.0) if column is None else table.convert(column, read, faults)
    # A reason that is refused is one fault: the empty answer beside it is not another.
    return np.nan_to_num(found, nan=0).astype(np.int64)


def empty_cells(table: Table, column: int) -> Bools:
    cells = table.columns[column]
    empty = set(filter(is_unknown, set(cells)))
    return np.array([cell in empty for cell in cells], dtype=bool)


def excusing(faults: Faults, table: Table, column: int, rows: Bools) -> Faults:
    return faults.but(table.numbered(rows), table.header[column])


def check_unanswered(table: Table, column: int, unjudged: Bools, faults: Faults) -> None:
    message = "this row says that it could not be judged. Empty this cell, or that one."
    if unjudged.any():
        for row in table.numbered(unjudged & ~empty_cells(table, column)):
            faults.add(row, table.header[column], message)


def read_further(
    study: Study, table: Table, unjudged: Bools, codes: Codes, faults: Faults
) -> dict[int, tuple[str, Floats]]:
    """By its column, each further question that the table has."""
    found = {}
    for question in study.question_ids[1:]:
        if (column := table.find(question)) is not None:
            check_unanswered(table, column, unjudged, faults)
            lenient = excusing(faults, table, column, empty_cells(table, column))
            layout, yes_and_no = layout_of(study.asking(question)), Codes(codes.yes, codes.no)
            found[column] = question, layout.read_column(table, column, yes_and_no, lenient)
    return found


def further_columns(study: Study, further: Further) -> Columns:
    return {
        question: without(
            layout_of(study.asking(question)).answer_cells(np.nan_to_num(given)),
            np.isnan(given).tolist(),
        )
        for question, given in further.items()
    }


def without(cells: Sequence[object], empty: Sequence[object]) -> list[object]:
    return [None if is_empty else cell for cell, is_empty in zip(cells, empty, strict=True)]

"""A table of real decisions: the cases, and what was decided for each."""

import re
from dataclasses import dataclass

from panelwise.files.cases import read_cases
from panelwise.files.factors import factor_columns
from panelwise.files.faults import Faults
from panelwise.files.identifiers import named_as_identifier
from panelwise.files.kinds import layout_of
from panelwise.files.kinds.layout import Codes
from panelwise.files.labels import YesNo
from panelwise.files.tables import Table
from panelwise_design import Study
from panelwise_design.arrays import Bools, Floats, Ints

_MONTH = re.compile(r"(19|20)\d\d-(0[1-9]|1[0-2])(-\d\d.*)?")


@dataclass(frozen=True)
class DecisionTable:
    values: Floats
    given: Floats
    """The decisions as answers are stored: a position among the choices, or a number."""
    choice: Ints
    seen: Bools | None
    """None where the table has no column `saw_assessment`."""
    table: Table
    rows: Ints
    """(N,) where each case begins in the table's columns."""
    unread: tuple[str, ...]
    """The other columns, which may say who the patients are."""


def read_decisions(study: Study, table: Table, codes: Codes) -> DecisionTable:
    """As cases, with what was decided."""
    study = study.decided
    cases, faults, layout = read_cases(study, table), Faults(), layout_of(study)
    table, rows = cases.table, cases.rows.reshape(len(cases.rows), -1)
    first, given = rows[:, 0], layout.read_decisions(table, rows, codes, faults)
    column = table.find("saw_assessment")
    seen = None if column is None else table.convert(column, YesNo(), faults)[first] == 1
    read = {column, layout.decision_column(table)}
    read.update(factor_columns(study, table, *layout.option_columns))
    others = [c for c in range(len(table.header)) if c not in read]
    _check_copies(table, others, first, faults)
    faults.check()
    unread = tuple(table.header[c] for c in others)
    choice = study.kind.choices_of(given)
    return DecisionTable(cases.values, given, choice, seen, table, first, unread)


def read_months(found: DecisionTable, latest: str) -> tuple[list[str] | None, tuple[str, ...]]:
    """Each decision's month, as `2026-03`, if the table says. Then the columns still unread."""
    table, faults = found.table, Faults()
    column = table.find("month")
    if column is None or table.header[column] not in found.unread:
        return None, found.unread
    cells = [table.columns[column][r].replace("/", "-") for r in found.rows.tolist()]
    for r, cell in zip(found.rows.tolist(), cells, strict=True):
        if not _MONTH.fullmatch(cell) or cell[:7] > latest:
            message = f"give the year and month in the form {latest}, and no later than that."
            faults.add(table.row_numbers[r], table.header[column], message)
    faults.check()
    months = [cell[:7] for cell in cells]
    return months, tuple(name for name in found.unread if name != table.header[column])


def _check_copies(table: Table, others: list[int], first: Ints, faults: Faults) -> None:
    """Two patients may be alike, but then they do not share an id too."""
    ids = [table.columns[c] for c in others if named_as_identifier(table.header[c], True)]
    earlier: dict[tuple[str, ...], int] = {}
    for r in first.tolist() if ids else ():
        original = earlier.setdefault(tuple(cells[r] for cells in table.columns), r)
        if original != r and any(cells[r] for cells in ids):
            message = f"this repeats row {table.row_numbers[original]}, id and all. Delete one."
            faults.add(table.row_numbers[r], "", message)

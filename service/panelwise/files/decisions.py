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
from panelwise_design.cells import shown

_YEAR_FIRST = re.compile(r"((?:19|20)\d\d)[-/.](\d\d?)(?:[-/.]\d\d?(?:[ T].*)?)?")
_YEAR_LAST = re.compile(r"(?:(\d\d?)[-/.])?(\d\d?)[-/.]((?:19|20)\d\d)(?: .*)?")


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
    column = table.find("month", "maand", "date", "datum")
    if column is None or table.header[column] not in found.unread:
        return None, found.unread
    cells = [table.columns[column][r] for r in found.rows.tolist()]
    dates = [date for cell in cells if (date := _YEAR_LAST.fullmatch(cell)) and date[1]]
    places = [place for place in (1, 2) if all(int(date[place]) <= 12 for date in dates)]
    months = []
    for r, cell in zip(found.rows.tolist(), cells, strict=True):
        try:
            months.append(_month(cell, places or [1, 2], latest))
        except ValueError as error:
            faults.add(table.row_numbers[r], table.header[column], f"{shown(cell)} {error}")
    faults.check()
    return months, tuple(name for name in found.unread if name != table.header[column])


def _month(cell: str, places: list[int], latest: str) -> str:
    """`places` are where the month may stand in this column's dates that end in the year."""
    year, months = "", set[int]()
    if date := _YEAR_FIRST.fullmatch(cell):
        year, months = date[1], {int(date[2])}
    elif date := _YEAR_LAST.fullmatch(cell):
        year, months = date[3], {int(date[place] or date[2]) for place in places}
    if not any(1 <= month <= 12 for month in months):
        raise ValueError(f"is not a month. Write one such as {latest}.")
    if len(months) > 1:
        raise ValueError(f"may have the day or the month first. Write the month as in {latest}.")
    if (month := f"{year}-{months.pop():02}") > latest:
        raise ValueError(f"is in the future. Give a month no later than {latest}.")
    return month


def _check_copies(table: Table, others: list[int], first: Ints, faults: Faults) -> None:
    """Two patients may be alike, but then they do not share an id too."""
    ids = [table.columns[c] for c in others if named_as_identifier(table.header[c], True)]
    earlier: dict[tuple[str, ...], int] = {}
    for r in first.tolist() if ids else ():
        original = earlier.setdefault(tuple(cells[r] for cells in table.columns), r)
        if original != r and any(cells[r] for cells in ids):
            message = f"this repeats row {table.row_numbers[original]}, id and all. Delete one."
            faults.add(table.row_numbers[r], "", message)

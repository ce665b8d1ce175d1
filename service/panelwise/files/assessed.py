"""The table of results: the cases' own columns, and then what was found."""

import re
from collections.abc import Iterable, Mapping, Sequence

from panelwise.files.grid import Memo
from panelwise.files.spelling import Column
from panelwise.files.tables import Table
from panelwise.files.writing import written_parts
from panelwise_design.arrays import Ints

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,8})(\.\d{0,5}[1-9])?", re.ASCII)


def write_results(
    table: Table, rows: Ints, results: Mapping[str, Column], name: str
) -> Iterable[bytes]:
    """`rows` are the table's rows that the results belong to, in the results' order."""
    order = rows.ravel().tolist()
    own: list[Sequence[str | float]] = list(table.columns)
    if order != list(range(len(table))):
        own = [[cells[r] for r in order] for cells in own]
    if name.lower().endswith(".xlsx"):
        typed = Memo(_typed)
        own = [[typed[cell] for cell in cells] for cells in own]
    taken = {*results, *table.header}
    names = [_another(name, taken) if name in results else name for name in table.header]
    return written_parts([*names, *results], [*own, *results.values()], name)


def _another(name: str, taken: set[str]) -> str:
    """The results keep their names, so a column of the user's that has one makes way."""
    while name in taken:
        name = f"given_{name}"
    return name


def _typed(cell: str | float) -> str | float:
    """A number where that reads back as the same text: `007` and `1.50` stay text."""
    plain = (
        isinstance(cell, str)
        and _PLAIN_NUMBER.fullmatch(cell)
        and str(float(cell)).startswith(cell)
    )
    return float(cell) if plain else cell

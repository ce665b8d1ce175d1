"""The covariance of published weights: a square table whose header names the terms."""

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from panelwise.files.faults import Faults
from panelwise.files.tables import Table, is_unknown
from panelwise.files.terms import NO_WEIGHT
from panelwise_design import InputError
from panelwise_design.arrays import Floats
from panelwise_design.cells import shown
from panelwise_design.errors import first_few
from panelwise_design.folding import fold

_ROW_NAMES = ("", "term", "parameter")


def read_covariance(
    table: Table, terms: tuple[str, ...], position: Callable[[str], int], fixed: Collection[int]
) -> Floats:
    """(K, K) in the order of `terms`. Those that were `fixed` at zero may be left out.

    Rows are named in the first column, or else stand in the order of the columns. One triangle
    is enough.
    """
    table, faults = _with_corner(table), Faults()
    texts = [c for c in range(len(table.header)) if _is_text(table, c)]
    own = [c for c in range(len(table.header)) if c not in texts]
    named = [table.columns[c] for c in texts if not c or fold(table.header[c]) in _ROW_NAMES]
    if len(own) != len(table):
        raise InputError(
            f"this has {len(table)} rows and {len(own)} columns of numbers. A covariance has a row "
            "and a column for each term, under a header that names the terms."
        )
    columns = _positions(tuple(table.header[c] for c in own), terms, position, fixed, "column")
    rows = _positions(named[0], terms, position, fixed, "row") if named else columns
    cells = np.column_stack([table.numbers(column, faults) for column in own])
    faults.check()
    matrix = np.zeros((len(terms), len(terms)))
    kept = np.ix_(list(rows.values()), list(columns.values()))
    matrix[np.ix_(list(rows), list(columns))] = cells[kept]
    matrix = np.where(np.isnan(matrix), matrix.T, matrix)
    for k in fixed:
        matrix[k] = matrix[:, k] = np.nan_to_num(matrix[k])
    for i, j in np.argwhere(np.isnan(matrix)):
        raise InputError(f"there is no number for '{terms[i]}' with '{terms[j]}'. Fill it in.")
    return matrix


def _is_text(table: Table, column: int) -> bool:
    cells = [cell for cell in table.columns[column] if not is_unknown(cell)]
    return bool(cells) and all(table.notation(column).number(cell) is None for cell in cells)


def _with_corner(table: Table) -> Table:
    """R's `write.table` leaves out the header's cell above the names of the rows."""
    rows, at = list(table.grid.rows), table.header_at
    if rows[at][0] and {len(row) for row in rows[at + 1 :]} == {len(rows[at]) + 1}:
        rows[at] = ("", *rows[at])
    return replace(table, grid=replace(table.grid, rows=rows))


def _positions(
    names: tuple[str, ...],
    terms: tuple[str, ...],
    position: Callable[[str], int],
    fixed: Collection[int],
    what: str,
) -> dict[int, int]:
    """Which row or column each term has."""
    found: dict[int, int] = {}
    for place, name in enumerate(names):
        if (k := position(name)) != NO_WEIGHT and found.setdefault(k, place) != place:
            raise InputError(f"there is more than one {what} for {shown(name)}. Delete one.")
    if missing := [f"'{t}'" for k, t in enumerate(terms) if k not in found and k not in fixed]:
        raise InputError(f"there is no {what} for {first_few(missing, 12)}. Give the whole matrix.")
    return found

"""The one reader of tables: any file that users have, as named columns of text."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from panelwise.files import limits
from panelwise.files.delimited import read_delimited
from panelwise.files.faults import Faults
from panelwise.files.grid import Grid, Row, transposed
from panelwise.files.workbooks import is_stata, read_labelled, read_workbook
from panelwise_design import InputError
from panelwise_design.arrays import Bools, Floats
from panelwise_design.cells import shown
from panelwise_design.errors import choices_hint
from panelwise_design.folding import fold
from panelwise_design.notation import Notation

_HEADER_WITHIN = 50
_UNKNOWN = frozenset(("", "?", ".", "na", "n/a", "nan", "null", "unknown", "onbekend"))


def is_unknown(cell: str) -> bool:
    """Whether a cell says that there is no value. Try a column's known levels first."""
    return cell.casefold() in _UNKNOWN


def name_key(name: str) -> str:
    """`Birth weight`, `birth_weight` and R's `birth.weight` name the same column."""
    return re.sub(r"[\s_.-]+", " ", fold(name)).strip().rstrip(":*").strip()


def read_table(data: bytes, name: str = "") -> "Table":
    """The table in a file. Its contents and not its name say what kind of file it is."""
    limits.check_size(len(data))
    if data.startswith(b"PK\x03\x04"):
        grids = read_workbook(data)
    elif data.startswith((b"$FL2", b"$FL3")) or is_stata(data):
        grids = [read_labelled(data)]
    elif data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(
            "this workbook has a password or the old xls format. Save it as plain xlsx or CSV."
        )
    else:
        grids = [read_delimited(data)]
    if not (filled := tuple(grid for grid in grids if grid.rows)):
        raise InputError("the file is empty. A table starts with a row of column names.")
    return Table(name, filled[0], _likely_header(filled[0]), filled)


def _likely_header(grid: Grid) -> int:
    """The first row that is about as wide as the table. Titles above it are narrower."""
    widths = [sum(map(bool, row)) for row in grid.rows[:_HEADER_WITHIN]]
    widest = max(widths)
    for at, width in enumerate(widths):
        stands_apart = width < widest and grid.numbers[at + 1 : at + 2] != [grid.numbers[at] + 1]
        if 2 * width > widest and not stands_apart:
            return at
    return 0


@dataclass(frozen=True)
class Table:
    """Named columns of text. An empty cell is `""`, and a column is given by its position."""

    name: str
    grid: Grid
    header_at: int
    sheets: tuple[Grid, ...] = ()

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def header(self) -> Row:
        return self._body[0]

    @property
    def columns(self) -> tuple[Row, ...]:
        return self._body[1]

    @property
    def row_numbers(self) -> Sequence[int]:
        """Each row's number in the user's file, as a spreadsheet shows it."""
        return self._body[2]

    @cached_property
    def _body(self) -> tuple[Row, tuple[Row, ...], Sequence[int], list[int]]:
        header = self.grid.rows[self.header_at]
        rows, numbers = [], []
        faults = Faults()
        for at in range(self.header_at + 1, len(self.grid.rows)):
            row, number = self.grid.rows[at], self.grid.numbers[at]
            if len(row) > len(header) and any(row[len(header) :]):
                faults.add(number, "", _TOO_WIDE)
            # Files that were joined end to end repeat their header.
            elif row != header or len(header) == 1:
                rows.append(self.grid.spread(at))
                numbers.append(number)
        faults.check()
        width, blank = len(header), ("",) * len(header)
        whole = (row if len(row) == width else (*row, *blank)[:width] for row in rows)
        kept = {at: c for at, c in enumerate(transposed(whole, width)) if header[at] or any(c)}
        columns = tuple(tuple(cells) for cells in kept.values())
        return tuple(header[at] for at in kept), columns, numbers, list(kept)

    def above(self, column: int) -> list[str]:
        """What stands over a column's name, such as its unit."""
        place = self._body[3][column]
        rows = map(self.grid.spread, range(self.header_at))
        return [row[place] for row in rows if place < len(row) and row[place]]

    def numbered(self, rows: Bools) -> list[int]:
        """The `row_numbers` of these rows."""
        return list(compress(self.row_numbers, rows.tolist()))

    def only(self, kept: Bools) -> "Table":
        """With these rows, which keep their numbers."""
        grid, dropped = self.grid, set(self.numbered(~kept))
        rows = [at for at, number in enumerate(grid.numbers) if number not in dropped]
        cells, numbers = [grid.rows[at] for at in rows], [grid.numbers[at] for at in rows]
        return Table(self.name, replace(grid, rows=cells, numbers=numbers), self.header_at)

    def headed_by(self, names: Iterable[str]) -> "Table":
        """The table whose header holds most of these names, on whichever row and sheet it is."""
        wanted = set(map(name_key, names))
        found = []
        for grid in self.sheets or (self.grid,):
            counts = [
                len(wanted.intersection(map(name_key, row))) for row in grid.rows[:_HEADER_WITHIN]
            ]
            found.append((max(counts), counts.index(max(counts)), grid))
        most, at, grid = max(found, key=lambda sheet: sheet[0])
        if not most:
            return self
        if len(rivals := [shown(g.sheet) for count, _, g in found if count == most]) > 1:
            raise InputError(
                f"the sheets {' and '.join(rivals)} each hold such a table. "
                "Put all rows on one sheet, or hide the sheets that do not count."
            )
        if grid is self.grid and at == self.header_at:
            return self
        return Table(self.name, grid, at, self.sheets)

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, name in enumerate(self.header):
            positions.setdefault(name_key(name), []).append(position)
        return positions

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that the table has."""
        for name in names:
            found = self._positions.get(name_key(name), []) if name else []
            exact = [position for position in found if self.header[position] == name]
            if len({self.columns[position] for position in exact or found}) > 1:
                raise InputError("two columns have this name. Rename or delete one.", name)
            if found:
                return (exact or found)[0]
        return None

    def require(self, *names: str, needed: Iterable[str] = ()) -> int:
        """As `find`, for a column that must be there. None that is `needed` should be renamed."""
        if (position := self.find(*names)) is None:
            kept = set(map(name_key, needed))
            has = [shown(name)[1:-1] for name in self.header if name and name_key(name) not in kept]
            hint = choices_hint(names[0], has)
            if hint.startswith("Did"):
                hint = f"Is it the column {hint.removeprefix('Did you mean ')} Then rename that."
            else:
                hint = f"Add it, or rename {hint.removeprefix('Use ')}" if has else "Add it."
            raise InputError(f"there is no column with this name. {hint}", names[0])
        return position

    def require_rows(self, what: str) -> None:
        if not len(self):
            raise InputError(f"the table has no {what}. Add a row for each under the header.")

    def notation(self, column: int) -> Notation:
        """How `1,500` reads in a column: as its other cells show, or else the other columns."""
        cells = set(self.columns[column])
        if not any("," in cell or "." in cell for cell in cells):
            return self.grid.notation
        return self._notation.shown_by(cells)

    @cached_property
    def _notation(self) -> Notation:
        cells = {cell for column in self.columns for cell in column[:1000]}
        whole = self.grid.notation.shown_by(cell for cell in cells if cell[-1:].isdigit())
        # Another column's cells may settle what is open, but do not unsettle the kind of file.
        return Notation(
            whole.point or (None if whole.comma else self.grid.notation.point), whole.comma
        )

    def convert(self, column: int, read: Callable[[str], float], faults: Faults) -> Floats:
        """(N,) each distinct cell read once. Where `read` refuses, NaN and a fault."""
        cells = self.columns[column]
        numbers: dict[str, float] = dict.fromkeys(cells, math.nan)
        refused: dict[str, str] = {}
        for cell in numbers:
            try:
                numbers[cell] = read(cell)
            except InputError as error:
                refused[cell] = error.problems[0].message
        if refused:
            for row, cell in zip(self.row_numbers, cells, strict=True):
                if cell in refused:
                    faults.add(row, self.header[column], refused[cell])
        return np.fromiter(map(numbers.__getitem__, cells), np.float64, len(cells))

    def numbers(
        self, column: int, faults: Faults | None = None, known: Mapping[str, float] | None = None
    ) -> Floats:
        """(N,) a column as numbers, NaN where unknown. Raises, unless `faults` gathers.

        `known` has the cells that the caller has read already.
        """
        notation = self.notation(column)

        def read(cell: str) -> float:
            if known and cell in known:
                return known[cell]
            number = math.nan if is_unknown(cell) else notation.number(cell)
            if number is None:
                raise InputError(f"{shown(cell)} is not a number. Write one such as 1.5.")
            return number

        gathered = Faults() if faults is None else faults
        numbers = self.convert(column, read, gathered)
        if faults is None:
            gathered.check()
        return numbers


_TOO_WIDE = (
    "this row has more cells than the header has names. "
    "Put quotes around a cell that holds the separator, as a decimal comma may."
)

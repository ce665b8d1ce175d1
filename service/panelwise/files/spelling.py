"""Turn columns of values into a file's text, many cells at a time."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from string import ascii_uppercase
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from panelwise.files.grid import Memo

Column = Sequence[object] | NDArray[Any]
"""Texts, numbers and booleans. None and NaN are empty cells."""
Cell = str | float | None

_ROWS_AT_ONCE = 2_000


class Spelling(ABC):
    """How one kind of file writes the cells of a column."""

    def __init__(self) -> None:
        self._known = Memo[object, str](lambda cell: self.cell(_plain(cell)))

    @abstractmethod
    def cell(self, cell: Cell) -> str: ...

    @abstractmethod
    def numbers(self, listed: str) -> list[str]:
        """The same of numbers with commas between them, where `null` is an empty cell."""

    def column(self, cells: Column) -> list[str]:
        if holds_numbers(cells):
            json = orjson.dumps(np.ascontiguousarray(cells), option=orjson.OPT_SERIALIZE_NUMPY)
            return self.numbers(json[1:-1].decode())
        if isinstance(cells, np.ndarray):
            cells = list(cells.tolist())
        # With other types among them, a dict would take 1, 1.0 and True for the same.
        if set(map(type, cells)) <= {str, float}:
            return list(map(self._known.__getitem__, cells))
        return [self._known[c] if isinstance(c, str) else self.cell(_plain(c)) for c in cells]


def holds_numbers(cells: Column) -> bool:
    return isinstance(cells, np.ndarray) and cells.dtype.kind in "fiu"


def blocks(columns: Sequence[Column], spellings: Sequence[Spelling]) -> Iterator[list[list[str]]]:
    """The columns as text, a few rows at a time."""
    for start in range(0, len(columns[0]), _ROWS_AT_ONCE):
        pairs = zip(spellings, columns, strict=True)
        yield [own.column(cells[start : start + _ROWS_AT_ONCE]) for own, cells in pairs]


def column_letters(position: int) -> str:
    """A for 0, and AB for 27."""
    before, last = divmod(position, len(ascii_uppercase))
    return (column_letters(before - 1) if before else "") + ascii_uppercase[last]


def _plain(cell: object) -> Cell:
    if isinstance(cell, np.generic):
        cell = cell.item()
    if isinstance(cell, float) and not math.isfinite(cell):
        return None
    return cell if cell is None or isinstance(cell, str | int | float) else str(cell)

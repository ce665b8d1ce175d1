"""The cells of a file, before it is known which row is the header."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeVar

from panelwise.files import limits
from panelwise_design.notation import Notation

K = TypeVar("K")
V = TypeVar("V")
Row = tuple[str, ...]


class Labelled(str):
    """A value label of SPSS or Stata, which remembers the code that it stands for."""

    code: str

    @classmethod
    def of(cls, label: str, code: str) -> "Labelled":
        cell = cls(label)
        cell.code = code
        return cell


class Memo(dict[K, V]):
    """Works on each distinct cell once. A table repeats few texts many times."""

    def __init__(self, work: Callable[[K], V]):
        self._work = work

    def __missing__(self, key: K) -> V:
        self[key] = result = self._work(key)
        return result


@dataclass(frozen=True)
class Grid:
    """The rows that hold something, as text without spaces around it."""

    rows: Sequence[Row]
    numbers: Sequence[int]
    """Each row's number in the user's file, from 1."""
    sheet: str = ""
    notation: Notation = Notation()  # noqa: RUF009 (frozen)
    """What the kind of file says about `1.500`, before any cell does."""
    spans: Mapping[int, Sequence[range]] = field(default_factory=dict)
    """By a row's number, the columns of each cell that is merged sideways."""
    trailer: str = ""
    """What an Ngene file has after its table."""

    def spread(self, at: int) -> Row:
        """A row of values, with a merged cell's in each column. A title would not want that."""
        if self.numbers[at] not in self.spans:
            return self.rows[at]
        row = list(self.rows[at])
        for span in self.spans[self.numbers[at]]:
            row[span.start : span.stop] = [row[span.start]] * len(span)
        return tuple(row)


def collect(
    rows: Iterable[Sequence[K]], clean: Callable[[K], str], first: int = 1
) -> tuple[list[Row], list[int]]:
    """The rows that are not empty, and their numbers. Stops as soon as a limit is passed."""
    kept: list[Row] = []
    numbers: list[int] = []
    widest = 0
    for number, raw in enumerate(rows, first):
        if len(raw) > widest or not number % 4096:
            widest = max(widest, len(raw))
            limits.check_shape(number - 1, widest)
        if any(row := tuple(map(clean, raw))):
            kept.append(row)
            numbers.append(number)
    limits.check_shape(len(kept) - 1, widest)
    return kept, numbers


def transposed(rows: Iterable[Sequence[V]], width: int) -> list[list[V]]:
    """The columns. One `zip` of a large table would keep every other thread waiting."""
    columns, remaining = [list[V]() for _ in range(width)], iter(rows)
    while block := list(islice(remaining, 500)):
        for column, cells in zip(columns, zip(*block, strict=True), strict=True):
            column += cells
    return columns

"""The blocks of a report. All their text is plain: each renderer escapes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from panelwise.presentation.charts.drawing import Drawing


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Caution:
    text: str


@dataclass(frozen=True)
class Facts:
    pairs: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    """An empty first cell continues the row above."""
    numeric: Sequence[int] = ()
    note: str = ""


@dataclass(frozen=True)
class Figure:
    title: str
    draw: Callable[[int], Drawing]
    """Given a width, so that a phone gets readable text and not a shrunken picture."""
    note: str = ""


Block = Paragraph | Caution | Facts | Table | Figure


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Report:
    title: str
    subtitle: str
    cautions: Sequence[str]
    sections: Sequence[Section]
    simulated: bool = False

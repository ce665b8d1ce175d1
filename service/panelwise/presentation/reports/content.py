"""What pages, reports and commands show. All text is plain: each renderer escapes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from panelwise.presentation.charts.drawing import Drawing

MISSING = "–"


@dataclass(frozen=True)
class Paragraph:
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

    @classmethod
    def of_statistics(cls, title: str, *rows: tuple[str, str, str], note: str = "") -> Self:
        return cls(title, ["Statistic", "Value", "What it says"], rows, (1,), note)

    def filled(self) -> Self:
        """Without the columns that hold nothing."""
        kept = [
            c for c, cells in enumerate(zip(*self.rows, strict=True)) if {*cells} - {"", MISSING}
        ]
        return replace(
            self,
            columns=[self.columns[c] for c in kept],
            rows=[[row[c] for c in kept] for row in self.rows],
            numeric=[n for n, c in enumerate(kept) if c in self.numeric],
        )


@dataclass(frozen=True)
class Figure:
    title: str
    draw: Callable[[int], Drawing]
    """Given a width, so that a phone gets readable text and not a shrunken picture."""
    note: str = ""
    table: Table | None = None
    """What it shows, as numbers. A page folds it under the figure, and a report puts it next."""


Block = Paragraph | Facts | Table | Figure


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
    language: str = "en"

"""Shapes in pixels from the top left, and the measures that charts share."""

import math
import textwrap
from dataclasses import dataclass, field
from typing import Literal

INK = "#17272f"
WHITE = "#ffffff"
MUTED = "#50626c"
GRID = "#e3e9ec"
AXIS = "#7d8e97"
ACCENT = "#12607a"
ACCENT_LIGHT = "#9cc7d6"
PALE = "#d3dde2"
SECOND = "#b4651a"
GREEN = "#23855a"
RED = "#c4473a"

FONT_SIZE = 13
LINE_HEIGHT = 16


@dataclass(frozen=True, slots=True)
class Box:
    x: float
    y: float
    width: float
    height: float
    fill: str


@dataclass(frozen=True, slots=True)
class Line:
    x1: float
    y1: float
    x2: float
    y2: float
    stroke: str
    width: float = 1


@dataclass(frozen=True, slots=True)
class Dot:
    x: float
    y: float
    radius: float
    fill: str
    opacity: float = 1


@dataclass(frozen=True, slots=True)
class Label:
    """`y` is the middle of the line of text."""

    x: float
    y: float
    text: str
    anchor: Literal["start", "middle", "end"] = "start"
    fill: str = INK
    size: float = FONT_SIZE
    bold: bool = False
    upright: bool = False

    @property
    def baseline(self) -> float:
        return self.y + 0.35 * self.size


@dataclass
class Drawing:
    width: float
    height: float
    description: str
    """What the chart says, for someone who cannot see it. Empty where text beside it says so."""
    shapes: list[Box | Line | Dot | Label] = field(default_factory=list)

    def add(self, *shapes: Box | Line | Dot | Label) -> None:
        self.shapes += shapes

    def add_lines(self, x: float, middle: float, lines: list[str], fill: str = INK) -> None:
        first = middle - LINE_HEIGHT * (len(lines) - 1) / 2
        self.add(*(Label(x, first + LINE_HEIGHT * i, t, fill=fill) for i, t in enumerate(lines)))


def wrap(text: str, width: float) -> list[str]:
    """Lines that fit the width in any usual font. The reader's own font is not known here."""
    characters = int(width / (0.55 * FONT_SIZE))
    return textwrap.wrap(text, characters, max_lines=4, placeholder="…") or [""]


@dataclass(frozen=True)
class Scale:
    """Maps values from `low` to `high` onto pixels from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        return self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start)

    def ticks(self, spacing: float = 55) -> list[float]:
        """Round values, at least `spacing` pixels apart."""
        least = (self.high - self.low) * spacing / abs(self.end - self.start)
        power = 10.0 ** math.floor(math.log10(least))
        step = next(power * m for m in (1, 2, 5, 10) if power * m >= least)
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        return [round(i * step, 12) for i in range(first, last + 1)]

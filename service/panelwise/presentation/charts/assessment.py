"""An assessment: the share as an icon array, and each factor's contribution as a coloured bar."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from panelwise.presentation.charts import drawing as d
from panelwise.presentation.charts.drawing import Box, Dot, Drawing, Label, Line, wrap

_FILLS = {"green": d.GREEN, "red": d.RED, "none": d.AXIS}
_BAR_WIDTH = 190


@dataclass(frozen=True)
class Contribution:
    label: str
    value: str
    size: float
    """In log-odds, or in what counts as much."""
    text: str
    """The size as it is read."""
    colour: str


def icon_array(share: float, description: str = "") -> Drawing:
    """A hundred experts, of whom those who say yes are large and dark."""
    chart, filled = Drawing(140, 140, description), round(100 * share)
    for i in range(100):
        radius, fill = (5.6, d.ACCENT) if i < filled else (4.4, d.PALE)
        chart.add(Dot(7 + 14 * (i % 10), 7 + 14 * (i // 10), radius, fill))
    return chart


def range_chart(*marks: float, ends: tuple[str, str], description: str = "") -> Drawing:
    """The middle experts as a band around their median. `marks` are parts of the whole range."""
    chart = Drawing(140, 140, description)
    low, median, high = (130 - 120 * mark for mark in marks)
    chart.add(
        Box(8, 10, 24, 120, d.GRID),
        Box(8, high, 24, low - high, d.ACCENT_LIGHT),
        Line(2, median, 38, median, d.ACCENT, 4),
        Label(44, 130, ends[0], "start", d.MUTED, 12),
        Label(44, 10, ends[1], "start", d.MUTED, 12),
    )
    chart.width = min(140, 48 + 8 * max(map(len, ends)))
    return chart


def reach_of(sizes: Iterable[float]) -> float:
    """The contribution that fills a bar. The floor keeps small ones from looking large."""
    return max(1.5, *map(abs, sizes))


def contribution_bar(row: Contribution, reach: float) -> Drawing:
    """One factor's bar, to stand beside its field."""
    chart = Drawing(_BAR_WIDTH, 24, "")
    _add_bar(chart, 0, 12, _BAR_WIDTH, row, reach)
    return chart


def assessment_chart(rows: Sequence[Contribution], width: int) -> Drawing:
    said = "; ".join(f"{r.label}, {r.value}: {r.text}" for r in rows)
    chart = Drawing(width, 0, f"Each factor's contribution. {said}.")
    bar, reach = min(_BAR_WIDTH, 0.42 * width), reach_of(row.size for row in rows)
    room = width - bar
    for row in rows:
        if width > 500:
            cells = [(0, wrap(row.label, 0.53 * room)), (0.55 * room, wrap(row.value, 0.45 * room))]
        else:
            cells = [(0, wrap(f"{row.label}: {row.value}", room))]
        height = d.LINE_HEIGHT * max(len(lines) for _, lines in cells) + 12
        middle = chart.height + height / 2
        for x, lines in cells:
            chart.add_lines(x, middle, lines)
        _add_bar(chart, room, middle, bar, row, reach)
        chart.height += height
        chart.add(Line(0, chart.height, width, chart.height, d.GRID))
    chart.height += 1
    return chart


def _add_bar(
    chart: Drawing, x: float, y: float, width: float, row: Contribution, reach: float
) -> None:
    # The side and the sign say what the colour says.
    half = (width - 48) / 2
    length = half * abs(row.size) / reach
    start = x + half - length * (row.size < 0)
    plain = row.colour == "none"
    chart.add(
        Box(start, y - 7, length, 14, _FILLS[row.colour]),
        Line(x + half, y - 11, x + half, y + 11, d.AXIS),
        Label(x + width - 1, y, row.text, "end", d.MUTED if plain else d.INK, bold=not plain),
    )

"""Estimates with intervals, one to a row: importance bars, and weights as a forest plot."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from panelwise.presentation.charts import drawing as d
from panelwise.presentation.charts.drawing import Box, Dot, Drawing, Label, Line, Scale, wrap
from panelwise.presentation.language import translator

_INTERVAL_WIDTH = 104


@dataclass(frozen=True)
class Estimate:
    label: str
    value: float
    low: float | None = None
    high: float | None = None

    @property
    def reach(self) -> tuple[float, float]:
        if self.low is None or self.high is None:
            return self.value, self.value
        return self.low, self.high


@dataclass(frozen=True)
class EstimateGroup:
    title: str
    note: str
    rows: Sequence[Estimate]


def importance_chart(rows: Sequence[Estimate], width: int) -> Drawing:
    percent = translator().percent
    said = "; ".join(f"{row.label} {percent(row.value)}" for row in rows)
    chart = Drawing(width, 0, f"Importance of each factor: {said}.")
    left = 0.4 * width
    highest = max(0.01, *(max(row.value, *row.reach) for row in rows))
    # A phone has no room for the ends of the intervals.
    beside = _INTERVAL_WIDTH if rows[0].low is not None and width > 4 * _INTERVAL_WIDTH else 0
    scale = Scale(0, highest * 1.02, left, width - 54 - beside)
    for row in rows:
        y = _add_row(chart, row.label, 0, left - 8, padding=10)
        chart.add(Box(left, y - 8, scale(row.value) - left, 16, d.ACCENT_LIGHT))
        if row.low is not None:
            low, high = map(scale, row.reach)
            chart.add(Line(low, y, high, y, d.ACCENT, 1.5))
            chart.add(*(Line(x, y - 3.5, x, y + 3.5, d.ACCENT, 1.5) for x in (low, high)))
        chart.add(Label(width - 1 - beside, y, percent(row.value, 1), "end", bold=True))
        if beside:
            ends = " to ".join(percent(end, 1) for end in row.reach)
            chart.add(Label(width - 1, y, ends, "end", d.MUTED, 12))
    _add_axis(chart, scale, percent, "Share of total importance")
    return chart


def weights_chart(
    groups: Sequence[EstimateGroup], limits: tuple[float, float], width: int
) -> Drawing:
    number = translator().number
    said = "; ".join(
        f"{group.title}, {row.label}: {number(row.value, 2)}"
        for group in groups
        for row in group.rows
    )
    chart = Drawing(width, 0, f"Weights in log-odds. {said}.")
    left = 0.42 * width
    margin = max(0.03 * (limits[1] - limits[0]), 0.05)
    scale = Scale(limits[0] - margin, limits[1] + margin, left, width - 50)
    for group in groups:
        title = wrap(group.title, 0.95 * width)
        chart.add(Box(0, chart.height, width, 8 + 18 * len(title), "#fff"))
        chart.height += 8
        for line in title:
            chart.add(Label(0, chart.height + 9, line, bold=True))
            chart.height += 18
        y = _add_row(chart, group.note, 10, left - 6, padding=2, fill=d.MUTED)
        chart.add(Dot(scale(0), y, 3, d.AXIS), Label(width - 1, y, "0", "end", d.MUTED))
        for row in group.rows:
            y = _add_row(chart, row.label, 10, left - 6, padding=2)
            low, high = map(scale, row.reach)
            chart.add(Line(low, y, high, y, d.ACCENT, 1.5), Dot(scale(row.value), y, 4, d.ACCENT))
            chart.add(Label(width - 1, y, number(row.value, 2), "end"))
    _add_axis(chart, scale, number, "Weight (log-odds)")
    return chart


def _add_row(
    chart: Drawing, label: str, start: float, end: float, padding: float, fill: str = d.INK
) -> float:
    """Lengthens the chart by one labelled row, and gives the height of its middle."""
    lines = wrap(label, end - start)
    height = d.LINE_HEIGHT * len(lines) + padding
    middle = chart.height + height / 2
    chart.add_lines(start, middle, lines, fill)
    chart.height += height
    return middle


def _add_axis(chart: Drawing, scale: Scale, text: Callable[[float], str], title: str) -> None:
    bottom = chart.height + 4
    for tick in scale.ticks(42):
        x = scale(tick)
        chart.shapes.insert(0, Line(x, 0, x, bottom, d.AXIS if tick == 0 else d.GRID))
        chart.add(Label(x, bottom + 11, text(tick), "middle", d.MUTED, 12))
    chart.add(Label((scale.start + scale.end) / 2, bottom + 30, title, "middle", d.MUTED, 12))
    chart.height = bottom + 40


def paired_chart(
    rows: Sequence[tuple[str, float, float]], names: tuple[str, str], language: str, width: int
) -> Drawing:
    """Two shares for each label, as a dark bar above a light one."""
    percent = translator(language).percent
    said = (f"{label}: {names[0]} {percent(a)}, {names[1]} {percent(b)}" for label, a, b in rows)
    chart = Drawing(width, 28, "; ".join(said))
    left, fills = 0.44 * width, (d.ACCENT, d.ACCENT_LIGHT)
    scale = Scale(0, max(0.01, *(max(shares) for _, *shares in rows)), 0, width - left - 40)
    for x, name, fill in zip((left, left + 70), names, fills, strict=True):
        chart.add(Box(x, 4, 12, 12, fill), Label(x + 17, 10, name))
    for label, *shares in rows:
        y = _add_row(chart, label, 0, left - 8, padding=22)
        for middle, share, fill in zip((y - 7, y + 7), shares, fills, strict=True):
            chart.add(
                Box(left, middle - 6, scale(share), 12, fill),
                Label(left + scale(share) + 5, middle, percent(share), fill=d.MUTED, size=12),
            )
    return chart


def shares_by_row_chart(
    title: str, rows: Sequence[Estimate], highest: float, width: int
) -> Drawing:
    """A few shares with intervals, on a scale that several such charts have in common."""
    percent = translator().percent
    said = "; ".join(f"{row.label} {percent(row.value)}" for row in rows)
    chart, left = Drawing(width, 0, f"{title}: {said}."), 0.36 * width
    scale = Scale(0, highest * 1.02, left, width - 48)
    for row in rows:
        y = _add_row(chart, row.label, 0, left - 8, padding=6)
        low, high = map(scale, row.reach)
        chart.add(Line(low, y, high, y, d.ACCENT, 1.5), Dot(scale(row.value), y, 4, d.ACCENT))
        chart.add(Label(width - 1, y, percent(row.value, 1), "end"))
    _add_axis(chart, scale, percent, "")
    chart.height -= 16
    return chart

"""Predicted against observed shares: by scenario, or in bins as a calibration plot."""

from collections.abc import Sequence
from itertools import pairwise

from panelwise.presentation.charts import drawing as d
from panelwise.presentation.charts.drawing import Dot, Drawing, Label, Line, Scale
from panelwise.presentation.language import translator


def shares_chart(
    points: Sequence[tuple[float, float, int]], width: int, *, joined: bool = False
) -> Drawing:
    """Points are (predicted, observed, count); a dot's area follows its count."""
    percent = translator().percent
    side = min(width, 380)
    gap = max(abs(predicted - observed) for predicted, observed, _ in points)
    chart = Drawing(
        side,
        side - 8,
        f"Observed against predicted shares, at {len(points)} points. "
        f"The largest gap is {100 * gap:.0f} percentage points.",
    )
    x, y = Scale(0, 1, 58, side - 20), Scale(0, 1, side - 56, 10)
    for tick in (0, 0.25, 0.5, 0.75, 1):
        chart.add(
            Line(x(tick), y(0), x(tick), y(1), d.GRID),
            Line(x(0), y(tick), x(1), y(tick), d.GRID),
            Label(x(tick), y(0) + 16, percent(tick), "middle", d.MUTED, 12),
            Label(x(0) - 9, y(tick), percent(tick), "end", d.MUTED, 12),
        )
    chart.add(
        Line(x(0), y(0), x(1), y(1), d.AXIS),
        Label(x(0.5), y(0) + 36, "Predicted", "middle", d.MUTED, 12),
        Label(11, y(0.5), "Observed", "middle", d.MUTED, 12, upright=True),
    )
    if joined:
        path = [(x(predicted), y(observed)) for predicted, observed, _ in sorted(points)]
        chart.add(*(Line(*a, *b, d.ACCENT, 1.5) for a, b in pairwise(path)))
    most = max(count for _, _, count in points)
    for predicted, observed, count in points:
        radius = max(2.5, 5.5 * (count / most) ** 0.5)
        chart.add(Dot(x(predicted), y(observed), radius, d.ACCENT, 1 if joined else 0.6))
    return chart

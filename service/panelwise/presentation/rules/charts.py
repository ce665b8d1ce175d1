"""Charts about rules: natural frequencies, the frontier and the comparison."""

import math
from itertools import pairwise

from panelwise.presentation.charts import drawing as d
from panelwise.presentation.charts.drawing import Box, Dot, Drawing, Label, Line, Scale
from panelwise.presentation.language import Translator, translator
from panelwise.presentation.rules.words import method_name
from panelwise_analysis.rules.comparison import MethodComparison
from panelwise_analysis.rules.frequencies import Frequencies
from panelwise_analysis.rules.rule import Rule

_SECOND_LIGHT = "#f0c998"
_ICONS = 1000


def _icon(drawing: Drawing, x: float, y: float, radius: float, kind: int) -> None:
    """True positive, false negative, false positive, true negative. A mistake is a ring."""
    drawing.add(Dot(x, y, radius, (d.SECOND, d.SECOND, d.ACCENT, d.PALE)[kind]))
    if kind in (1, 2):
        drawing.add(Dot(x, y, radius * 0.55, d.WHITE if kind == 1 else d.ACCENT_LIGHT))


def _cells(f: Frequencies, speech: Translator) -> list[tuple[str, int]]:
    _ = speech.gettext
    return [
        (_("found"), f.true_positives),
        (_("missed"), f.false_negatives),
        (_("false alarms"), f.false_positives),
        (_("rightly cleared"), f.true_negatives),
    ]


def icon_array(f: Frequencies, speech: Translator) -> Drawing:
    """A thousand icons, with those that the rule calls positive together at the start."""
    cells, per_icon = _cells(f, speech), f.population // _ICONS
    counts = [round(count / per_icon) for _, count in cells]
    counts[counts.index(max(counts))] += _ICONS - sum(counts)
    said = ", ".join(f"{speech.count(count)} {name}" for name, count in cells)
    form = speech.gettext("Of {count} cases: {counts}.")
    drawing = Drawing(400, 304, form.format(count=speech.count(f.population), counts=said))
    for i, kind in enumerate(k for k in (0, 2, 1, 3) for _ in range(counts[k])):
        _icon(drawing, 5 + 10 * (i % 40), 5 + 10 * (i // 40), 4.2, kind)
    for place, kind in enumerate((0, 2, 1, 3)):
        x, y = 7 + 200 * (place % 2), 272 + 22 * (place // 2)
        _icon(drawing, x, y, 6, kind)
        drawing.add(Label(x + 13, y, f"{speech.count(cells[kind][1])} {cells[kind][0]}"))
    return drawing


def double_tree(f: Frequencies, speech: Translator) -> Drawing:
    """From the top the cases part by what is true; from the bottom, by what the rule says."""
    _, everyone, soft = speech.gettext, speech.count(f.population), "#e6f1f5"
    four = zip(_cells(f, speech), (_SECOND_LIGHT, _SECOND_LIGHT, d.GRID, d.GRID), strict=True)
    rows: list[list[tuple[float, str, str, str]]] = [
        [(200, everyone, _("cases"), d.GRID)],
        [
            (
                100,
                speech.count(f.true_positives + f.false_negatives),
                _("are positive"),
                _SECOND_LIGHT,
            ),
            (300, speech.count(f.false_positives + f.true_negatives), _("are negative"), d.GRID),
        ],
        [(48 + 101.3 * i, speech.count(n), name, fill) for i, ((name, n), fill) in enumerate(four)],
        [
            (100, speech.count(f.said_positive), _("called positive"), soft),
            (300, speech.count(f.said_negative), _("called negative"), soft),
        ],
        [(200, everyone, _("cases"), d.GRID)],
    ]
    links = [
        [(0, 0), (0, 1)],
        [(0, 0), (0, 1), (1, 2), (1, 3)],
        [(0, 0), (2, 0), (1, 1), (3, 1)],
        [(0, 0), (1, 0)],
    ]
    said = "; ".join(f"{count} {name}" for row in rows[:4] for x, count, name, fill in row)
    described = _("Double tree: {counts}.").format(counts=said)
    drawing, step, height = Drawing(400, 328, described), 72, 40
    for r, ((above, under), pairs) in enumerate(zip(pairwise(rows), links, strict=True)):
        for a, b in pairs:
            drawing.add(Line(above[a][0], step * r + height, under[b][0], step * (r + 1), d.AXIS))
    for r, row in enumerate(rows):
        for x, count, name, fill in row:
            drawing.add(Box(x - 48, step * r, 96, height, fill))
            drawing.add(Label(x, step * r + 13, count, "middle", size=14, bold=True))
            drawing.add(Label(x, step * r + 29, name, "middle", size=11.5))
    return drawing


def frontier_chart(rule: Rule) -> Drawing:
    """Held-out sensitivity against specificity. The numbers are those of the table beside it."""
    _ = translator(rule.language).gettext
    drawing = Drawing(330, 300, _("The sensitivity and specificity of each tree, as in the table."))
    x, y = Scale(0, 1, 60, 314), Scale(0, 1, 254, 14)
    for tick in (0, 0.25, 0.5, 0.75, 1):
        drawing.add(
            Line(x(tick), y(0), x(tick), y(1), d.GRID), Line(x(0), y(tick), x(1), y(tick), d.GRID)
        )
        drawing.add(Label(x(tick), 268, f"{tick:.0%}", "middle", d.MUTED, 11.5))
        drawing.add(Label(54, y(tick), f"{tick:.0%}", "end", d.MUTED, 11.5))
    drawing.add(Label(184, 290, _("Specificity"), "middle", d.MUTED))
    drawing.add(Label(11, 130, _("Sensitivity"), "middle", d.MUTED, upright=True))
    for number, tree in enumerate(rule.frontier, 1):
        if (up := tree.held_out.sensitivity) and (across := tree.held_out.specificity):
            at = x(across.estimate), y(up.estimate)
            fill = d.SECOND if tree.body == rule.body else d.ACCENT
            drawing.add(Dot(*at, 10, d.WHITE), Dot(*at, 9, fill))
            drawing.add(Label(*at, str(number), "middle", d.WHITE, 11.5, bold=True))
    return drawing


def comparison_chart(comparison: MethodComparison, width: float = 640) -> Drawing:
    """A panel for each share: a dot for each method's mean, and a line of two standard errors."""
    results, percent = comparison.results, translator().percent
    low = math.floor(20 * min(r.balanced_accuracy - 2 * r.se for r in results) - 0.01) / 20
    high = min(math.ceil(20 * max(r.balanced_accuracy + 2 * r.se for r in results) + 0.01) / 20, 1)
    x, y = Scale(low, high, 150, width - 58), 8.0
    drawing = Drawing(width, 0, "Balanced accuracy of each method, as in the table.")
    for share in sorted({result.share for result in results}):
        own = [result for result in results if result.share == share]
        heading = f"Trained on {100 * share:g}% ({own[0].training_cases:,} cases)"
        drawing.add(Label(0, y, heading, bold=True))
        bottom = y + 20 * len(own) + 14
        for tick in x.ticks():
            drawing.add(Line(x(tick), y + 12, x(tick), bottom, d.GRID))
            drawing.add(Label(x(tick), bottom + 10, f"{100 * tick:.3g}%", "middle", d.MUTED, 11.5))
        for r, result in enumerate(own):
            at, mean = y + 23 + 20 * r, result.balanced_accuracy
            fill = d.AXIS if result.cues_used is None else d.ACCENT
            drawing.add(Label(0, at, method_name(result.method)))
            drawing.add(Line(x(mean - 2 * result.se), at, x(mean + 2 * result.se), at, fill, 2))
            drawing.add(Dot(x(mean), at, 4.5, fill), Label(width, at, percent(mean, 1), "end"))
        y = bottom + 44
    drawing.height = y - 24
    return drawing


def about_comparison(comparison: MethodComparison) -> str:
    return (
        f"Mean balanced accuracy on the cases not trained on, over {comparison.options.splits} "
        f"splits of {comparison.cases:,} cases. Lines are two standard errors, from the luck of "
        "the splits alone: another table would differ by more."
    )

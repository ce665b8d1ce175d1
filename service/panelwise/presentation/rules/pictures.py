"""A rule as a picture that stands alone."""

from collections.abc import Sequence
from dataclasses import replace

from panelwise.presentation.charts import drawing as d
from panelwise.presentation.charts.drawing import Box, Drawing, Label, Line
from panelwise.presentation.rules.stamps import stamp_line
from panelwise.presentation.rules.totals import chance_heading, total_rows
from panelwise.presentation.rules.tree_picture import lines_of, tree_picture
from panelwise.presentation.rules.words import (
    Wording,
    about_exits,
    asked,
    cautions,
    protocol_first,
    scope,
    terms_of_use,
    words,
)
from panelwise_analysis.rules.rule import Rule, Score


def _score_picture(rule: Rule, score: Score, width: float) -> Drawing:
    wording = Wording.of(rule)
    drawing, y = Drawing(width, 0, " ".join(words(rule))), 10.0
    for item in score.items:
        for text in lines_of(wording.cues[item.cue].name, width, bold=True):
            drawing.add(Label(0, y, text, bold=True))
            y += d.LINE_HEIGHT + 2
        for band, points in [*wording.bands(item), (wording.gettext("unknown"), item.if_unknown)]:
            drawing.add(Label(width, y, wording.points(points), "end", bold=True))
            for text in lines_of(band, width - 60):
                drawing.add(Label(12, y, text))
                y += d.LINE_HEIGHT + 2
        drawing.add(Line(0, y - 4, width, y - 4, d.GRID))
        y += 12
    drawing.add(Label(0, y, wording.gettext("Total"), bold=True))
    drawing.add(Label(60, y, chance_heading(rule), bold=True))
    for row in total_rows(rule):
        y += 20
        fill = d.ACCENT if row.decision == rule.classes[1] else d.ACCENT_LIGHT
        drawing.add(Label(36, y, row.total, "end"), Box(60, y - 5, 160, 10, d.PALE))
        drawing.add(Box(60, y - 5, 160 * row.bar, 10, fill), Label(272, y, row.probability, "end"))
        for n, text in enumerate(lines_of(wording.decision(row.decision), width - 292)):
            y += d.LINE_HEIGHT * bool(n)
            drawing.add(Label(292, y, text))
    drawing.height = y + 10
    return drawing


def picture(rule: Rule) -> Drawing:
    """The rule with its title and cautions, to stand alone."""
    width, body = 540, rule.body
    inner = _score_picture(rule, body, width) if isinstance(body, Score) else tree_picture(rule)
    below = [*terms_of_use(rule), about_exits(rule), scope(rule), *cautions(rule)]
    below.append(stamp_line(rule, None))
    above = [asked(rule), *protocol_first(rule)]
    return framed(inner, rule.title, list(filter(None, below)), list(filter(None, above)))


def framed(inner: Drawing, title: str, below: list[str], above: Sequence[str] = ()) -> Drawing:
    margin = 20
    heading = lines_of(title, inner.width * 0.8, bold=True) if title else []
    notes = [line for text in below for line in lines_of(text, inner.width * 1.1)]
    first = [line for text in above for line in lines_of(text, inner.width)]
    under_heading = margin + 22 * len(heading) + 8 * bool(heading)
    top = under_heading + d.LINE_HEIGHT * len(first) + 12 * bool(first)
    bottom = top + inner.height + 22
    whole = Drawing(
        inner.width + 2 * margin, bottom + d.LINE_HEIGHT * len(notes) + 6, inner.description
    )
    whole.add(Box(0, 0, whole.width, whole.height, d.WHITE))
    whole.add(
        *(Label(margin, margin + 8 + 22 * i, t, size=16, bold=True) for i, t in enumerate(heading))
    )
    whole.add(
        *(Label(margin, under_heading + 8 + d.LINE_HEIGHT * i, t) for i, t in enumerate(first))
    )
    for s in inner.shapes:
        if isinstance(s, Line):
            whole.add(replace(s, x1=s.x1 + margin, x2=s.x2 + margin, y1=s.y1 + top, y2=s.y2 + top))
        else:
            whole.add(replace(s, x=s.x + margin, y=s.y + top))
    for i, text in enumerate(notes):
        whole.add(Label(margin, bottom + d.LINE_HEIGHT * i, text, fill=d.MUTED, size=11.5))
    return whole

"""A rule as a picture."""

import re
import textwrap
from dataclasses import dataclass, replace

from panelwise.charts.drawing import (
    ACCENT,
    ACCENT_LIGHT,
    AXIS,
    GRID,
    INK,
    LINE_HEIGHT,
    MUTED,
    PALE,
    Box,
    Drawing,
    Label,
    Line,
    wrap,
)
from panelwise.rules.words import Wording, cautions, scope, words
from panelwise_analysis.rules.rule import Exit, Question, Rule, Score
from panelwise_design.cells import YES_NO_WORDS

_WHITE = "#ffffff"
_TINTS = ("#e3e9ec", "#cfe4ec", "#f6e3c8", "#dfdaf0", "#d9ebd9", "#f3d9df")
_PAD, _GAP, _ARM = 9, 28, 36
_SURE = 0.025


def lines_of(text: str, width: float) -> list[str]:
    """As `wrap`, but nothing is cut off: half a condition would be another rule."""
    joined = re.sub("([<≥]) ", "\\1\N{NO-BREAK SPACE}", text)
    return textwrap.wrap(joined, max(int(width / 7.0), 6)) or [""]


class _Ladder:
    """Questions run down the left, and each exit stands beside the question that leads to it."""

    def __init__(self, rule: Rule, width: float):
        self.rule, self.wording = rule, Wording(rule.cues, rule.language)
        self.drawing = Drawing(width, 0, " ".join(words(rule)))
        self.exit_width = min(max(0.34 * width, 112), 180)
        self.exit_x = width - self.exit_width
        self.answers = self.wording.gettext("no"), self.wording.gettext("yes")

    def node(self, node: Question | Exit, x: float, y: float) -> float:
        """Draws a node and all under it, and gives the bottom."""
        if isinstance(node, Exit):
            return y + self._exit(node, x, y, min(self.exit_width, self.exit_x - _ARM - x))
        width, add = self.exit_x - _ARM - x, self.drawing.add
        # "Fever is no?" with the answer no is a riddle, so such a question is turned round.
        turned = [tuple(map(_meaning, c.levels)) for c in node.conditions] == [(False,)]
        turned = turned and len(self.wording.cues[node.conditions[0].cue].levels) == 2
        lines = lines_of(self.wording.question(node, not turned) + "?", width - 2 * _PAD)
        small = []
        if self.rule.method == "tree" and node.gain is not None:
            gain = self.wording.speech.number(node.gain, 3)
            small = [self.wording.gettext("gain {bits} bits").format(bits=gain)]
        answer = isinstance(node.yes, Exit) or isinstance(node.no, Question)
        first, rest = (node.yes, node.no) if answer else (node.no, node.yes)
        height = _height(lines, small)
        if isinstance(first, Exit):
            height = max(height, _height(*self._exit_text(first, self.exit_width)))
        add(Box(x, y, width, height, AXIS), Box(x + 1, y + 1, width - 2, height - 2, _WHITE))
        self._text(x, y, height, lines, small, INK)
        if isinstance(first, Exit):
            middle, bottom = y + height / 2, y + height
            add(Line(x + width, middle, self.exit_x, middle, AXIS))
            add(
                Label(
                    x + width + _ARM / 2,
                    middle - 9,
                    self.answers[answer != turned],
                    "middle",
                    MUTED,
                    12,
                )
            )
            self._exit(first, self.exit_x, y, self.exit_width, height)
        else:
            # Deep down, narrower steps leave room for the words.
            indent = 24 if width > 130 else 14
            self._down(x + indent + 10, y + height, y + height + _GAP, not turned)
            bottom = self.node(first, x + indent, y + height + _GAP)
        self._down(x + 10, y + height, bottom + _GAP, answer == turned)
        return self.node(rest, x, bottom + _GAP)

    def _down(self, x: float, top: float, bottom: float, answer: bool) -> None:
        label = Label(x + 7, bottom - _GAP / 2, self.answers[answer], fill=MUTED, size=12)
        self.drawing.add(Line(x, top, x, bottom, AXIS), label)

    def _exit_text(self, end: Exit, width: float) -> tuple[list[str], list[str]]:
        speech, cases = self.wording.speech, sum(end.counts)
        right = end.counts[self.rule.classes.index(end.decision)]
        if not cases:
            support = speech.gettext("no cases")
        elif end.probability is not None and not _rates_one_option(self.rule):
            share = end.probability if end.decision == self.rule.classes[1] else 1 - end.probability
            support = speech.gettext("on average {share} of experts").format(
                share=speech.percent(share)
            )
        else:
            support = speech.gettext("{right} of {cases} right").format(right=right, cases=cases)
        decision = end.decision
        if self.rule.outcome and (decision.isdigit() or _meaning(decision) is not None):
            decision = f"{self.rule.outcome}: {decision}"
        return lines_of(decision, width - 2 * _PAD), lines_of(support, 1.2 * (width - 2 * _PAD))

    def _exit(self, end: Exit, x: float, y: float, width: float, height: float = 0) -> float:
        lines, small = self._exit_text(end, width)
        c, height = self.rule.classes.index(end.decision), height or _height(lines, small)
        positive = len(self.rule.classes) == 2 and c == 1
        self.drawing.add(Box(x, y, width, height, ACCENT if positive else _TINTS[c % len(_TINTS)]))
        self._text(x, y, height, lines, small, _WHITE if positive else INK, bold=True)
        return height

    def _text(
        self,
        x: float,
        y: float,
        height: float,
        lines: list[str],
        small: list[str],
        ink: str,
        bold: bool = False,
    ) -> None:
        top = y + (height - LINE_HEIGHT * (len(lines) + len(small) - 1)) / 2
        for i, text in enumerate([*lines, *small]):
            main = i < len(lines)
            fill = ink if main or ink == _WHITE else MUTED
            at = x + _PAD, top + LINE_HEIGHT * i
            self.drawing.add(
                Label(*at, text, fill=fill, size=13 if main else 11.5, bold=bold and main)
            )


def _meaning(level: str) -> bool | None:
    return (YES_NO_WORDS | {"0": False, "1": True}).get(level.casefold())


def _rates_one_option(rule: Rule) -> bool:
    return any(note.code == "one_option" for note in rule.notes)


def _height(lines: list[str], small: list[str]) -> float:
    return LINE_HEIGHT * (len(lines) + len(small)) + 2 * _PAD - 2


def tree_picture(rule: Rule, width: float = 540) -> Drawing:
    assert not isinstance(rule.body, Score)
    ladder = _Ladder(rule, width)
    ladder.drawing.height = ladder.node(rule.body, 0, 0)
    return ladder.drawing


@dataclass(frozen=True)
class TotalRow:
    total: str
    probability: str
    bar: float
    decision: str
    exits: range


def total_rows(rule: Rule) -> list[TotalRow]:
    """From total to probability. The totals at either end that are all but sure share a row."""
    score, speech = rule.body, Wording(rule.cues, rule.language).speech
    assert isinstance(score, Score)
    chance, cut = [end.probability or 0.0 for end in score.exits], score.threshold - score.totals[0]
    low = max(min(sum(p < _SURE for p in chance), cut), 1)
    high = max(min(max(sum(p <= 1 - _SURE for p in chance), cut), len(chance) - 1), low)
    groups = [range(low), *(range(e, e + 1) for e in range(low, high)), range(high, len(chance))]
    rows = []
    for group in filter(None, groups):
        sign, e = ("≥ ", group[0]) if group.start else ("≤ ", group[-1])
        sign *= len(group) > 1
        percent = speech.percent(chance[e])
        shown = percent if percent[0] in "<>" else sign + percent
        total = sign + speech.number(score.totals[e])
        rows.append(TotalRow(total, shown, chance[e], score.exits[e].decision, group))
    return rows


def _score_picture(rule: Rule, score: Score, width: float) -> Drawing:
    wording = Wording(rule.cues, rule.language)
    drawing, y = Drawing(width, 0, " ".join(words(rule))), 10.0
    for item in score.items:
        for text in lines_of(wording.cues[item.cue].name, width):
            drawing.add(Label(0, y, text, bold=True))
            y += LINE_HEIGHT + 2
        for band, points in [*wording.bands(item), (wording.gettext("unknown"), item.if_unknown)]:
            drawing.add(Label(width, y, wording.points(points), "end", bold=True))
            for text in lines_of(band, width - 60):
                drawing.add(Label(12, y, text))
                y += LINE_HEIGHT + 2
        drawing.add(Line(0, y - 4, width, y - 4, GRID))
        y += 12
    drawing.add(Label(0, y, wording.gettext("Total"), bold=True))
    drawing.add(Label(60, y, chance_heading(rule), bold=True))
    for row in total_rows(rule):
        y += 20
        fill = ACCENT if row.decision == rule.classes[1] else ACCENT_LIGHT
        drawing.add(Label(36, y, row.total, "end"), Box(60, y - 5, 160, 10, PALE))
        drawing.add(Box(60, y - 5, 160 * row.bar, 10, fill), Label(272, y, row.probability, "end"))
        drawing.add(Label(292, y, wrap(row.decision, width - 292)[0]))
    drawing.height = y + 10
    return drawing


def chance_heading(rule: Rule) -> str:
    _ = Wording(rule.cues, rule.language).gettext
    if _rates_one_option(rule):
        return _("Chance of being picked")
    form = _("Experts for {positive}") if rule.source == "model" else _("Chance of {positive}")
    return form.format(positive=f"‘{rule.classes[-1]}’")


def picture(rule: Rule) -> Drawing:
    """The rule with its title and cautions, to stand alone."""
    width, body = 540, rule.body
    inner = _score_picture(rule, body, width) if isinstance(body, Score) else tree_picture(rule)
    # The words of a tree end with what happens to unknowns, which the picture must say too.
    below = [*words(rule)[-1:] * isinstance(body, Question), scope(rule), *cautions(rule)]
    return framed(inner, rule.title, below)


def framed(inner: Drawing, title: str, below: list[str]) -> Drawing:
    margin = 20
    heading = lines_of(title, inner.width * 0.8) if title else []
    notes = [line for text in below for line in lines_of(text, inner.width * 1.1)]
    top = margin + 22 * len(heading) + 8 * bool(heading)
    bottom = top + inner.height + 22
    whole = Drawing(
        inner.width + 2 * margin, bottom + LINE_HEIGHT * len(notes) + 6, inner.description
    )
    whole.add(Box(0, 0, whole.width, whole.height, _WHITE))
    whole.add(
        *(Label(margin, margin + 8 + 22 * i, t, size=16, bold=True) for i, t in enumerate(heading))
    )
    for s in inner.shapes:
        if isinstance(s, Line):
            whole.add(replace(s, x1=s.x1 + margin, x2=s.x2 + margin, y1=s.y1 + top, y2=s.y2 + top))
        else:
            whole.add(replace(s, x=s.x + margin, y=s.y + top))
    for i, text in enumerate(notes):
        whole.add(Label(margin, bottom + LINE_HEIGHT * i, text, fill=MUTED, size=11.5))
    return whole

"""A tree as a picture."""

import re
from collections.abc import Iterator

from panelwise.presentation.charts import drawing as d
from panelwise.presentation.charts.drawing import Box, Drawing, Label, Line
from panelwise.presentation.rules.totals import rates_one_option
from panelwise.presentation.rules.words import Wording, meaning, words
from panelwise_analysis.rules.rule import Exit, Question, Rule, Score

_TINTS = ("#e3e9ec", "#cfe4ec", "#f6e3c8", "#dfdaf0", "#d9ebd9", "#f3d9df")
_PAD, _GAP, _ARM = 9, 28, 36
_TALLEST_ON_CARD = 1.9
"""Times its width of 95 mm, which leaves room on A4 for the title and the figures."""


_WIDTHS = {
    **dict.fromkeys(" \N{NO-BREAK SPACE}Iijl.,:;'()-/", 4.5),
    **dict.fromkeys("frt", 5.2),
    **dict.fromkeys("MWmw%@=<>≥+", 12.0),
}
"""In pixels, in the widest of the usual fonts. Other capitals take 9.5, and all else 8."""


def _length(text: str, bold: bool) -> float:
    plain = sum(_WIDTHS.get(c, 9.5 if c.isupper() else 8.0) for c in text.rstrip())
    return plain * (1.12 if bold else 1)


def lines_of(text: str, width: float, *, bold: bool = False) -> list[str]:
    """As `wrap`, but nothing is cut off: half a condition would be another rule."""

    def fits(line: str) -> bool:
        return len(line) == 1 or _length(line, bold) <= width

    lines = [""]
    # A line may end after a space or an underscore, but not between a sign and its number.
    for word in re.findall(r"[^ _]+[ _]*|[ _]+", re.sub("([<≥]) ", "\\1\N{NO-BREAK SPACE}", text)):
        if fits(lines[-1] + word):
            lines[-1] += word
            continue
        while not fits(word):
            cut = next(n for n in range(1, len(word)) if not fits(word[: n + 1] + "-"))
            # In a column's name in capitals, a hyphen would look like a part of it.
            lines.append(word[:cut] + "-" * (word[cut - 1].islower() and word[cut].islower()))
            word = word[cut:]
        lines.append(word)
    return [line.strip() for line in lines if line] or [""]


class _Ladder:
    """Questions run down the left, and each exit stands beside the question that leads to it."""

    def __init__(self, rule: Rule, width: float):
        self.rule, self.wording = rule, Wording.of(rule)
        self.drawing = Drawing(width, 0, " ".join(words(rule)))
        decisions = " ".join(map(self.wording.decision, rule.classes))
        whole_words = 2 * _PAD + 1 + max(_length(word, bold=True) for word in decisions.split())
        self.exit_width = min(max(0.34 * width, 112, min(whole_words, 0.45 * width)), 180)
        self.exit_x = width - self.exit_width
        self.answers = self.wording.gettext("no"), self.wording.gettext("yes")

    def node(self, node: Question | Exit, x: float, y: float) -> float:
        """Draws a node and all under it, and gives the bottom."""
        if isinstance(node, Exit):
            return y + self._exit(node, x, y, min(self.exit_width, self.exit_x - _ARM - x))
        width, add = self.exit_x - _ARM - x, self.drawing.add
        # "Fever is no?" with the answer no is a riddle, so such a question is turned round.
        turned = [tuple(map(meaning, c.levels)) for c in node.conditions] == [(False,)]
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
        add(Box(x, y, width, height, d.AXIS), Box(x + 1, y + 1, width - 2, height - 2, d.WHITE))
        add(*_text(x, y + height / 2, lines, small, d.INK))
        if isinstance(first, Exit):
            middle, bottom = y + height / 2, y + height
            add(Line(x + width, middle, self.exit_x, middle, d.AXIS))
            said = self.answers[answer != turned]
            add(Label(x + width + _ARM / 2, middle - 9, said, "middle", d.MUTED, 12))
            self._exit(first, self.exit_x, y, self.exit_width, height)
        else:
            # Deep down, narrower steps leave room for the words.
            indent = 24 if width > 130 else 14
            self._down(x + indent + 10, y + height, y + height + _GAP, not turned)
            bottom = self.node(first, x + indent, y + height + _GAP)
        self._down(x + 10, y + height, bottom + _GAP, answer == turned)
        return self.node(rest, x, bottom + _GAP)

    def _down(self, x: float, top: float, bottom: float, answer: bool) -> None:
        label = Label(x + 7, bottom - _GAP / 2, self.answers[answer], fill=d.MUTED, size=12)
        self.drawing.add(Line(x, top, x, bottom, d.AXIS), label)

    def _exit_text(self, end: Exit, width: float) -> tuple[list[str], list[str]]:
        speech, _, cases = self.wording.speech, self.wording.gettext, sum(end.counts)
        right = end.counts[self.rule.classes.index(end.decision)]
        if not cases:
            support = _("no cases")
        elif end.probability is not None and not rates_one_option(self.rule):
            share = end.probability if end.decision == self.rule.classes[1] else 1 - end.probability
            support = _("on average {share} of experts").format(share=speech.percent(share))
        else:
            support = _("{right} of {cases} right").format(right=right, cases=cases)
        decision, room = self.wording.decision(end.decision), width - 2 * _PAD
        return lines_of(decision, room, bold=True), lines_of(support, 1.13 * room)

    def _exit(self, end: Exit, x: float, y: float, width: float, height: float = 0) -> float:
        lines, small = self._exit_text(end, width)
        c, height = self.rule.classes.index(end.decision), height or _height(lines, small)
        positive = len(self.rule.classes) == 2 and c == 1
        self.drawing.add(
            Box(x, y, width, height, d.ACCENT if positive else _TINTS[c % len(_TINTS)])
        )
        ink = d.WHITE if positive else d.INK
        self.drawing.add(*_text(x, y + height / 2, lines, small, ink, bold=True))
        return height


def _text(
    x: float, middle: float, lines: list[str], small: list[str], ink: str, bold: bool = False
) -> Iterator[Label]:
    """A box's lines, with the small ones under them."""
    top = middle - d.LINE_HEIGHT * (len(lines) + len(small) - 1) / 2
    for i, text in enumerate(lines):
        yield Label(x + _PAD, top + d.LINE_HEIGHT * i, text, fill=ink, bold=bold)
    fill = ink if ink == d.WHITE else d.MUTED
    for i, text in enumerate(small, len(lines)):
        yield Label(x + _PAD, top + d.LINE_HEIGHT * i, text, fill=fill, size=11.5)


def _height(lines: list[str], small: list[str]) -> float:
    return d.LINE_HEIGHT * (len(lines) + len(small)) + 2 * _PAD - 2


def tree_picture(rule: Rule, width: float = 540) -> Drawing:
    assert not isinstance(rule.body, Score)
    ladder = _Ladder(rule, width)
    ladder.drawing.height = ladder.node(rule.body, 0, 0)
    return ladder.drawing


def card_picture(rule: Rule) -> Drawing:
    """A wider picture shrinks to the card, so a long tree gets smaller type and stays on a page."""
    for width in (340, 440, 540):
        if (drawing := tree_picture(rule, width)).height <= _TALLEST_ON_CARD * width:
            break
    return drawing

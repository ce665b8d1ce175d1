"""A score's table from total to probability."""

from dataclasses import dataclass

from panelwise.presentation.rules.words import Wording
from panelwise_analysis.rules.rule import Rule, Score

_SURE = 0.025


@dataclass(frozen=True)
class TotalRow:
    total: str
    probability: str
    bar: float
    decision: str
    exits: range


def total_rows(rule: Rule) -> list[TotalRow]:
    """From total to probability. The totals at either end that are all but sure share a row."""
    score, speech = rule.body, Wording.of(rule).speech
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


def chance_heading(rule: Rule) -> str:
    wording = Wording.of(rule)
    _ = wording.gettext
    if rates_one_option(rule):
        return _("Chance of being picked")
    form = _("Experts for {positive}") if rule.source == "model" else _("Chance of {positive}")
    return form.format(positive=f"‘{wording.decision(rule.classes[-1])}’")


def rates_one_option(rule: Rule) -> bool:
    return any(note.code == "one_option" for note in rule.notes)

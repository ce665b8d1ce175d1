"""A number between two limits. An answer stands for the stretch that would be rounded to it."""

import numpy as np

from panelwise_analysis.data.answers import Answers
from panelwise_analysis.models.families.cumulative import FAR, CumulativeFamily
from panelwise_analysis.models.families.cuts import Cuts
from panelwise_analysis.numerics.logistic import logit
from panelwise_design.arrays import Floats, Ints
from panelwise_design.kinds import Number

_USUAL_STEEPNESS = 2.5
_FINEST, _COARSEST = 0.005, 0.25
"""Of an expert's rounding, as parts of the range."""
_DIGITS = 2
"""Simulated experts answer to within a hundredth of the range, or finer."""


class NumberFamily(CumulativeFamily):
    kind: Number

    def __init__(self, kind: Number):
        super().__init__(kind)
        self.cuts = Cuts(kind.level, np.array([[0.0], [_USUAL_STEEPNESS]]))
        self.at_random = np.diff([kind.low, *kind.edges, kind.high]) / (kind.high - kind.low)

    def rows_of(self, contrasts: Floats, answers: Answers) -> Floats:
        ends = self._stretches(answers)
        at_limit = ends == (self.kind.low, self.kind.high)
        rows = contrasts[:, :2].copy()
        rows[..., 1] = -np.where(at_limit, (-FAR, FAR), self.kind.position(ends))
        rows[:, 0] *= -1
        return rows

    def chances_at_random(self, answers: Answers) -> Floats:
        return np.diff(self._stretches(answers))[:, 0] / (self.kind.high - self.kind.low)

    def numbers(self, x: Floats, weights: Floats, chance: Floats) -> Floats:
        log_odds = weights[:, 0] + np.vecdot(x[:, 1, 2:], weights[:, 2:]) + logit(chance)
        low, high = self.kind.low, self.kind.high
        decimals = _DIGITS - int(np.floor(np.log10(high - low)))
        return self.kind.number_at(log_odds / weights[:, 1]).round(decimals).clip(low, high)

    def random_by_default(self, terms: int) -> Ints:
        return np.arange(len(self.kind.constants))

    def _stretches(self, answers: Answers) -> Floats:
        """(N, 2) an expert is taken to round to the largest round step that fits all answers."""
        low, high, number = self.kind.low, self.kind.high, answers.number
        if number is None:
            ends = np.array([low, *self.kind.edges, high])
            return np.asarray(ends[answers.choice[:, None] + (0, 1)])
        span = high - low
        steps = np.outer(10.0 ** (np.floor(np.log10(span)) - np.arange(4)), (1, 2, 5)).ravel()
        grain = np.full(answers.experts, _FINEST * span)
        for step in np.sort(steps[(steps > _FINEST * span) & (steps <= _COARSEST * span)]):
            off = (np.abs(number / step - np.round(number / step)) > 1e-6) & (number > low)
            grain[np.bincount(answers.expert, off & (number < high), len(grain)) == 0] = step
        half = grain[answers.expert, None] / 2
        return np.asarray(np.clip(number[:, None] + half * (-1, 1), low, high))

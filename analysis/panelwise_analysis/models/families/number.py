"""A number between two limits. An answer stands for the stretch that would be rounded to it."""

import math
from collections.abc import Callable

import numpy as np

from panelwise_analysis.data.answers import Answers
from panelwise_analysis.models.families.cumulative import FAR, CumulativeFamily, at_least
from panelwise_analysis.models.families.cuts import Cuts
from panelwise_analysis.models.families.reading import Details, Estimates, Numbers, Reading
from panelwise_analysis.numerics.logistic import expit, logit
from panelwise_design.arrays import Floats, Ints
from panelwise_design.kinds import Number

_USUAL_STEEPNESS = 2.5
_FINEST, _COARSEST = 0.005, 0.25
"""Of an expert's rounding, as parts of the range."""
_RANGE = (0.1, 0.9)
_NOBODY, _FURTHEST = 1e-9, 15.0
_DIGITS = 2
"""Simulated experts answer to within a hundredth of the range, or finer."""


class NumberFamily(CumulativeFamily):
    kind: Number

    def __init__(self, kind: Number):
        super().__init__(kind)
        self.cuts = Cuts(kind.level, np.array([[0.0], [_USUAL_STEEPNESS]]))
        self.reading = NumberReading(kind)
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


class NumberReading(Reading):
    """The one figure is the median, as the logistic of its position."""

    cut, steepness, has_sides = np.array([1.0, 0.0]), 1, False

    def __init__(self, kind: Number):
        self._kind, self._edges, self.span = kind, kind.position(kind.edges), kind.high - kind.low
        self._ends = kind.position(np.array([kind.low, kind.high]))
        self.limits = tuple(expit(self._ends).tolist())

    def figures(self, shares: Floats) -> Floats:
        return self._quantile(at_least(shares), 0.5)[:, None]

    def unlimited_figures(self, shares: Floats) -> Floats:
        above = at_least(shares)
        # Further out, the shares have too few digits left to give the median a slope.
        lost = (above[:, 1] < _NOBODY) | (above[:, -2] > 1 - _NOBODY)
        median = expit(self._position(above, 0.5).clip(-_FURTHEST, _FURTHEST))
        median = np.where(lost.any(axis=-1, keepdims=True), median.clip(*self.limits), median)
        return median[:, None]

    def sides(self, shares: Floats) -> Floats:
        median = self._quantile(at_least(shares.reshape(-1, shares.shape[-1])), 0.5)
        return np.column_stack([1 - median, median]).reshape(*shares.shape[:-1], 2)

    def tallies(self, shares: Callable[[], Floats], plausible: Callable[[], Floats]) -> Floats:
        return shares()

    def in_units(self, leading: Floats) -> Floats:
        return self._kind.number_at(logit(leading))

    def details(
        self, figures: Estimates, tallies: Floats, baseline: Floats, contribution: Floats
    ) -> Details:
        median, above = self.in_units(figures.probability[:, 0]), at_least(tallies)
        low, high = (None if end is None else self.in_units(end) for end in figures.part(0)[1:])
        experts_low, experts_high = (self.in_units(self._quantile(above, part)) for part in _RANGE)
        # The parts share out the way from the baseline to the median in proportion.
        start, way = self._kind.number_at(baseline), contribution.sum(axis=1)
        way = np.where(np.abs(way) < 1e-6, 1e-6, way)
        parts = contribution * ((self._kind.number_at(baseline + way) - start) / way)[:, None]
        start = median - parts.sum(axis=1)
        found = Numbers(median, low, high, experts_low, experts_high, start, parts, tallies)
        return Details(number=found)

    def _quantile(self, above: Floats, part: float) -> Floats:
        return expit(self._position(above, part).clip(*self._ends.tolist()))

    def _position(self, above: Floats, part: float) -> Floats:
        """(N, ...) between the edges of two bands, the log-odds are straight in the position."""
        band = (above[:, 1:-1] > 1 - part).view(np.int8).sum(axis=1, dtype=np.int8).astype(np.intp)
        # Positions in the flat array are several times as quick as `take_along_axis`.
        step = math.prod(above.shape[2:])
        at = np.add.outer(np.arange(len(above)) * above.shape[1] * step, np.arange(step))
        at = at.reshape(band.shape) + band * step
        before, after = logit(above.take(at)), logit(above.take(at + step))
        way = (before - math.log(1 / part - 1)) / (before - after).clip(1e-9, np.inf)
        edges = self._edges.astype(above.dtype)
        position: Floats = edges.take(band) + way * np.diff(edges).take(band)
        return position

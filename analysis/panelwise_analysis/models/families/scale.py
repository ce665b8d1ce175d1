"""Answers in an order. An expert's level is where the middle of their cuts lies."""

from collections.abc import Callable

import numpy as np

from panelwise_analysis.models.families.cumulative import CumulativeFamily
from panelwise_analysis.models.families.cuts import Cuts
from panelwise_analysis.models.families.reading import Appropriateness, Details, Estimates, Reading
from panelwise_design.arrays import Bools, Floats, Ints
from panelwise_design.kinds import Scale

BANDS = ("inappropriate", "uncertain", "appropriate")
"""Of the ratings 1 to 3, 4 to 6 and 7 to 9."""
_ONE_TO_NINE = tuple("123456789")
_USUAL_SPAN = 9.0
"""In log-odds, divided among the answers: with usual weights all of them are then used."""


class ScaleFamily(CumulativeFamily):
    def __init__(self, kind: Scale):
        super().__init__(kind)
        count = len(kind.constants)
        above = np.tri(count, count - 1, -1)
        middle = (above[count // 2] + above[(count - 1) // 2]) / 2
        self.cuts = Cuts(kind.level, (above - middle) * _USUAL_SPAN / len(kind.choices))
        self.reading = (RatingReading if kind.choices == _ONE_TO_NINE else ScaleReading)(kind)


class ScaleReading(Reading):
    """The share on the upper side leads, and then comes each answer's."""

    def __init__(self, kind: Scale):
        self.cut, count = kind.constant_rows[kind.middle], len(kind.choices)
        self._upper = 1.0 * (np.arange(count) >= kind.middle)
        self._sums = np.vstack([self._upper, np.eye(count)])
        self._answers = slice(1, 1 + count)

    def figures(self, shares: Floats) -> Floats:
        figures: Floats = self._sums.astype(shares.dtype) @ shares
        return figures.clip(0, 1, out=figures)

    def sides(self, shares: Floats) -> Floats:
        sides: Floats = shares @ np.column_stack([1 - self._upper, self._upper])
        return sides

    def details(
        self, figures: Estimates, tallies: Floats, baseline: Floats, contribution: Floats
    ) -> Details:
        return Details(answers=figures.part(self._answers))


class RatingReading(ScaleReading):
    """On 1 to 9 the shares in the two extreme thirds follow, which settle the RAND/UCLA verdict.

    The definitions are those of the method's manual (Fitch and others 2001), with the share of all
    experts in place of a count among nine.
    """

    def __init__(self, kind: Scale):
        super().__init__(kind)
        self._sums = np.vstack([self._sums, np.eye(3)[::2].repeat(3, axis=1)])

    def tallies(self, shares: Callable[[], Floats], plausible: Callable[[], Floats]) -> Floats:
        drawn = plausible()
        verdict, disagreement = _verdict(drawn[:, -2], drawn[:, -1])
        each = np.array([*(verdict == band for band in range(len(BANDS))), disagreement])
        chances: Floats = np.add.reduce(each, axis=-1, dtype=np.uint32).T / drawn.shape[-1]
        return chances

    def details(
        self, figures: Estimates, tallies: Floats, baseline: Floats, contribution: Floats
    ) -> Details:
        answers, extremes = figures.part(self._answers), figures.part(slice(-2, None))
        verdict, disagreement = _verdict(*extremes.probability.T)
        median = (answers.probability.cumsum(axis=1) <= 0.5).sum(axis=1)
        known, doubted = ~np.isnan(tallies[:, 0]), figures.low is not None
        found = Appropriateness(
            verdict=np.where(known, verdict, -1),
            median=np.where(known, median, -1),
            disagreement=np.where(known, disagreement, -1),
            extremes=extremes,
            verdict_chances=tallies[:, :-1] if doubted else None,
            disagreement_chance=tallies[:, -1] if doubted else None,
        )
        return Details(answers=answers, appropriateness=found)


def _verdict(lowest: Floats, highest: Floats) -> tuple[Ints, Bools]:
    """A median that falls between two bands goes to the higher."""
    disagreement = (lowest >= 1 / 3) & (highest >= 1 / 3)
    low, high = (lowest > 0.5) & ~disagreement, (highest >= 0.5) & ~disagreement
    return np.asarray(np.subtract(high, low, dtype=np.int8) + 1), disagreement

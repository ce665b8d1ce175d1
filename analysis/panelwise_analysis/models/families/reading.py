"""What an assessment reads from the shares of a case.

It gives B *figures* between 0 and 1, each with an interval. The first A of them *lead*: those are
explained, and followed over unknown factors. Unless a family reads more, they are its shares.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from panelwise_design.arrays import Floats, Ints


class Estimates(NamedTuple):
    """With their 95% intervals, where the model has any."""

    probability: Floats
    low: Floats | None
    high: Floats | None

    def part(self, figures: int | slice) -> "Estimates":
        low, high = (None if end is None else end[:, figures] for end in self[1:])
        return Estimates(self.probability[:, figures], low, high)


class Appropriateness(NamedTuple):
    """The RAND/UCLA verdict on N cases. Where a knockout settles one, its positions are −1."""

    verdict: Ints
    """A position in `scale.BANDS`: the median's band, but uncertain if there is disagreement."""
    median: Ints
    """The panel's median rating, as a position in `Study.choices`."""
    disagreement: Ints
    """1 where a third of the experts or more rate 1 to 3, and a third or more 7 to 9; else 0."""
    extremes: Estimates
    """(N, 2) the shares who rate 1 to 3, and 7 to 9."""
    verdict_chances: Floats | None
    """(N, 3) the probability that all experts like the panel would come to each verdict."""
    disagreement_chance: Floats | None

    @property
    def confidence(self) -> Floats | None:
        """(N,) the probability of the verdict as it is told: with its disagreement, if any."""
        if self.verdict_chances is None or self.disagreement_chance is None:
            return None
        of_band = self.verdict_chances[np.arange(len(self.verdict)), self.verdict]
        return np.where(self.disagreement == 1, self.disagreement_chance, of_band)


class Numbers(NamedTuple):
    """Of N cases, in the number's own units."""

    median: Floats
    low: Floats | None
    """The median's 95% interval."""
    high: Floats | None
    experts_low: Floats
    """The middle 80% of experts would give a number between these two."""
    experts_high: Floats
    baseline: Floats
    contribution: Floats
    """(N, F) with the baseline these add up to the median."""
    shares: Floats
    """(N, choices) of the bands."""


class Details(NamedTuple):
    """The fields of an assessment that only some kinds of answer have."""

    answers: Estimates | None = None
    appropriateness: Appropriateness | None = None
    number: Numbers | None = None


class Reading:
    cut: Floats | None = None
    """Of graded answers: the row of constants whose log-odds lead."""
    steepness: int | None = None
    """The weight by which those are divided, where a median leads."""
    has_sides = True
    """Whether it means anything that another side comes first."""
    span = 1.0
    """Of what `in_units` gives."""
    limits = (0.0, 1.0)
    """Of the figures."""

    def figures(self, shares: Floats) -> Floats:
        """(N, B, ...) from the reported (N, ·, ...) shares."""
        return shares

    def unlimited_figures(self, shares: Floats) -> Floats:
        """The same, running on past the `limits`, where `figures` have no slope."""
        return self.figures(shares)

    def sides(self, shares: Floats) -> Floats:
        """From (..., choices) shares, the leading figures as the shares of a plain choice."""
        return shares

    def tallies(
        self, shares: Callable[[], Floats], plausible: Callable[[], Floats]
    ) -> Floats | None:
        """(N, ·) further results that need no interval.

        They are from the (N, choices) shares, or from (N, B, D) equally likely figures.
        """
        return None

    def in_units(self, leading: Floats) -> Floats:
        return leading

    def details(
        self, figures: Estimates, tallies: Floats, baseline: Floats, contribution: Floats
    ) -> Details:
        return Details()

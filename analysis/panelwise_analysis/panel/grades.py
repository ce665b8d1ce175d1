"""Graded answers as points on a line, for saying how far apart two of them lie."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from panelwise_analysis.data.choices import Choices, tally
from panelwise_design.arrays import Floats, Ints

_NEAR = 0.1
"""Two numbers agree if they differ by at most this part of the range."""


@dataclass(frozen=True)
class Grades:
    """The G points that an answer can take: the choices, or for a number a fine grid."""

    points: Floats
    """(G,) in the answers' own units."""
    given: Ints
    """(N,) each answer's nearest point."""
    of_choices: Floats
    """(choices, G) how a choice's share is spread over the points."""
    exact: bool
    """Whether the points are the choices."""

    @classmethod
    def of(cls, choices: Choices) -> Self:
        kind, count = choices.coding.kind, len(choices.coding.kind.choices)
        points = kind.points
        if choices.number is None:
            return cls(points, choices.choice, np.eye(count), exact=True)
        given = ((choices.number - points[0]) / (points[1] - points[0])).round().astype(np.int64)
        within = np.eye(count)[kind.choices_of(points)].T
        return cls(points, given, within / within.sum(axis=1, keepdims=True), exact=False)

    @property
    def distances(self) -> Floats:
        """(G, G)"""
        return np.abs(self.points[:, None] - self.points)

    @property
    def agreeing(self) -> Floats:
        """(G, G) 1 for two answers that count as the same."""
        near = 0.0 if self.exact else _NEAR * np.ptp(self.points) * (1 + 1e-9)
        return (self.distances <= near).astype(float)

    def counts(self, scenario: Ints) -> Floats:
        """(S, G)"""
        return tally(scenario, self.given, (scenario.max() + 1, len(self.points)))

    def mean_and_sd(self, shares: Floats) -> tuple[float, float]:
        """Of answers that have these (G,) shares."""
        mean = shares @ self.points
        return float(mean), float(np.sqrt(shares @ (self.points - mean) ** 2))

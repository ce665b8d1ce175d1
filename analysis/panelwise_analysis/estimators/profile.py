"""Profile penalised-likelihood intervals, which stay right where Firth's weights are skewed."""

from statistics import NormalDist

import numpy as np

from panelwise_analysis.estimators.likelihood import Likelihood
from panelwise_analysis.numerics.optimiser import Evaluation, NotConverged, maximise, solve
from panelwise_analysis.numerics.quantiles import Z
from panelwise_design.arrays import Floats


class FirthProfile:
    """The best penalised likelihood for each value of one weight."""

    def __init__(self, likelihood: Likelihood, weights: Floats, term: int):
        self._likelihood, self._weights, self._term = likelihood, weights, term
        self._others = np.arange(len(weights)) != term
        self._top = likelihood.penalised(weights).value
        self._information = likelihood.at(weights).information
        self._ridge = solve(self._information, (~self._others).astype(float))
        self._se = float(np.sqrt(self._ridge[term]))

    def interval(self) -> tuple[float, float]:
        return self._limit(-1), self._limit(1)

    def p(self) -> float:
        """Of the penalised likelihood-ratio test that the weight is zero."""
        distance, _, _ = self._at(0.0, self._weights)
        return 2 * NormalDist().cdf(-distance)

    def _limit(self, side: int) -> float:
        """Newton's method on the root of the deviance, which is nearly a straight line."""
        centre, weights = self._weights[self._term], self._weights
        inside, outside, offset = 0.0, np.inf, Z * self._se
        for _ in range(60):
            distance, slope, weights = self._at(centre + side * offset, weights)
            if abs(distance - Z) < 1e-6 or outside - inside < 1e-6 * self._se:
                return float(centre + side * offset)
            inside, outside = (offset, outside) if distance < Z else (inside, offset)
            offset += (Z - distance) * distance / max(-side * slope, 1e-12)
            if not inside < offset < min(outside, 2 * inside or np.inf):
                offset = min((inside + outside) / 2, 2 * inside or np.inf)
        raise NotConverged("a profile interval has no end. Collect more answers.")

    def _at(self, value: float, near: Floats) -> tuple[float, float, Floats]:
        """The root of the deviance, the slope of the profile, and the weights that attain it."""
        likelihood, others = self._likelihood, self._others
        shift = (value - near[self._term]) * self._ridge / self._ridge[self._term]
        starts = [
            near + shift,
            np.where(others, near, value),
            np.where(others, likelihood.start, value),
        ]
        if self._term < likelihood.constants:
            # A cut can pass its neighbours only by taking them along.
            constants = np.arange(len(near)) < likelihood.constants
            starts.append(near + (value - near[self._term]) * constants)
        weights = max(starts, key=lambda start: likelihood.penalised(start).value)
        if likelihood.penalised(weights).value == -np.inf:
            return np.inf, 0.0, near

        def objective(free: Floats) -> Evaluation:
            weights[others] = free
            at = likelihood.penalised(weights)
            return Evaluation(at.value, at.gradient[others])

        if others.any():
            curvature = likelihood.at(weights).information[np.ix_(others, others)]
            optimum = maximise(
                objective, weights[others], curvature, tolerance=1e-8, iterations=1000
            )
            weights[others] = optimum.checked().theta
        at = likelihood.penalised(weights)
        return float(np.sqrt(max(2 * (self._top - at.value), 0))), at.gradient[self._term], weights

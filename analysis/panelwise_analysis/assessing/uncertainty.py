"""From a model's form of uncertainty to a probability and its 95% interval.

Each form first gives (N, A, ·) `columns`: the reported shares under several versions of the model.
Columns may be averaged over cases (the completions of an unknown factor) before `summarise`,
which reads the family's figures from each.
"""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from panelwise_analysis.models.kinds import Logit
from panelwise_analysis.models.model import Covariance, Draws, Model
from panelwise_analysis.models.population import Coded, Population, has_posterior
from panelwise_analysis.models.sampling import covariance_draws, critical_value, matrix_root
from panelwise_analysis.numerics.logistic import expit, logit
from panelwise_analysis.numerics.quantiles import smooth_ends
from panelwise_design.arrays import Floats

_STEP = 1e-5
"""Of the delta method's finite differences, in standard errors."""
_TAILS = (0.005, 0.055)
_PLAUSIBLE = 200

Ends = tuple[Floats, Floats, Floats]


class Summary(NamedTuple):
    """See `Reading`."""

    probability: Floats
    """(N, B) the figures, and then the two ends of their intervals."""
    low: Floats
    high: Floats
    tallies: Floats


class Uncertainty:
    """No uncertainty is known: both ends are the probability itself."""

    def __init__(self, population: Population):
        self.population = population
        """What gives the probability."""
        self.versions = population
        """What gives the interval."""

    def columns(self, cases: Coded) -> Floats:
        return self.versions.piece(cases)

    def probability(self, columns: Floats) -> Floats:
        return columns[..., 0]

    def summarise(self, columns: Floats) -> Summary:
        reading = self.population.family.reading
        figures = self._figures(columns)
        tallies = reading.tallies(lambda: self.probability(columns), lambda: self._drawn(figures))
        return Summary(*self._ends(figures), columns[:, :0, 0] if tallies is None else tallies)

    def _figures(self, columns: Floats) -> Floats:
        return self.population.family.reading.figures(columns)

    def _ends(self, columns: Floats) -> Ends:
        probability = self.probability(columns)
        return probability, probability, probability

    def _drawn(self, columns: Floats) -> Floats:
        """Equally likely values."""
        return columns

    def known(self, cases: Coded) -> Summary:
        """The summary of any number of fully known cases, in bounded memory."""
        parts = [self.summarise(self.columns(piece)) for piece in self.versions.pieces(cases)]
        return Summary(*map(np.concatenate, zip(*parts, strict=True))) if parts[1:] else parts[0]


class PosteriorDraws(Uncertainty):
    """The mean over the draws, and their 2.5th and 97.5th percentiles."""

    def __init__(self, population: Population, draws: Draws):
        super().__init__(population)
        # Single precision is off by less than a millionth. That only tells in the log-odds of a
        # share next to 1, and lapses keep every share away from there.
        if population.structure or population.family.kind.graded:
            self.versions = replace(population, precision=np.float32)
        self._smooth = draws.ends == "moments"

    def probability(self, columns: Floats) -> Floats:
        mean: Floats = np.einsum("...d->...", columns, dtype=float) / columns.shape[-1]
        return mean

    def _ends(self, columns: Floats) -> Ends:
        probability = self.probability(columns)
        ordered, count = np.sort(columns).transpose(2, 0, 1), columns.shape[-1]
        if self._smooth:
            # Moments say little of a shape with two humps. So each end stays between the two
            # draws that all but surely hold the percentile, whatever the shape.
            far, near = int(_TAILS[0] * count), int(_TAILS[1] * count)
            bounds = ordered[[far, -1 - near, near, -1 - far]]
            ends = expit(smooth_ends(logit(columns)))
            ends = np.minimum(np.maximum(ends, bounds[:2]), bounds[2:])
        else:
            ends = ordered[[int(0.025 * count), -1 - int(0.025 * count)]]
        return probability, np.minimum(ends[0], probability), np.maximum(ends[1], probability)


class Resampled(PosteriorDraws):
    """The point estimate in the first column, then draws around it."""

    def __init__(self, population: Population, draws: Draws, versions: Population):
        super().__init__(population, draws)
        self.versions = versions

    def columns(self, cases: Coded) -> Floats:
        both = self.population.piece(cases), self.versions.piece(cases)
        return np.concatenate(both, axis=-1)

    def probability(self, columns: Floats) -> Floats:
        return columns[..., 0]


class DeltaMethod(Uncertainty):
    """Student's t on the log-odds. Columns: the estimate, then a step along each axis of error."""

    def __init__(self, population: Population, covariance: Covariance):
        super().__init__(population)
        self._root = matrix_root(np.array(covariance.matrix))
        self._df = covariance.df
        self._critical = critical_value(covariance.df)
        steps = np.vstack([np.zeros(len(self._root)), _STEP * self._root.T])
        self.versions = population.varied(steps[:, None])

    def _figures(self, columns: Floats) -> Floats:
        return self.population.family.reading.unlimited_figures(columns)

    def _ends(self, columns: Floats) -> Ends:
        log_odds = logit(columns)
        _, low, high = self._around(
            log_odds[..., 0], (log_odds[..., 1:] - log_odds[..., :1]) / _STEP
        )
        probability = columns[..., 0]
        ends = np.array([probability, np.minimum(low, probability), np.maximum(high, probability)])
        probability, low, high = ends.clip(*self.population.family.reading.limits)
        return probability, low, high

    def _drawn(self, columns: Floats) -> Floats:
        log_odds = logit(columns)
        return expit(log_odds[..., :1] + (log_odds[..., 1:] - log_odds[..., :1]) @ self._errors)

    @cached_property
    def _errors(self) -> Floats:
        """(K, D) in steps along each axis."""
        unit = Covariance(matrix=np.eye(len(self._root)).tolist(), df=self._df)
        return covariance_draws(np.zeros(len(self._root)), unit, _PLAUSIBLE).T / _STEP

    def known(self, cases: Coded) -> Summary:
        rows = self.population.family.log_odds_rows(cases.x)
        if rows is None or type(self.population.rule) is not Logit or self.population.structure:
            return super().known(cases)
        log_odds, slopes = rows @ self.population.mean[0, 0], rows @ self._root
        return Summary(*self._around(log_odds[:, None], slopes[:, None]), rows[:, :0])

    def _around(self, log_odds: Floats, slopes: Floats) -> Ends:
        margin = self._critical * np.sqrt(np.add.reduce(slopes * slopes, axis=-1))
        three = expit(np.array([log_odds, log_odds - margin, log_odds + margin]))
        return three[0], three[1], three[2]


def uncertainty_of(model: Model) -> Uncertainty:
    population = Population.from_model(model)
    if model.draws is not None:
        if has_posterior(model):
            return PosteriorDraws(population, model.draws)
        return Resampled(population, model.draws, Population.from_draws(model))
    if model.covariance is not None:
        return DeltaMethod(population, model.covariance)
    return Uncertainty(population)

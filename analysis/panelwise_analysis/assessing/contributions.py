"""What each factor contributes to a case, in log-odds against the factor's average level."""

from collections.abc import Sequence
from itertools import product
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from panelwise_analysis.models.effects import average_row, shapley_matrix
from panelwise_analysis.models.kinds import Variant
from panelwise_analysis.models.nested import Nested
from panelwise_analysis.models.population import Population
from panelwise_analysis.models.regret import Regret
from panelwise_analysis.models.taboo import Taboo
from panelwise_analysis.numerics.logistic import logit
from panelwise_design.arrays import Floats

Colour = Literal["green", "red", "none"]
COLOUR_FROM = 0.1

_NEAR_EVEN = 0.25


def colour(contribution: float) -> Colour:
    if contribution >= COLOUR_FROM:
        return "green"
    return "red" if contribution <= -COLOUR_FROM else "none"


def colours(contributions: Floats) -> NDArray[np.object_]:
    """`colour` of a whole array."""
    sides = (contributions >= COLOUR_FROM).astype(np.int8) - (contributions <= -COLOUR_FROM)
    return np.array(["none", "green", "red"], dtype=object)[sides]


class Explainer:
    """Splits the utility under the mean weights into a baseline and Shapley values."""

    def __init__(self, population: Population):
        self._weights = population.average
        coding = self._coding = population.coding
        self._kind = population.rule.kind if isinstance(population.rule, Variant) else None
        self._options = len(coding.study.option_names)
        self._term_weights = self._weights[: len(coding.terms)]
        self._matrix = shapley_matrix(coding, self._weights)
        self._offset = average_row(coding) @ self._matrix
        self._middle = np.array([np.median(f.level_values) for f in coding.study.factors])
        self._usual_shrink = 1.0 if self._options else self._measure_shrink(population)

    def explain(self, values: Floats, x: Floats, probability: Floats) -> tuple[Floats, Floats]:
        """The baselines and the contributions of cases that have this probability.

        Where a value is unknown, `x` is the mean row of the completions, and what that implies
        belongs to the baseline: a factor that nobody has seen gets no colour.
        """
        utility, contribution = self._split(values, x)
        np.copyto(contribution, 0.0, where=np.isnan(values))
        if self._options:
            utility[:, : self._options] -= contribution.sum(axis=-1)
            return utility, contribution
        # Averaging over experts pulls the log-odds in by `log_odds / utility`. That ratio is 0/0
        # at even odds, so there it is blended with the model's usual one.
        log_odds, usual = logit(probability), self._usual_shrink
        shrink = (log_odds * utility + _NEAR_EVEN * usual) / (utility * utility + _NEAR_EVEN)
        contribution *= np.minimum(np.maximum(shrink, usual / 3), 1.0)[:, None]
        return log_odds - np.add.reduce(contribution, axis=-1), contribution

    def _split(self, values: Floats, x: Floats) -> tuple[Floats, Floats]:
        """The utilities and their Shapley values. Nests change the shares but not the utilities."""
        kind = self._kind
        contribution = (x[:, : self._options] if self._options else x) @ self._matrix - self._offset
        if kind is None or isinstance(kind, Nested):
            return x @ self._term_weights, contribution
        values = np.where(np.isnan(values), self._middle, values)
        utility = kind.utilities(values, self._weights[None])[0]
        if isinstance(kind, Regret):
            return utility, _regret_parts(kind, values, self._weights)
        contribution += self._weights[-1] * _taboo_parts(kind, values)
        return (utility if self._options else utility[:, 1]), contribution

    def _measure_shrink(self, population: Population) -> float:
        study = self._coding.study
        counts = [len(factor.levels) for factor in study.factors]
        values = study.values(np.random.default_rng(0).integers(counts, size=(128, len(counts))))
        utility = self._split(values, self._coding.matrix(values))[0]
        central = utility / (1.0 + utility**2) ** 2
        slope = central @ logit(population.predict(values)[:, 1])
        return float(np.clip((slope + 1e-9) / (central @ utility + 1e-9), 0.1, 1.0))


def _taboo_parts(taboo: Taboo, values: Floats) -> Floats:
    """Each factor's Shapley share of a penalty that takes any one loss and any one gain."""
    loses, wins = taboo.trades(values)
    losses, gains = (side.sum(axis=-1, keepdims=True).clip(min=1) for side in (loses, wins))
    parts: Floats = (loses * gains / losses + wins * losses / gains) / (losses + gains)
    return parts


def _regret_parts(regret: Regret, values: Floats, weights: Floats) -> Floats:
    """Each option's regret against what it would be, beside the same rivals, at every level."""
    factors = regret.coding.study.factors
    actual = regret.by_attribute(values, weights[None])[0]
    parts = np.empty(values.shape)

    def worth(j: int, changed: list[int], levels: Sequence[float]) -> Floats:
        moved = values.copy()
        moved[:, j, changed] = levels
        return regret.by_attribute(moved, weights[None])[0, :, j]

    def averaged(j: int, *changed: int) -> Floats:
        grid = list(product(*(factors[f].level_values for f in changed)))
        mean: Floats = np.mean([worth(j, list(changed), levels) for levels in grid], axis=0)
        return mean

    counts = np.array([len(factor.levels) for factor in factors])
    for j in range(values.shape[1]):
        # Regret adds up over the factors, so all of them can pass through their levels together.
        parts[:, j] = actual[:, j, : len(factors)]
        for level in range(counts.max()):
            levels = [factor.level_values[level % len(factor.levels)] for factor in factors]
            at_level = worth(j, list(range(len(factors))), levels)[:, : len(factors)]
            parts[:, j] -= at_level * (level < counts) / counts
        for column, pair in enumerate(regret.coding.interactions, start=len(factors)):
            whole = (actual[:, j] - averaged(j, pair.first, pair.second))[:, column]
            lead = (averaged(j, pair.second) - averaged(j, pair.first))[:, column]
            parts[:, j, pair.first] += (whole + lead) / 2
            parts[:, j, pair.second] += (whole - lead) / 2
    return parts

"""What each factor contributes to a case, in log-odds against the factor's average level."""

from typing import Literal

import numpy as np

from panelwise_analysis.effects import average_row, shapley_matrix
from panelwise_analysis.kinds import Logit
from panelwise_analysis.logistic import logit
from panelwise_analysis.population import Population
from panelwise_design.arrays import Floats

Colour = Literal["green", "red", "none"]
COLOUR_FROM = 0.1

_NEAR_EVEN = 0.25
_ORDERS = 4


def colour(contribution: float) -> Colour:
    if contribution >= COLOUR_FROM:
        return "green"
    return "red" if contribution <= -COLOUR_FROM else "none"


class Explainer:
    """Splits the utility under the mean weights into a baseline and Shapley values."""

    def __init__(self, population: Population):
        self._rule, self._weights = population.rule, population.average
        coding = self._coding = population.coding
        self._linear = type(self._rule).utilities is Logit.utilities
        self._options = len(coding.study.option_names)
        self._average = average_row(coding)
        self._term_weights = self._weights[: len(coding.terms)]
        self._matrix = shapley_matrix(coding, self._weights)
        self._offset = self._average @ self._matrix
        self._middle = np.array([factor.level_values.mean() for factor in coding.study.factors])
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
        if self._linear:
            profiles = x[:, : self._options] if self._options else x
            return x @ self._term_weights, profiles @ self._matrix - self._offset
        values = np.where(np.isnan(values), self._middle, values)
        contribution = np.zeros(values.shape)
        for option in range(self._options or 1):
            self._add_shapley(contribution, values, x, option)
        return self._utility(values, x), contribution

    def _add_shapley(self, into: Floats, values: Floats, x: Floats, option: int) -> None:
        """For a utility that is not linear: the mean of a few orders and their reverses.

        That is the exact Shapley value as long as factors act at most in pairs, as in regret.
        """
        coding, rng = self._coding, np.random.default_rng(0)
        own = (slice(None), option) if self._options else (slice(None),)
        orders = [rng.permutation(values.shape[-1]) for _ in range(_ORDERS)]
        for order in orders + [order[::-1] for order in orders]:
            moved_values, moved_x = values.copy(), x.copy()
            before, row = self._utility(values, x)[own], moved_x[own]
            for f in order:
                moved_values[own][:, f] = self._middle[f]
                row[:, coding.factor_columns[f]] = self._average[coding.factor_columns[f]]
                if len(coding.products):
                    row[:, -len(coding.products) :] = row[:, coding.products].prod(axis=-1)
                after = self._utility(moved_values, moved_x)[own]
                into[own][:, f] += (before - after) / (2 * _ORDERS)
                before = after

    def _utility(self, values: Floats, x: Floats) -> Floats:
        utility = self._rule.utilities(values, x, self._weights[None])[..., 0]
        return utility if self._options else utility[:, 1] - utility[:, 0]

    def _measure_shrink(self, population: Population) -> float:
        study = self._coding.study
        counts = [len(factor.levels) for factor in study.factors]
        values = study.values(np.random.default_rng(0).integers(counts, size=(128, len(counts))))
        utility = self._utility(values, self._coding.matrix(values))
        central = utility / (1.0 + utility**2) ** 2
        slope = central @ logit(population.predict(values)[:, 1])
        return float(np.clip((slope + 1e-9) / (central @ utility + 1e-9), 0.1, 1.0))

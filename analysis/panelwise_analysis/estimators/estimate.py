"""What every estimator hands to `results`."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from panelwise_analysis.models.model import (
    BayesReport,
    ClassCount,
    Covariance,
    Draws,
    Estimator,
    ExpertClass,
    Fit,
    JointTest,
    Model,
    Separation,
    Weight,
)
from panelwise_analysis.models.notes import Note
from panelwise_analysis.models.options import FitOptions
from panelwise_analysis.models.population import Population
from panelwise_analysis.models.saved_groups import SavedGroup
from panelwise_analysis.models.saved_structure import SavedStructure
from panelwise_design import Study
from panelwise_design.arrays import Bools, Floats, Progress, in_steps

SAVED_DRAWS = 600


@dataclass(frozen=True)
class FoldFit:
    """A fit on part of the panel."""

    population: Population
    log_likelihood: float | None = None
    """Of each other expert's answers taken together, where the model ties them together."""


Refit = Callable[[Bools, Progress], Iterable[FoldFit]]
"""Fits again for each fold, on the experts that its row of (folds, E) marks."""


def one_by_one(refit: Callable[[Bools], FoldFit]) -> Refit:
    return lambda seen, progress: map(refit, in_steps(list(seen), progress))


@dataclass(frozen=True)
class Estimate:
    """Fields that `Model` also has mean the same."""

    estimator: Estimator
    weights: list[Weight]
    classes: list[ExpertClass]
    weights_of: Literal["population", "typical expert"] = "population"
    differences: list[Weight] = field(default_factory=list)
    spread_entries: list[tuple[int, int]] = field(default_factory=list)
    covariance: Covariance | None = None
    draws: Draws | None = None
    structure: SavedStructure | None = None
    groups: list[SavedGroup] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    bayes: BayesReport | None = None
    separation: Separation | None = None
    class_counts: list[ClassCount] = field(default_factory=list)
    log_likelihood: float | None = None
    """The maximum, where a likelihood was maximised."""
    parameters: int | None = None
    wald: JointTest | None = None
    refit: Refit | None = None

    def saved(
        self, study: Study, options: FitOptions | None = None, *, simulated: bool = False
    ) -> Model:
        """As a model, as yet without importance or statistics. Without `options` it is a logit."""
        own = {name: value for name, value in vars(self).items() if name in Model.model_fields}
        return Model(
            model=options.model if options else "logit",
            study=study,
            simulated=simulated,
            options=options,
            importance=[],
            fit=Fit(),
            terms=[weight.term for weight in self.weights],
            **own,
        )


def one_class(mean: Floats, spread: Floats | None = None) -> ExpertClass:
    entries = [] if spread is None else spread.tolist()
    return ExpertClass(share=1, mean=mean.tolist(), spread=entries)


def one_class_draws(mean: Floats, spread: Floats) -> Draws:
    return saved_draws(np.ones((len(mean), 1)), mean[:, None], spread[:, None])


def saved_draws(share: Floats, mean: Floats, spread: Floats) -> Draws:
    return Draws(share=share.tolist(), mean=mean.tolist(), spread=spread.tolist(), ends="moments")


def bic(log_likelihood: float, parameters: int, answers: int) -> float:
    return float(parameters * np.log(answers) - 2 * log_likelihood)


def summary(draws: Floats) -> dict[str, float]:
    """The `se`, `low` and `high` of a row, from draws of its estimate."""
    low, high = np.quantile(draws, [0.025, 0.975])
    return {"se": float(draws.std(ddof=1)), "low": low, "high": high}


def weight_row(term: str, estimate: float, **figures: float | None) -> Weight:
    """A weight in log-odds, with its odds ratios."""
    return Weight(
        term=term,
        estimate=estimate,
        odds_ratio=_odds_ratio(estimate),
        odds_ratio_low=_odds_ratio(figures.get("low")),
        odds_ratio_high=_odds_ratio(figures.get("high")),
        **figures,
    )


def wald_row(
    term: str, estimate: float, se: float, critical: float, **more: float | None
) -> Weight:
    """With an interval of `critical` standard errors on either side."""
    margin = critical * se
    return weight_row(term, estimate, se=se, low=estimate - margin, high=estimate + margin, **more)


def _odds_ratio(weight: float | None) -> float | None:
    """None also where it would overflow, which JSON cannot hold."""
    return None if weight is None or weight > 700 else math.exp(weight)

"""Predict held-out experts without running the chains again for each fold.

The fold's posterior is the normal approximation under the same priors. Nothing that the full
fit learned enters it, so the held-out experts are truly unseen.
"""

import numpy as np

from panelwise_analysis.bayes.approximation import approximate
from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.bayes.borrowing import borrow
from panelwise_analysis.bayes.prior import Prior
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.estimators.estimate import FoldFit, Refit
from panelwise_analysis.models.model import Model
from panelwise_analysis.models.population import Population
from panelwise_design import Study
from panelwise_design.arrays import Bools

_EXPERTS = 256


def approximate_refit(study: Study, answers: Answers, prior: Model | None = None) -> Refit:
    basis = EffectBasis(study)
    beliefs = Prior(basis, borrow(basis, prior))
    rows = basis.rows(answers.values, answers.choice)
    entries = np.triu_indices(basis.width)

    def refit(experts: Bools) -> FoldFit:
        seen = experts[answers.expert]
        found = approximate(beliefs, rows[seen], answers.expert[seen], answers.experts)
        spread = found.panel.covariance.copy()
        if (k := basis.leniency) is not None:
            spread[k, k] += np.mean((found.leniency**2 + found.leniency_variance)[experts])
        population = Population.from_arrays(
            basis.coding,
            basis.to_weights @ found.panel.mean,
            spread=(basis.to_weights @ spread @ basis.to_weights.T)[entries],
            entries=np.column_stack(entries),
        )
        if len(study.choices) > 2:
            population = population.as_classes(_EXPERTS)
        return FoldFit(population)

    return refit

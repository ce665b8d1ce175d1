"""What earlier answers say of a study's weights, as the prior of its next design."""

import numpy as np

from panelwise_analysis.bayes.approximation import approximate
from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.bayes.prior import Prior
from panelwise_analysis.data.answers import Answers
from panelwise_design import Study, Weights
from panelwise_design.protocol import asked_factors

_FILLINGS = 12
"""Two, three, four or six levels each get an equal part of these."""


def learnt_weights(study: Study, answers: Answers) -> Weights:
    """Laplace's approximation under the default prior, so a few answers move it only a little.

    A factor that a scenario did not have is NaN. Such an answer teaches nothing about that
    factor, which is taken at the average of its levels.
    """
    basis, rng = EffectBasis(study), np.random.default_rng(0)
    fillings = _FILLINGS if np.isnan(answers.values).any() else 1
    levels = [rng.permutation(np.resize(f.level_values, fillings)) for f in asked_factors(study)]
    filled = (np.where(np.isnan(answers.values), own, answers.values) for own in np.array(levels).T)
    rows = basis.rows(next(filled), answers.choice)
    for values in filled:
        rows += basis.rows(values, answers.choice)
    panel = approximate(Prior(basis, {}), rows / fillings, answers.expert, answers.experts).panel
    covariance = basis.to_weights @ panel.covariance @ basis.to_weights.T
    return Weights(basis.to_weights @ panel.mean, np.sqrt(covariance.diagonal()))

"""The axes along which the factors set the answers of a choice apart.

Treatments seldom differ in every way at once: what speaks for going on often speaks half as much
for a trial. So each factor's effects on the answers are drawn towards the pattern of the others.
"""

import numpy as np

from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.models.hyperparameters import HYPERPARAMETERS
from panelwise_design import Study

_ROUNDS = 12
_EVEN_EFFECTS = 1.0
"""The covariance is estimated as if so many more effects had favoured no axis."""


def basis_for(study: Study, answers: Answers) -> EffectBasis:
    """Along the principal axes of the effects' covariance between answers, as long as its roots.

    That covariance is found by empirical Bayes: EM around Newton's steps on a pooled logit.
    """
    even = EffectBasis(study)
    sets, width, family = even.coding.sets, even.width, even.family
    if sets == 1:
        return even
    rows, count = even.rows(answers.values, answers.choice), width // sets - 1
    flat, effects = rows.reshape(-1, width), np.zeros(width)
    between = np.eye(sets) / (width - sets)
    for _ in range(_ROUNDS):
        prior = np.kron(np.eye(1 + count), np.linalg.inv(between))
        prior[:sets, :sets] = np.eye(sets) / HYPERPARAMETERS.constant_sd**2
        shares = family.row_shares(rows @ effects)
        information = family.weighted_rows(rows, shares).reshape(-1, width).T @ flat
        covariance = np.linalg.inv(information + prior)
        step = covariance @ (shares.ravel() @ flat + prior @ effects)
        effects -= step / max(1.0, float(np.linalg.norm(step)))
        moments = (np.outer(effects, effects) + covariance)[sets:, sets:]
        between = np.einsum("pvpw->vw", moments.reshape(count, sets, count, sets)) / count
        between += _EVEN_EFFECTS / count * np.trace(between) / sets * np.eye(sets)
        between /= 1 + _EVEN_EFFECTS / count
    variances, turn = np.linalg.eigh(between)
    axes = even.axes @ turn * np.sqrt(variances)
    return EffectBasis(study, axes * np.sqrt(sets) / np.linalg.norm(axes))

"""Further doubt about a model of graded answers.

Grades tell so much that the posterior can be narrower than the model is right. It has one shape
for the answers to every case, and where that is wrong, the gaps and the lapses stand in for it.
"""

from dataclasses import replace

import numpy as np

from panelwise_analysis.bayes.condensing import Condensed
from panelwise_analysis.bayes.prior import Prior
from panelwise_analysis.data.cases import random_cases

_CASES = 100


def with_graded_doubt(prior: Prior, found: Condensed) -> Condensed:
    """The gaps and the lapses get noise. The more was learned, the more is taken to be left out."""
    basis, constants, learned = prior.basis, prior.constants, found.structure
    if not basis.cuts:
        return found
    rng, effects = np.random.default_rng(1), found.effects.copy()
    for block in basis.blocks:
        if block.gaps is not None:
            sd = constants.unmodelled_gaps[block.gaps] / np.sqrt(block.width)
            effects[:, block.columns] += rng.normal(0, sd, (len(effects), block.width))
    sd = constants.unmodelled_lapses
    lapse = learned.lapse * rng.lognormal(-(sd**2) / 2, sd, len(effects))
    terms = learned.products(random_cases(basis.study, _CASES))[0][:, 1] @ learned.weights.T
    part, most = constants.unmodelled_terms
    left_out = found.left_out + min(part * terms.var(axis=0).mean(), most)
    return Condensed(effects, replace(learned, lapse=np.minimum(lapse, 0.9)), left_out)

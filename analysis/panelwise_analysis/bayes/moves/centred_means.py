"""Gibbs draws of the means that hold each expert's own effects still (Yu and Meng's interweaving).

They mix well where the Hamiltonian move does not: when each expert's answers say much about them.
"""

import numpy as np

from panelwise_analysis.bayes.mixture import EffectsPrior
from panelwise_analysis.bayes.moves.tuning import Tuning
from panelwise_analysis.bayes.state import State, Target
from panelwise_analysis.numerics.cholesky import inverse_roots


def step(
    target: Target, tuning: Tuning, state: State, rng: np.random.Generator
) -> tuple[State, float]:
    deviations = state.deviations.copy()
    sds = state.spreads.transpose(1, 0, 2) @ target.to_effects
    # The mean effects, given those of the top tier's units. In units of the spread, which keeps
    # the system well posed as the spread nears zero.
    top, sd = deviations[target.tiers[-1]], sds[-1]
    prior, precision_mean = EffectsPrior.of(target, state)
    precision = prior * sd[:, :, None] * sd[:, None, :] + len(top) * np.eye(sd.shape[1])
    score = top.sum(axis=0) + sd * (precision_mean - np.matvec(prior, state.effects))
    root = inverse_roots(precision)
    shift = np.vecmat(np.matvec(root, score) + rng.normal(size=sd.shape), root)
    effects = state.effects + sd * shift
    top -= shift.astype(np.float32)
    if target.group is not None:
        # Each group's effects, given those of its experts.
        experts, ratio = deviations[target.tiers[0]], sds[1] / sds[0]
        precision = 1 + target.members.sum(axis=1)[:, None, None] * ratio**2
        shift = (ratio * target.by_tier(experts)[1] - top) / precision
        shift += rng.normal(size=shift.shape) / np.sqrt(precision)
        top += shift.astype(np.float32)
        experts -= (ratio * shift).astype(np.float32)[target.group]
    return state._replace(effects=effects, deviations=deviations), 1.0

"""How far groups lie apart: a Metropolis step that takes their spreads along, then a Gibbs draw.

The first mixes well where groups are alike, and the second where they clearly differ.
"""

import numpy as np

from panelwise_analysis.bayes.moves.tuning import Tuning
from panelwise_analysis.bayes.state import State, Target
from panelwise_analysis.numerics.categorical import categorical
from panelwise_design.softmax import softmax


def step(
    target: Target, tuning: Tuning, state: State, rng: np.random.Generator
) -> tuple[State, float]:
    if target.group is None:
        return state, 0.0
    prior, count = target.prior, len(state.effects)
    chances, scales = np.array(prior.constants.group_scales).T
    old = state.group_scale
    new = (old + rng.choice([-2, -1, 1, 2], count)) % len(scales)
    spreads = state.spreads.copy()
    spreads[:, 1] *= (scales[new] / scales[old])[:, None]
    moved = target.utility(state._replace(spreads=spreads))
    fit = target.fit(moved, state) - target.fit(target.utility(state), state)
    gain = target.by_expert(fit).sum(axis=1) + np.log(chances[new] / chances[old])
    accepted = -rng.exponential(size=count) < gain
    state = state.where(accepted, spreads=spreads, group_scale=new)

    unscaled = (state.spreads / target.spread_units(state))[:, 1] * scales[state.group_scale, None]
    gaps = unscaled[:, None] / scales[:, None] - state.shared[:, 1, None] * prior.shared_spread
    logs = -0.5 * np.square(gaps / prior.own_spread).sum(axis=2)
    logs += np.log(chances) - unscaled.shape[1] * np.log(scales)
    return state._replace(group_scale=categorical(softmax(logs), rng)), accepted.mean()

"""A Metropolis step that multiplies all effects and spreads, then a Gibbs draw of the mixture.

Few answers say little of how consistent the experts are. That is then the widest direction of the
posterior, and one that sizes and effects would only creep along in turns. So sizes are summed out.
"""

import numpy as np

from panelwise_analysis.bayes.mixture import draw_components, marginal
from panelwise_analysis.bayes.moves.tuning import Tuning
from panelwise_analysis.bayes.state import State, Target

_LEAST_STEP = 0.1
"""Where the answers fix the scale more closely than this, the other moves are enough."""


def step(
    target: Target, tuning: Tuning, state: State, rng: np.random.Generator
) -> tuple[State, float]:
    count, energy = len(state.effects), target.likelihood.energy
    found = marginal(target, state, target.prior.log_densities(state.effects))
    accepted = np.zeros(count, dtype=bool)
    if tuning.scale_step >= _LEAST_STEP:
        # Short steps are of little use, so the proposal has a hump on either side.
        log_ratio = tuning.scale_step * rng.choice([-1, 1], count) * rng.normal(1, 0.3, count)
        ratio = np.exp(log_ratio)[:, None]
        new = state._replace(
            effects=state.effects * ratio, spreads=state.spreads * ratio[..., None]
        )
        proposed = marginal(target, new, target.prior.log_densities(new.effects))
        sds = target.signed_sds(state.spreads)
        own = target.expert_effects(state.effects, sds, state.deviations)
        gain = energy(own) - energy(own * np.float32(ratio)) + proposed.log_total - found.log_total
        jacobian = (new.effects[0].size + new.spreads[0].size) * log_ratio
        accepted = -rng.exponential(size=count) <= gain + jacobian
        for kept, part in zip(found, proposed, strict=True):
            kept[accepted] = part[accepted]
        state = state.where(accepted, effects=new.effects, spreads=new.spreads)
    return draw_components(target, state, found, rng, setting=True), accepted.mean()

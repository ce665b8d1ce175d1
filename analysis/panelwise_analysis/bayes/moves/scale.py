"""A Metropolis step that multiplies all weights and spreads, then a Gibbs draw of the mixture.

Few answers say little of how consistent the experts are. That is then the widest direction of the
posterior, and one that sizes and effects would only creep along in turns. So sizes are summed out.
"""

import numpy as np

from panelwise_analysis.bayes.candidates import EMPTY
from panelwise_analysis.bayes.mixture import draw_components, marginal
from panelwise_analysis.bayes.moves.tuning import Tuning
from panelwise_analysis.bayes.state import State, Target

_SCALED = ("effects", "spreads", "term_weights", "offset")
_LEAST_STEP = 0.1
"""Where the answers fix the scale more closely than this, the other moves are enough."""


def step(
    target: Target, tuning: Tuning, state: State, rng: np.random.Generator
) -> tuple[State, float]:
    count = len(state.effects)
    found = marginal(target, state, target.prior.log_densities(state.effects))
    accepted = np.zeros(count, dtype=bool)
    if tuning.scale_step >= _LEAST_STEP:
        # Short steps are of little use, so the proposal has a hump on either side.
        log_ratio = tuning.scale_step * rng.choice([-1, 1], count) * rng.normal(1, 0.3, count)
        ratio = np.exp(log_ratio)[:, None]
        applied = target.from_terms(state.terms, state.term_weights)
        new = state._replace(
            effects=state.effects * ratio,
            spreads=state.spreads * ratio[..., None],
            term_weights=state.term_weights * ratio,
            offset=state.offset + applied * (ratio - 1).astype(np.float32)[..., None],
        )
        proposed = marginal(target, new, target.prior.log_densities(new.effects))
        fit = target.fit(target.utility(new), state) - target.fit(target.utility(state), state)
        standard = state.term_weights / target.candidates.term_sd[state.terms]
        gain = fit.sum(axis=1) + proposed.log_total - found.log_total
        gain -= 0.5 * (standard**2 * (ratio**2 - 1)).sum(axis=1)
        scaled = new.effects[0].size + new.spreads[0].size + (state.terms != EMPTY).sum(axis=1)
        jacobian = scaled * log_ratio
        accepted = -rng.exponential(size=count) <= gain + jacobian
        for kept, part in zip(found, proposed, strict=True):
            kept[accepted] = part[accepted]
        state = state.where(accepted, **{name: getattr(new, name) for name in _SCALED})
    return draw_components(target, state, found, rng, setting=True), accepted.mean()

"""A Metropolis draw of each spread, and its sign, that holds spread times deviation still."""

import numpy as np

from panelwise_analysis.bayes.moves.tuning import Tuning
from panelwise_analysis.bayes.state import State, Target


def step(
    target: Target, tuning: Tuning, state: State, rng: np.random.Generator
) -> tuple[State, float]:
    prior, basis, shape = target.prior, target.basis, state.spreads.shape
    deviations, unit = state.deviations.copy(), target.spread_units(state)
    tiers = [deviations[units] for units in target.tiers]
    squares = np.stack([np.einsum("uck,uck->ck", u, u) for u in tiers], 1) @ basis.membership
    counts = np.outer([len(u) for u in tiers], basis.membership.sum(axis=0))
    # The proposal is the exact conditional under a prior that is flat in the logarithm.
    ratio = np.sqrt(squares / rng.chisquare(counts, shape))
    relative = np.stack([np.ones(shape), ratio]) * state.spreads / unit
    same, flipped = (
        -0.5 * ((sign * relative - state.shared * prior.shared_spread) / prior.own_spread) ** 2
        for sign in (1, -1)
    )
    either = np.logaddexp(same, flipped)
    accepted = -rng.exponential(size=shape) < either[1] - either[0] + np.log(ratio)
    keep_sign = -rng.exponential(size=shape) < np.where(accepted, *(same - either)[::-1])
    change = np.where(accepted, ratio, 1.0) * np.where(keep_sign, 1.0, -1.0)
    for t, own in enumerate(tiers):
        own /= change[:, t, basis.block_of].astype(np.float32)
    return state._replace(spreads=state.spreads * change, deviations=deviations), accepted.mean()

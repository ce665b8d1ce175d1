"""What the moves are tuned with. It is measured in the warm-up, and then stays fixed."""

from typing import NamedTuple

import numpy as np

from panelwise_analysis.bayes.moves.block_proposal import BlockProposal
from panelwise_analysis.bayes.state import State, Target
from panelwise_analysis.models.families.tiled_logit import Singles
from panelwise_design.arrays import Floats

_SPREAD_MASS = 0.3
"""Given the deviations a spread is known far better than it is overall, so it is made light."""


class Tuning(NamedTuple):
    step_size: float
    information: Floats
    """(K, K) the answers', on the mean effects."""
    spread_information: Floats
    """(B, B)"""
    inverse_mass: Singles
    """(U, C, K) of the deviations."""
    scale_step: float
    """Twice the standard deviation of the logarithm of the overall scale."""
    proposal: BlockProposal


def tune(target: Target, state: State, step_size: float) -> Tuning:
    sds = target.signed_sds(state.spreads)
    own = target.expert_effects(state.effects, sds, state.deviations)
    information, by_expert = target.likelihood.information(own)
    variances = (target.sds(state) ** 2).mean(axis=0)
    by_tier = target.by_tier(by_expert.astype(np.float32))
    mass = np.concatenate([1 + v * known for v, known in zip(variances, by_tier, strict=True)])
    on_scale = np.vecdot(state.effects @ information, state.effects).mean()
    return Tuning(
        step_size,
        information,
        _SPREAD_MASS * np.diag(target.to_effects**2 @ by_expert.sum(axis=0)),
        np.repeat(1 / mass[:, None], len(state.effects), 1).astype(np.float32),
        2 / np.sqrt(on_scale + 10),  # The prior adds a little.
        BlockProposal(target.prior, information),
    )

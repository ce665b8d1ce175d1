"""What the moves are tuned with. It is measured in the warm-up, and then stays fixed."""

from itertools import product
from typing import NamedTuple

import numpy as np

from panelwise_analysis.bayes.mixture import EffectsPrior
from panelwise_analysis.bayes.moves.block_proposal import BlockProposal
from panelwise_analysis.bayes.scoring import Scorer
from panelwise_analysis.bayes.state import State, Target
from panelwise_design.arrays import Floats, Singles

_SPREAD_MASS = 0.3
"""Given the deviations a spread is known far better than it is overall, so it is made light."""
_MOST_ANSWERS = 4000
_EXPLAINED = 0.75
"""Of the answers that agree with a veto, about this share are its holders'."""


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
    term_shear: Singles
    """(Q, K) how far the mean effects fall for each unit of a term's weight."""
    term_precision: Singles
    """(Q,) of that weight, if they do."""
    veto_shear: Singles
    """(2, J·N, K) how far they move for each profile that a veto applies to: against, in favour."""
    settled: bool = False
    """No term or veto came or went for a while in the warm-up, so they are seldom searched for."""


def tune(target: Target, state: State, step_size: float) -> Tuning:
    sds = target.signed_sds(state.spreads)
    own = target.expert_effects(state.effects, sds, state.deviations)
    information, by_expert = target.likelihood_given(state).information(own)
    variances = (target.sds(state) ** 2).mean(axis=0)
    by_tier = target.by_tier(by_expert.astype(np.float32))
    mass = np.concatenate([1 + v * known for v, known in zip(variances, by_tier, strict=True)])
    on_scale = np.vecdot(state.effects @ information, state.effects).mean()
    precision = information + EffectsPrior.of(target, state).precision.mean(axis=0)
    # A shear leaves the gaps between cuts alone, since the utilities are not linear in them.
    linear = np.array([block.gaps is None for block in target.basis.blocks])[target.basis.block_of]
    covariance, among = np.zeros_like(precision), np.ix_(linear, linear)
    covariance[among] = np.linalg.inv(precision[among])
    return Tuning(
        step_size,
        information,
        _SPREAD_MASS * np.diag(target.to_effects**2 @ by_expert.sum(axis=0)),
        np.repeat(1 / mass[:, None], len(state.effects), 1).astype(np.float32),
        2 / np.sqrt(on_scale + 10),  # The prior adds a little.
        BlockProposal(target.prior, information),
        *_for_terms(target, state, covariance),
        _for_vetoes(target, state, covariance),
    )


def _for_terms(target: Target, state: State, covariance: Floats) -> tuple[Singles, Singles]:
    """Each candidate's regression on the effects' columns, and the information that is left."""
    candidates, count = target.candidates, len(target.expert)
    some = np.unique(np.linspace(0, count - 1, _MOST_ANSWERS).astype(int))
    shares = -target.slopes(target.utility(state), state)[None, ..., some]
    curvature = target.likelihood.curvature(shares)[0].transpose(2, 0, 1)
    curvature *= count / len(some)
    signs, functions = target.signs[..., some], target.functions[..., some]
    by_effect = np.einsum("rjn,nrk->kjn", signs, curvature @ target.rows[some].astype(np.float32))
    crossed = Scorer(candidates, functions, candidates.terms)(by_effect).T
    by_pair, own = np.einsum("rin,nrs,sjn->ijn", signs, curvature, signs), np.zeros(len(crossed))
    for i, j in np.ndindex(by_pair.shape[:2]):
        (first, aim), (second, other) = (divmod(k, len(candidates.aims)) for k in (i, j))
        if aim == other:
            both, its = functions[:, first] * functions[:, second], candidates.term_aim == aim
            own[its] += ((both * by_pair[i, j]) @ both.T)[tuple(candidates.terms[its].T)]
    shear = crossed @ covariance
    precision = np.maximum(own - np.vecdot(shear, crossed), 0) + candidates.term_sd**-2
    return shear.astype(np.float32), precision.astype(np.float32)


def _for_vetoes(target: Target, state: State, covariance: Floats) -> Singles:
    """An answer that a veto explains no longer pulls at the effects."""
    offset = target.from_terms(state.terms, state.term_weights)
    utility = target.utility(state._replace(offset=offset))
    fit, slopes, shears = target.fit(utility, state), target.slopes(utility, state), []
    for size, j in product(target.veto_log_odds, range(target.signs.shape[1])):
        vetoed = utility + size * target.signs[:, j]
        agrees = (target.fit(vetoed, state) > fit)[:, None]
        change = ((target.slopes(vetoed, state) - slopes) * agrees).mean(axis=0)
        shears.append(_EXPLAINED * np.einsum("rn,nrk->nk", change, target.rows) @ covariance)
    return np.reshape(shears, (2, -1, len(covariance))).astype(np.float32)

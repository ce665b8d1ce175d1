"""The model, written out plainly. This is its specification.

The moves work with quicker forms of its parts, and the tests hold them to this. A new part of the
model is a field of `State`, a term here, and a move.
"""

import numpy as np
from scipy.special import comb

from panelwise_analysis.bayes.candidates import EMPTY
from panelwise_analysis.bayes.state import State, Target
from panelwise_design.arrays import Bools, Floats
from panelwise_design.softmax import log_sum_exp


def log_posterior(target: Target, state: State) -> Floats:
    """(C,) up to a constant."""
    parts = _shapes_and_sizes, _mean_effects, _differences, _terms, _vetoes, _lapses, log_likelihood
    total: Floats = np.sum([part(target, state) for part in parts], axis=0)
    return total


def _shapes_and_sizes(target: Target, state: State) -> Floats:
    """Blocks are independent given a setting for the shapes and one for the sizes."""
    prior, blocks = target.prior, np.arange(len(target.basis.blocks))
    shapes = np.log(prior.shape_shares[blocks, state.shape, state.shape_setting[:, None]] + 1e-300)
    sizes = np.log(prior.size_shares[blocks, state.size]).sum(axis=1) + np.log(prior.size_settings)
    setting = np.log(prior.shape_settings[state.shape_setting])
    total: Floats = setting + shapes.sum(axis=1) + log_sum_exp(sizes)[:, 0]
    return total


def _mean_effects(target: Target, state: State) -> Floats:
    """A block's effects are normal given its shape and size."""
    prior, total = target.prior, np.zeros(len(state.effects))
    for b, block in enumerate(target.basis.blocks):
        own, s, z = block.columns, state.shape[:, b], state.size[:, b]
        gap = state.effects[:, own] - prior.mean_scale[b, s, z, None] * prior.mean[s, own]
        covariance = prior.sd_scale[b, s, z, None, None] ** 2 * prior.covariance[s, own, own]
        square = np.vecdot(gap, np.matvec(np.linalg.inv(covariance), gap))
        total -= 0.5 * (square + np.linalg.slogdet(covariance)[1])
    return total


def _differences(target: Target, state: State) -> Floats:
    """Spreads are normal around a part that they share. That and deviations are standard normal."""
    prior, unit = target.prior, target.spread_units(state)
    mean, sd = unit * prior.shared_spread * state.shared, unit * prior.own_spread
    spreads = (-0.5 * ((state.spreads - mean) / sd) ** 2 - np.log(sd)).sum(axis=(1, 2))
    squares = (state.shared**2).sum(axis=(1, 2)) + (state.deviations**2).sum(axis=(0, 2))
    scale = np.log(np.array(prior.constants.group_scales)[state.group_scale, 0])
    total: Floats = scale + spreads - 0.5 * squares
    return total


def _terms(target: Target, state: State) -> Floats:
    """Their number is drawn, then each one's candidate, and then its normal weight."""
    candidates, filled = target.candidates, state.terms != EMPTY
    sd = candidates.term_sd[state.terms]
    each = candidates.term_log_prior[state.terms] - np.log(np.sqrt(2 * np.pi) * sd)
    each -= 0.5 * (state.term_weights / sd) ** 2
    total: Floats = _slots(filled, candidates.term_counts) + (each * filled).sum(axis=1)
    return total


def _vetoes(target: Target, state: State) -> Floats:
    """Likewise. Each has a share of holders, and each expert is one with that chance, or with the
    chance that it has in their group."""
    filled, holds = state.vetoes != EMPTY, state.holds.reshape(-1, state.holds.shape[2])
    each = target.candidates.veto_log_prior[state.vetoes]
    if filled.size:
        each = each + target.holding.log_density(state.holders.ravel(), holds).reshape(filled.shape)
    total: Floats = _slots(filled, target.candidates.veto_counts) + (each * filled).sum(axis=1)
    return total


def _slots(filled: Bools, counts: Floats) -> Floats:
    count = filled.sum(axis=1)
    logs: Floats = np.log(counts[count] / comb(filled.shape[1], count))
    return logs


def _lapses(target: Target, state: State) -> Floats:
    """All attentive experts slip equally often. Each expert is careless with the same chance."""
    constants = target.prior.constants
    chance, share = np.array(constants.careless).T[:, state.careless_share]
    who = np.log(np.where(state.careless, share[:, None], 1 - share[:, None])).sum(axis=1)
    total: Floats = np.log(np.array(constants.slips)[state.slip, 0] * chance) + who
    return total


def log_likelihood(target: Target, state: State) -> Floats:
    """An expert's effects are the mean, plus spread times deviation in each tier.

    Terms add to the log-odds of a profile, and so do the vetoes that the expert holds. The answer
    follows the logit, unless it is a lapse, in which all answers are equally likely. An expert's
    gaps between cuts are the exponentials of their effects, and so are positive.
    """
    sds = state.spreads @ target.to_effects
    own = state.effects + sds[:, 0] * state.deviations[target.tiers[0]]
    if target.group is not None:
        own += sds[:, 1] * state.deviations[target.tiers[1]][target.group]
    if target.basis.cuts:
        own = target.basis.cuts.linear(own)
    candidates, functions = target.candidates, target.functions
    weights = state.term_weights * (state.terms != EMPTY)
    added = np.einsum("cl,cljn->cjn", weights, candidates.of_terms(functions, state.terms))
    size = np.where(candidates.favours[state.vetoes], *target.veto_log_odds[::-1]) * (
        state.vetoes != EMPTY
    )
    applies = candidates.of_vetoes(functions, state.vetoes).round()
    added += np.einsum("cg,cgn,cgjn->cjn", size, state.holds[..., target.expert], applies)
    utility = np.einsum("nrk,nck->cnr", target.rows, own[target.expert])
    utility += np.einsum("rjn,cjn->cnr", target.signs, added)
    slip = np.array(target.prior.constants.slips)[state.slip, 1:]
    lapse = np.where(state.careless, 1.0, slip)[:, target.expert]
    attentive = np.exp(target.basis.family.log_likelihood(utility))
    total: Floats = np.log((1 - lapse) * attentive + lapse * target.at_random).sum(axis=1)
    return total

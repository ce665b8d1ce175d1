"""The model, written out plainly. This is its specification.

The moves work with quicker forms of its parts, and the tests hold them to this. A new part of the
model is a field of `State`, a term here, and a move.
"""

import numpy as np

from panelwise_analysis.bayes.state import State, Target
from panelwise_design.arrays import Floats
from panelwise_design.softmax import log_sum_exp


def log_posterior(target: Target, state: State) -> Floats:
    """(C,) up to a constant."""
    parts = _shapes_and_sizes, _mean_effects, _differences, _answers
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
    total: Floats = spreads - 0.5 * squares
    return total


def _answers(target: Target, state: State) -> Floats:
    """An expert's effects are the mean, plus spread times deviation in each tier."""
    sds = state.spreads @ target.to_effects
    own = state.effects + sds[:, 0] * state.deviations[target.tiers[0]]
    if target.group is not None:
        own += sds[:, 1] * state.deviations[target.tiers[1]][target.group]
    utility = np.einsum("nrk,nck->cnr", target.rows, own[target.expert])
    total: Floats = target.basis.family.log_likelihood(utility).sum(axis=1)
    return total

"""The prior's discrete part: summing it out, drawing it, and the normal prior that it leaves."""

from typing import NamedTuple

import numpy as np

from panelwise_analysis.bayes.state import NEGLIGIBLE, State, Target
from panelwise_analysis.numerics.categorical import categorical
from panelwise_design.arrays import Floats, Singles


class Marginal(NamedTuple):
    density: Floats
    """(C, B, S, Z) in proportion, within each block."""
    size_settings: Floats
    """(C, H) in proportion to their probability."""
    log_total: Floats
    """(C,) up to a constant."""


def marginal(target: Target, state: State, logs: Floats) -> Marginal:
    """Sum shapes, sizes and size settings out of the spreads' prior and (C, B, S, Z) `logs`."""
    prior = target.prior
    own = state.spreads / target.tier_scales[state.group_scale] / prior.own_spread
    centre = state.shared * prior.shared_spread / prior.own_spread
    square, cross = ((own * x).sum(axis=1)[:, :, None, None] for x in (own, centre))
    logs += (cross - 0.5 * square / prior.spread_unit) / prior.spread_unit
    logs -= len(target.tiers) * np.log(prior.spread_unit)
    top = logs.max(axis=(2, 3), keepdims=True)
    # The floor keeps underflow, which is slow, out of the exponential.
    density = np.exp(np.maximum(logs - top, -100.0))
    by_size = np.vecmat(prior.shape_shares[:, :, state.shape_setting].transpose(2, 0, 1), density)
    settings, offset = _by_setting(by_size, target.size_shares, prior.size_settings)
    total = top.sum(axis=(1, 2, 3)) + offset + np.log(settings.sum(axis=1))
    return Marginal(density, settings, total)


def draw_components(
    target: Target, state: State, given: Marginal, rng: np.random.Generator, *, setting: bool
) -> State:
    """With new shapes and sizes, and if asked a new `setting` of the shapes."""
    prior, shape_setting = target.prior, state.shape_setting
    sizes = prior.size_shares[:, :, categorical(given.size_settings, rng)]
    density = given.density * sizes.transpose(2, 0, 1)[:, :, None]
    by_shape = density.sum(axis=3)
    if setting:
        settings, _ = _by_setting(by_shape, target.shape_shares, prior.shape_settings)
        shape_setting = categorical(settings, rng)
    shape = categorical(by_shape * prior.shape_shares[:, :, shape_setting].transpose(2, 0, 1), rng)
    chain, block = np.arange(len(shape))[:, None], np.arange(shape.shape[1])
    size = categorical(density[chain, block, shape], rng)
    return state._replace(shape=shape, size=size, shape_setting=shape_setting)


class EffectsPrior(NamedTuple):
    """The normal prior of the mean effects, given the shapes and sizes."""

    precision: Floats
    """(C, K, K)"""
    precision_mean: Floats
    """(C, K) its product with their mean."""

    @classmethod
    def of(cls, target: Target, state: State) -> "EffectsPrior":
        prior, block, effect = target.prior, target.basis.block_of, np.arange(target.basis.width)
        shape, size = state.shape[:, block], state.size[:, block]
        variance = prior.sd_scale[block, shape, size] ** 2
        mean_scale = prior.mean_scale[block, shape, size]
        return cls(
            prior.precision[shape, effect] / variance[:, :, None],
            prior.precision_mean[shape, effect] * mean_scale / variance,
        )

    def __call__(self, effects: Floats) -> Floats:
        """(C,) the log density, up to a constant."""
        logs: Floats = np.vecdot(effects, self.gradient(effects / 2))
        return logs

    def gradient(self, effects: Floats) -> Floats:
        slopes: Floats = self.precision_mean - np.matvec(self.precision, effects)
        return slopes


def _by_setting(density: Floats, shares: Singles, settings: Floats) -> tuple[Floats, Floats]:
    """(C, H) the weight of each setting, and the (C,) logarithm of what it was divided by."""
    by_block = (density.transpose(1, 0, 2) + NEGLIGIBLE).astype(np.float32) @ shares
    logs = np.log(by_block, out=by_block).sum(axis=0).astype(float)
    top = logs.max(axis=1)
    return settings * np.exp(np.maximum(logs - top[:, None], -200.0)), top

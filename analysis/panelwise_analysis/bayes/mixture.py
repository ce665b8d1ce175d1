"""Gibbs updates of each block's shape and size, and of the settings that the blocks share."""

from typing import NamedTuple

import numpy as np

from panelwise_analysis.bayes.prior import GROUP_SPREAD, Prior
from panelwise_analysis.models.families.tiled_logit import Singles
from panelwise_design.arrays import Floats, Ints

_NEGLIGIBLE = 1e-18
"""Its square is still a normal number in single precision."""


class Weighing(NamedTuple):
    density: Floats
    """(C, B, S, Z) in proportion, within each block."""
    size_settings: Floats
    """(C, H) in proportion to their probability."""
    log_total: Floats
    """(C,) up to a constant."""


class Mixture:
    """The discrete part of C chains. Given it, the prior of effects and spreads is normal.

    Spreads are (C, T, B) over T tiers: experts, then groups. They carry a sign, which the
    likelihood ignores: a normal prior on them is a folded normal on the standard deviation.
    """

    def __init__(self, prior: Prior, chains: int, tiers: int, rng: np.random.Generator):
        self.prior, self.rng = prior, rng
        self._size_shares, self._shape_shares = (
            (shares + _NEGLIGIBLE).astype(np.float32)
            for shares in (prior.size_shares, prior.shape_shares)
        )
        self._blocks = np.arange(len(prior.basis.blocks))
        self._tier_scale = np.array([1.0, GROUP_SPREAD])[:tiers, None]
        self._shape_setting = _draw(np.tile(prior.shape_settings, (chains, 1)), self.rng)
        self._log_unit = tiers * np.log(prior.spread_unit)
        self.shared = rng.normal(size=(chains, tiers, 1))
        """The standard normal that all factors' spreads in a tier have in common."""
        self.unit = np.ones((chains, 1, len(self._blocks))) * self._tier_scale
        covariance = np.diag(prior.own_spread**2) + np.outer(*[prior.shared_spread] * 2)
        self._relative_precision = np.linalg.inv(covariance)

    def weigh(self, logs: Floats, spreads: Floats | None) -> Weighing:
        """Sum shapes, sizes and size settings out of the effects' (C, B, S, Z) log densities."""
        prior = self.prior
        if spreads is not None:
            logs += self._spread_logs(spreads)
        top = logs.max(axis=(2, 3), keepdims=True)
        # The floor keeps underflow, which is slow, out of the exponential.
        density = np.exp(np.maximum(logs - top, -100.0))
        shapes = prior.shape_shares[:, :, self._shape_setting].transpose(2, 0, 1)
        by_size = np.vecmat(shapes, density)
        settings, offset = _by_setting(by_size, self._size_shares, prior.size_settings)
        total = top.sum(axis=(1, 2, 3)) + offset + np.log(settings.sum(axis=1))
        return Weighing(density, settings, total)

    def draw(self, weighing: Weighing, shape_setting: bool = False) -> tuple[Ints, Ints]:
        """(C, B) shapes and sizes, after their settings. That of the shapes stays unless asked."""
        prior, rng = self.prior, self.rng
        sizes = prior.size_shares[:, :, _draw(weighing.size_settings, rng)]
        density = weighing.density * sizes.transpose(2, 0, 1)[:, :, None]
        by_shape = density.sum(axis=3)
        if shape_setting:
            settings, _ = _by_setting(by_shape, self._shape_shares, prior.shape_settings)
            self._shape_setting = _draw(settings, rng)
        shapes = prior.shape_shares[:, :, self._shape_setting].transpose(2, 0, 1)
        shape = _draw(by_shape * shapes, rng)
        chain = np.arange(len(density))[:, None]
        return shape, _draw(density[chain, self._blocks, shape], rng)

    def update(self, weighing: Weighing) -> None:
        """Draw the discrete part afresh, and set the normal prior that follows from it."""
        prior = self.prior
        self.shape, size = self.draw(weighing, shape_setting=True)
        self.unit = prior.spread_unit[self._blocks, self.shape, size][:, None] * self._tier_scale
        stretch, reach = (
            by[self._blocks, self.shape, size][:, prior.basis.block_of]
            for by in (prior.stretch, prior.reach)
        )
        shape, effect = self.shape[:, prior.basis.block_of], np.arange(prior.basis.width)
        self.precision: Floats = prior.precision[shape, effect] / stretch[:, :, None] ** 2
        """(C, K, K) of the effects."""
        self.pull: Floats = prior.pull[shape, effect] * reach / stretch**2
        """(C, K) their precision times their mean."""

    def spread_precision(self) -> Floats:
        """(C, T, B, B) of the spreads, with `shared` integrated out."""
        precision: Floats = self._relative_precision / self.unit[..., None]
        precision /= self.unit[:, :, None]
        return precision

    def draw_shared(self, spreads: Floats) -> None:
        loading = self.prior.shared_spread / self.prior.own_spread
        precision = 1 + loading @ loading
        mean = (spreads / self.unit / self.prior.own_spread) @ loading / precision
        self.shared = (mean + self.rng.normal(size=mean.shape) / np.sqrt(precision))[..., None]

    def spread_log_density(self, spreads: Floats) -> Floats:
        """(..., C, T, B) given `shared`, up to a constant."""
        own = spreads / self.unit - self.shared * self.prior.shared_spread
        logs: Floats = -0.5 * (own / self.prior.own_spread) ** 2
        return logs

    def _spread_logs(self, spreads: Floats) -> Floats:
        """(C, B, S, Z) the spreads' log density under each shape and size."""
        prior = self.prior
        own = spreads / self._tier_scale / prior.own_spread
        centre = self.shared * prior.shared_spread / prior.own_spread
        square, cross = ((own * x).sum(axis=1)[:, :, None, None] for x in (own, centre))
        logs: Floats = (cross - 0.5 * square / prior.spread_unit) / prior.spread_unit
        logs -= self._log_unit
        return logs


def _draw(weights: Floats, rng: np.random.Generator) -> Ints:
    """A position on the last axis, in proportion to its weight."""
    running = weights.cumsum(axis=-1)
    point = rng.random((*weights.shape[:-1], 1)) * running[..., -1:]
    drawn: Ints = (running < point).sum(axis=-1)
    return drawn


def _by_setting(density: Floats, shares: Singles, settings: Floats) -> tuple[Floats, Floats]:
    """(C, H) the weight of each setting, and the (C,) logarithm of what it was divided by."""
    by_block = (density.transpose(1, 0, 2) + _NEGLIGIBLE).astype(np.float32) @ shares
    logs = np.log(by_block, out=by_block).sum(axis=0).astype(float)
    top = logs.max(axis=1)
    return settings * np.exp(np.maximum(logs - top[:, None], -200.0)), top

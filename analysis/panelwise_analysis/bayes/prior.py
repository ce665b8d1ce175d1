"""The prior: each block of effects has one of S shapes and one of Z sizes.

Given both, the effects are normal. How likely each is depends on settings that all factors share
and that are learned from the answers.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from panelwise_analysis.bayes.basis import Block, EffectBasis
from panelwise_analysis.models.hyperparameters import HYPERPARAMETERS, Hyperparameters
from panelwise_design.arrays import Floats

FREE = 2
"""The position of that shape, after rising and falling. Borrowed shapes follow it."""


@dataclass(frozen=True)
class Normal:
    mean: Floats
    covariance: Floats


Borrowed = Mapping[str, tuple[Normal, ...]]
"""For each factor that another study shares: its effects if close to that study's, and if loose."""


class Prior:
    def __init__(
        self,
        basis: EffectBasis,
        borrowed: Borrowed | None = None,
        constants: Hyperparameters = HYPERPARAMETERS,
    ):
        self.basis, self.constants = basis, constants
        self.sizes = sizes = np.geomspace(*constants.sizes)
        gone, whole = constants.direction_fades
        lean = np.clip(np.log(sizes / gone) / np.log(whole / gone), 0.0, 1.0)
        borrowed = borrowed or {}
        blocks, width = basis.blocks, basis.width
        shapes = 5 if borrowed else 3
        self.mean = np.zeros((shapes, width))
        self.covariance = np.zeros((shapes, width, width))
        self.precision = np.zeros((shapes, width, width))
        """At a `sd_scale` of 1. Block-diagonal, as `covariance` is."""
        self.sd_scale = np.ones((len(blocks), shapes, len(sizes)))
        """(B, S, Z) what the shape's standard deviations are multiplied by."""
        self.mean_scale = np.ones_like(self.sd_scale)
        """(B, S, Z) what its mean is multiplied by."""
        self.spread_unit = np.ones_like(self.sd_scale)
        """(B, S, Z) what the block's relative spread between experts is multiplied by."""
        log_determinant = np.zeros((len(blocks), shapes))
        for b, block in enumerate(blocks):
            own, forms = block.columns, _shapes(block, constants)
            forms += borrowed.get(block.name, (forms[FREE],) * 2)
            for s, form in enumerate(forms[:shapes]):
                self.mean[s, own], self.covariance[s, own, own] = form.mean, form.covariance
                self.precision[s, own, own] = np.linalg.inv(form.covariance)
                log_determinant[b, s] = np.linalg.slogdet(form.covariance)[1]
                if s > FREE:
                    self.spread_unit[b, s] = np.linalg.norm(form.mean) + constants.spread_floor
                elif block.role != "constant":
                    rest = (1 - lean**2 * (form.mean @ form.mean)) / np.trace(form.covariance)
                    self.sd_scale[b, s], self.mean_scale[b, s] = sizes * np.sqrt(rest), sizes * lean
                    self.spread_unit[b, s] = sizes + constants.spread_floor
        self.precision_mean: Floats = np.einsum("skl,sl->sk", self.precision, self.mean)
        """(S, K) precision times mean."""
        offset = ((self.precision_mean * self.mean) @ basis.membership).T[:, :, None]
        offset = offset * (self.mean_scale / self.sd_scale) ** 2 + log_determinant[:, :, None]
        widths = basis.membership.sum(axis=0)[:, None, None]
        self._log_constant = -0.5 * offset - widths * np.log(self.sd_scale)
        self.size_settings, self.size_shares = _size_shares(blocks, sizes, constants)
        """(H,) prior probabilities of the shared settings, and (B, Z, H) the shares they give."""
        self.shape_settings, self.shape_shares = _shape_shares(blocks, borrowed, constants)
        """Likewise (H',) and (B, S, H')."""
        constant = np.array([block.role == "constant" for block in blocks])
        self.shared_spread = np.where(constant, 0.0, constants.shared_spread)
        self.own_spread = np.where(constant, constants.constant_spread, constants.own_spread)
        for b, block in enumerate(blocks):
            if block.gaps is not None:
                self.own_spread[b] = constants.cut_spreads[block.gaps]
        relative = np.diag(self.own_spread**2) + np.outer(self.shared_spread, self.shared_spread)
        self.spread_precision = np.linalg.inv(relative)
        """(B, B) of the relative spreads, with their shared part integrated out."""
        self.spread_shape = np.concatenate([_spread_shape(block, constants) for block in blocks])
        """(K,) how a block's spread is divided over its effects."""

    def log_densities(self, effects: Floats) -> Floats:
        """(C, B, S, Z) of (C, K) effects under each shape and size, up to a constant."""
        square = ((effects @ self.precision) * effects) @ self.basis.membership
        linear = (effects * self.precision_mean[:, None]) @ self.basis.membership
        square, linear = (part.transpose(1, 2, 0)[..., None] for part in (square, linear))
        densities: Floats = (linear * self.mean_scale - 0.5 * square) / self.sd_scale**2
        densities += self._log_constant
        return densities

    def draw(self, rng: np.random.Generator) -> Floats:
        """(K,) effects, in their linear form."""
        size_setting, shape_setting = (
            rng.choice(len(p), p=p) for p in (self.size_settings, self.shape_settings)
        )
        effects = np.empty(self.basis.width)
        for b, block in enumerate(self.basis.blocks):
            s = rng.choice(len(self.mean), p=self.shape_shares[b, :, shape_setting])
            z = rng.choice(len(self.sizes), p=self.size_shares[b, :, size_setting])
            own = block.columns
            noise = np.linalg.cholesky(self.covariance[s, own, own]) @ rng.normal(size=block.width)
            effects[own] = (
                self.mean_scale[b, s, z] * self.mean[s, own] + self.sd_scale[b, s, z] * noise
            )
        return self.basis.cuts.linear(effects) if self.basis.cuts else effects


def _shapes(block: Block, constants: Hyperparameters) -> tuple[Normal, ...]:
    """Rising, falling and free, each of mean square size 1."""
    variance = constants.constant_sd**2 if block.role == "constant" else 1 / block.width
    if block.gaps is not None:
        variance = constants.cut_sds[block.gaps] ** 2 / block.width
    free = Normal(np.zeros(block.width), variance * np.eye(block.width))
    if block.contrasts is None:
        return free, free, free
    count = len(block.contrasts)
    from_steps = block.contrasts.T @ np.tri(count, count - 1, -1) / count
    variation = constants.step_variation
    mean, covariance = from_steps.sum(axis=1), variation**2 * from_steps @ from_steps.T
    if len(mean) == 1:
        covariance = constants.single_step_variation**2 * np.outer(mean, mean)
    square = mean @ mean + np.trace(covariance)
    mean, covariance = mean / np.sqrt(square), covariance / square
    if (sets := block.width // len(mean)) > 1:
        # A trend may favour any of a choice's answers, so it has a shape but no sign.
        trend = Normal(free.mean, np.kron(covariance + np.outer(mean, mean), np.eye(sets) / sets))
        return trend, trend, free
    return Normal(mean, covariance), Normal(-mean, covariance), free


def _spread_shape(block: Block, constants: Hyperparameters) -> Floats:
    shape = np.ones(block.width)
    if block.factor and (block.factor.numeric or block.factor.direction != "unknown"):
        assert block.contrasts is not None
        shape.reshape(block.contrasts.shape[1], -1)[1:] = constants.bend_spread
    return shape / np.linalg.norm(shape)


def _log_normal(sizes: Floats, median: Floats | float, log_sd: Floats | float) -> Floats:
    """(..., Z) from a median and a standard deviation that have a last axis of length 1."""
    shares: Floats = np.exp(-0.5 * (np.log(sizes / median) / log_sd) ** 2) + 1e-30
    shares /= shares.sum(axis=-1, keepdims=True)
    return shares


def _size_shares(
    blocks: tuple[Block, ...], sizes: Floats, constants: Hyperparameters
) -> tuple[Floats, Floats]:
    factors = sum(block.role == "factor" for block in blocks)
    grid = product(np.linspace(-3.5, 3.5, 11), constants.size_log_sds, constants.idle_shares)
    z, log_sd, idle = np.array(list(grid)).T[..., None]
    settings = np.exp(-0.5 * z**2)[:, 0]
    # The median at which the factors' mean squares add up to the square of the total.
    total = constants.total_size * np.exp(constants.total_size_log_sd * z)
    median = total / np.sqrt(factors * (1 - idle)) * np.exp(-(log_sd**2))
    idle_sizes = _log_normal(sizes, constants.idle_size, constants.idle_size_log_sd)
    alone = (1 - idle) * _log_normal(sizes, median, log_sd) + idle * idle_sizes
    usual = constants.interaction_size * total / np.sqrt(factors)
    crossed = _log_normal(sizes, usual, constants.interaction_size_log_sd)
    crossed = (1 - constants.idle_interactions) * crossed + constants.idle_interactions * idle_sizes
    shares = [crossed if b.role == "interaction" else alone for b in blocks]
    return settings / settings.sum(), np.ascontiguousarray(np.transpose(shares, (0, 2, 1)))


def _shape_shares(
    blocks: tuple[Block, ...], borrowed: Borrowed, constants: Hyperparameters
) -> tuple[Floats, Floats]:
    settings, shares = [], []
    for (p, (right, wrong, free)), (q, undeclared), (r, alike) in product(
        constants.declared, constants.undeclared, constants.borrowed if borrowed else [(1.0, ())]
    ):
        by_direction = {
            "raises": (right, wrong, free),
            "lowers": (wrong, right, free),
            "unknown": undeclared,
        }
        rows = []
        for block in blocks:
            own = by_direction[block.factor.direction] if block.factor else (0.0, 0.0, 1.0)
            lent = np.array(alike) * (block.name in borrowed)
            rows.append([*np.array(own) * (1 - lent.sum()), *lent])
        settings.append(p * q * r)
        shares.append(rows)
    return np.array(settings), np.ascontiguousarray(np.transpose(shares, (1, 2, 0)))

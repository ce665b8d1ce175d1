"""The prior: each block of effects has one of S shapes and one of Z sizes.

Given both, the effects are normal. How likely each is depends on settings that all factors share
and that are learned from the answers. docs/methods/bayes.md gives the reasons for the numbers.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from panelwise_analysis.bayes.basis import Block, EffectBasis
from panelwise_design.arrays import Floats

SIZES = np.geomspace(0.03, 10.0, 24)
"""The standard deviations in log-odds that a factor's contribution can have."""
TOTAL_SIZE, TOTAL_SIZE_LOG_SD = 2.5, 0.55
CONSTANT_SD = 2.5
STEP_VARIATION = 0.7
"""The standard deviation of one ordered factor's steps, over their mean."""
INTERACTION_SIZE = 1 / 3
LENIENCY_SPREAD = 1.0
SHARED_SPREAD, OWN_SPREAD, SPREAD_FLOOR = 0.3, 0.15, 0.25
"""Experts differ on a factor by |shared + own| times (its size + the floor)."""
GROUP_SPREAD = 0.7
"""The prior spread between groups, over that between experts."""

RISING, FALLING, FREE = 0, 1, 2
_SIZE_LOG_SDS = (0.35, 0.65, 1.0)
_IDLE_SHARES = (0.03, 0.25)
_KIND_GAPS = np.linspace(-1.5, 1.5, 5)
_KIND_GAP_SD = 0.8
"""Of the log size of factors with several weights less that of factors with one: either way."""
_IDLE_INTERACTIONS = 0.3
_IDLE_SIZE = 0.035
_LEAN = np.clip(np.log(SIZES / 0.04) / np.log(0.12 / 0.04), 0.0, 1.0)
"""A factor that does next to nothing has no direction, so that its interval can hold zero."""
# Rows: the prior probability of a setting, then the shares that it gives to the shapes.
DECLARED = ((0.95, (0.97, 0.015, 0.015)), (0.05, (0.5, 0.3, 0.2)))
"""As declared, the other way, free."""
_UNDECLARED = (
    (0.5, (0.3, 0.3, 0.4)),
    (0.15, (0.8, 0.1, 0.1)),
    (0.15, (0.1, 0.8, 0.1)),
    (0.2, (0.02, 0.02, 0.96)),
)
_BORROWED = ((0.4, (0.9, 0.07)), (0.35, (0.15, 0.7)), (0.25, (0.02, 0.08)))
"""Close to the other study, loosely like it; the rest is as if there were no other study."""


@dataclass(frozen=True)
class Normal:
    mean: Floats
    covariance: Floats


Borrowed = Mapping[str, tuple[Normal, ...]]
"""For each factor that another study shares: its effects if close to that study's, and if loose."""


class Prior:
    def __init__(self, basis: EffectBasis, borrowed: Borrowed | None = None):
        self.basis = basis
        borrowed = borrowed or {}
        blocks, width = basis.blocks, basis.width
        shapes = 5 if borrowed else 3
        self.mean = np.zeros((shapes, width))
        self.covariance = np.zeros((shapes, width, width))
        self.precision = np.zeros((shapes, width, width))
        """At a `stretch` of 1. Block-diagonal, as `covariance` is."""
        self.stretch = np.ones((len(blocks), shapes, len(SIZES)))
        """(B, S, Z) what the shape's standard deviations are multiplied by."""
        self.reach = np.ones_like(self.stretch)
        """(B, S, Z) what its mean is multiplied by."""
        self.spread_unit = np.ones_like(self.stretch)
        """(B, S, Z) what the block's relative spread between experts is multiplied by."""
        log_determinant = np.zeros((len(blocks), shapes))
        for b, block in enumerate(blocks):
            own, forms = block.columns, _shapes(block)
            forms += borrowed.get(block.name, (forms[FREE],) * 2)
            for s, form in enumerate(forms[:shapes]):
                self.mean[s, own], self.covariance[s, own, own] = form.mean, form.covariance
                self.precision[s, own, own] = np.linalg.inv(form.covariance)
                log_determinant[b, s] = np.linalg.slogdet(form.covariance)[1]
                if s > FREE:
                    self.spread_unit[b, s] = np.linalg.norm(form.mean) + SPREAD_FLOOR
                elif block.role != "constant":
                    rest = (1 - _LEAN**2 * (form.mean @ form.mean)) / np.trace(form.covariance)
                    self.stretch[b, s], self.reach[b, s] = SIZES * np.sqrt(rest), SIZES * _LEAN
                    self.spread_unit[b, s] = SIZES + SPREAD_FLOOR
        self.pull: Floats = np.einsum("skl,sl->sk", self.precision, self.mean)
        """(S, K) precision times mean."""
        offset = ((self.pull * self.mean) @ basis.membership).T[:, :, None]
        offset = offset * (self.reach / self.stretch) ** 2 + log_determinant[:, :, None]
        widths = basis.membership.sum(axis=0)[:, None, None]
        self._log_constant = -0.5 * offset - widths * np.log(self.stretch)
        self.size_settings, self.size_shares = _size_shares(blocks)
        """(H,) prior probabilities of the shared settings, and (B, Z, H) the shares they give."""
        self.shape_settings, self.shape_shares = _shape_shares(blocks, borrowed)
        """Likewise (H',) and (B, S, H')."""
        constant = np.array([block.role == "constant" for block in blocks])
        self.shared_spread = np.where(constant, 0.0, SHARED_SPREAD)
        self.own_spread = np.where(constant, LENIENCY_SPREAD, OWN_SPREAD)
        self.spread_shape = np.concatenate([_spread_shape(block) for block in blocks])
        """(K,) how a block's spread is divided over its effects."""

    def log_densities(self, effects: Floats) -> Floats:
        """(C, B, S, Z) of (C, K) effects under each shape and size, up to a constant."""
        square = ((effects @ self.precision) * effects) @ self.basis.membership
        linear = (effects * self.pull[:, None]) @ self.basis.membership
        square, linear = (part.transpose(1, 2, 0)[..., None] for part in (square, linear))
        densities: Floats = (linear * self.reach - 0.5 * square) / self.stretch**2
        densities += self._log_constant
        return densities

    def draw(self, rng: np.random.Generator) -> Floats:
        """(K,) effects."""
        size_setting, shape_setting = (
            rng.choice(len(p), p=p) for p in (self.size_settings, self.shape_settings)
        )
        effects = np.empty(self.basis.width)
        for b, block in enumerate(self.basis.blocks):
            s = rng.choice(len(self.mean), p=self.shape_shares[b, :, shape_setting])
            z = rng.choice(len(SIZES), p=self.size_shares[b, :, size_setting])
            own = block.columns
            noise = np.linalg.cholesky(self.covariance[s, own, own]) @ rng.normal(size=block.width)
            effects[own] = self.reach[b, s, z] * self.mean[s, own] + self.stretch[b, s, z] * noise
        return effects


def _shapes(block: Block) -> tuple[Normal, ...]:
    """Rising, falling and free, each of mean square size 1."""
    variance = CONSTANT_SD**2 if block.role == "constant" else 1 / block.width
    free = Normal(np.zeros(block.width), variance * np.eye(block.width))
    if block.contrasts is None:
        return free, free, free
    count = len(block.contrasts)
    from_steps = block.contrasts.T @ np.tri(count, count - 1, -1) / count
    mean, covariance = from_steps.sum(axis=1), STEP_VARIATION**2 * from_steps @ from_steps.T
    if block.width == 1:
        # A single weight has no steps to vary. This only fills the gaps between the sizes.
        covariance = np.outer(mean, mean) / 9
    square = mean @ mean + np.trace(covariance)
    mean, covariance = mean / np.sqrt(square), covariance / square
    return Normal(mean, covariance), Normal(-mean, covariance), free


def _spread_shape(block: Block) -> Floats:
    shape = np.ones(block.width)
    if block.factor and (block.factor.numeric or block.factor.direction != "unknown"):
        # Experts differ more on how much an ordered factor counts than on how it bends.
        shape[1:] = 0.5
    return shape / np.linalg.norm(shape)


def _log_normal(median: Floats | float, log_sd: Floats | float) -> Floats:
    """(..., Z) from a median and a standard deviation that have a last axis of length 1."""
    shares: Floats = np.exp(-0.5 * (np.log(SIZES / median) / log_sd) ** 2) + 1e-30
    shares /= shares.sum(axis=-1, keepdims=True)
    return shares


def _size_shares(blocks: tuple[Block, ...]) -> tuple[Floats, Floats]:
    several = np.array([block.width > 1 for block in blocks if block.factor])
    gaps = _KIND_GAPS if several.any() and not several.all() else [0.0]
    grid = product(np.linspace(-3.5, 3.5, 11), _SIZE_LOG_SDS, _IDLE_SHARES, gaps)
    z, log_sd, idle, gap = np.array(list(grid)).T[..., None]
    settings = np.exp(-0.5 * (z**2 + (gap / _KIND_GAP_SD) ** 2))[:, 0]
    # The median at which the factors' mean squares add up to the square of the total.
    count = np.exp(2 * gap * several).sum(axis=1, keepdims=True) * (1 - idle)
    total = TOTAL_SIZE * np.exp(TOTAL_SIZE_LOG_SD * z)
    median = total / np.sqrt(count) * np.exp(-(log_sd**2))
    idle_sizes = _log_normal(_IDLE_SIZE, 0.5)
    one, more = (
        (1 - idle) * _log_normal(m, log_sd) + idle * idle_sizes
        for m in (median, median * np.exp(gap))
    )
    crossed = _log_normal(INTERACTION_SIZE * total / np.sqrt(len(several)), 1.0)
    crossed = (1 - _IDLE_INTERACTIONS) * crossed + _IDLE_INTERACTIONS * idle_sizes
    shares = [crossed if b.role == "interaction" else more if b.width > 1 else one for b in blocks]
    return settings / settings.sum(), np.ascontiguousarray(np.transpose(shares, (0, 2, 1)))


def _shape_shares(blocks: tuple[Block, ...], borrowed: Borrowed) -> tuple[Floats, Floats]:
    settings, shares = [], []
    for (p, (right, wrong, free)), (q, undeclared), (r, alike) in product(
        DECLARED, _UNDECLARED, _BORROWED if borrowed else [(1.0, ())]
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

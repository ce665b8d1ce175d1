"""A proposal that draws all effects afresh, with their shapes, sizes and settings summed out.

Given its size a small effect can hardly move, and given the effect its size hardly can; and with
many levels the shapes hardly overlap. A jump gets past both. It draws from the prior times a normal
stand-in for the likelihood. A random field (Hubbard and Stratonovich's device) makes that stand-in
independent between blocks, so that the mixture can be summed exactly.
"""

import numpy as np

from panelwise_analysis.bayes.prior import Prior
from panelwise_analysis.models.sampling import matrix_root
from panelwise_design.arrays import Floats, Ints


class Jump:
    def __init__(self, prior: Prior, information: Floats):
        self._basis, self.information = prior.basis, information
        width, own = prior.basis.width, prior.basis.block_of
        within = information * (own[:, None] == own) + 1e-3 * np.eye(width)
        whiten = np.linalg.inv(np.linalg.cholesky(within))
        self._precision = within * np.linalg.eigvalsh(whiten @ information @ whiten.T)[-1]
        """Block-diagonal, and no smaller than the information in any direction."""
        self._excess = self._precision - information
        self._excess_root = matrix_root(self._excess)
        # For each shape, axes along which both its covariance and that precision are diagonal.
        self._axes, strengths = np.zeros_like(prior.covariance), np.zeros_like(prior.mean)
        for block in prior.basis.blocks:
            c = block.columns
            root = np.linalg.cholesky(prior.covariance[:, c, c])
            strengths[:, c], turn = np.linalg.eigh(root.mT @ self._precision[c, c] @ root)
            self._axes[:, c, c] = root @ turn
        mean = np.linalg.solve(self._axes, prior.mean[..., None]).swapaxes(0, 1)
        variance = prior.stretch[own] ** 2
        self._pull = prior.reach[own] * mean / variance
        self._variance = 1 / (1 / variance + strengths.T[..., None])
        """(K, S, Z) of the effects along the axes, given the stand-in."""
        self._log_constant = np.log(variance / self._variance) + self._pull**2 * variance

    def field(self, effects: Floats, rng: np.random.Generator) -> Floats:
        field: Floats = (
            effects @ self._excess + rng.normal(size=effects.shape) @ self._excess_root.T
        )
        return field

    def log_field(self, field: Floats, effects: Floats) -> Floats:
        """(C,) the field's log density, as far as it depends on the effects."""
        logs: Floats = np.vecdot(effects, field - 0.5 * effects @ self._excess)
        return logs

    def log_stand_in(self, pull: Floats, effects: Floats) -> Floats:
        logs: Floats = np.vecdot(effects, pull - 0.5 * effects @ self._precision)
        return logs

    def log_evidence(self, pull: Floats) -> Floats:
        """(C, B, S, Z) the stand-in's mean under each block's shapes and sizes."""
        logs = self._along(pull)[..., None] + self._pull
        logs = logs * logs * self._variance - self._log_constant
        by_block = 0.5 * self._basis.membership.T @ logs.reshape(*pull.shape, -1)
        evidence: Floats = by_block.reshape(len(pull), -1, *logs.shape[2:])
        return evidence

    def draw(self, pull: Floats, shape: Ints, size: Ints, rng: np.random.Generator) -> Floats:
        """(C, K) effects, given the (C, B) shapes and sizes."""
        shape, size = shape[:, self._basis.block_of], size[:, self._basis.block_of]
        effect, chain = np.arange(pull.shape[1]), np.arange(len(pull))[:, None]
        variance = self._variance[effect, shape, size]
        along = (
            self._along(pull)[chain, effect, shape] + self._pull[effect, shape, size]
        ) * variance
        along += np.sqrt(variance) * rng.normal(size=along.shape)
        effects: Floats = np.matvec(self._axes[shape, effect], along)
        return effects

    def _along(self, pull: Floats) -> Floats:
        return (pull @ self._axes).transpose(1, 2, 0)

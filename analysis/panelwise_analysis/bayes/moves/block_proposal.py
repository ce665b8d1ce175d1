"""A proposal of all effects: the mixture prior times a normal approximation of the likelihood.

An auxiliary normal vector (the Hubbard-Stratonovich transformation) makes that likelihood
independent between blocks, so that shapes and sizes can be summed out exactly.
"""

import numpy as np

from panelwise_analysis.bayes.prior import Prior
from panelwise_analysis.models.sampling import matrix_root
from panelwise_design.arrays import Floats, Ints


class BlockProposal:
    def __init__(self, prior: Prior, information: Floats):
        self._basis = prior.basis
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
        variance = prior.sd_scale[own] ** 2
        self._precision_mean = prior.mean_scale[own] * mean / variance
        self._variance = 1 / (1 / variance + strengths.T[..., None])
        """(K, S, Z) of the effects along the axes, given the normal likelihood."""
        self._log_constant = np.log(variance / self._variance) + self._precision_mean**2 * variance

    def auxiliary(self, effects: Floats, rng: np.random.Generator) -> Floats:
        auxiliary: Floats = (
            effects @ self._excess + rng.normal(size=effects.shape) @ self._excess_root.T
        )
        return auxiliary

    def log_auxiliary(self, auxiliary: Floats, effects: Floats) -> Floats:
        """(C,) the auxiliary's log density, as far as it depends on the effects."""
        logs: Floats = np.vecdot(effects, auxiliary - 0.5 * effects @ self._excess)
        return logs

    def log_likelihood(self, linear: Floats, effects: Floats) -> Floats:
        logs: Floats = np.vecdot(effects, linear - 0.5 * effects @ self._precision)
        return logs

    def log_evidence(self, linear: Floats) -> Floats:
        """(C, B, S, Z) the normal likelihood's mean under each block's shapes and sizes."""
        logs = self._along(linear)[..., None] + self._precision_mean
        logs = logs * logs * self._variance - self._log_constant
        by_block = 0.5 * self._basis.membership.T @ logs.reshape(*linear.shape, -1)
        evidence: Floats = by_block.reshape(len(linear), -1, *logs.shape[2:])
        return evidence

    def draw(self, linear: Floats, shape: Ints, size: Ints, rng: np.random.Generator) -> Floats:
        """(C, K) effects, given the (C, B) shapes and sizes."""
        shape, size = shape[:, self._basis.block_of], size[:, self._basis.block_of]
        effect, chain = np.arange(linear.shape[1]), np.arange(len(linear))[:, None]
        variance = self._variance[effect, shape, size]
        along = (
            self._along(linear)[chain, effect, shape] + self._precision_mean[effect, shape, size]
        ) * variance
        along += np.sqrt(variance) * rng.normal(size=along.shape)
        effects: Floats = np.matvec(self._axes[shape, effect], along)
        return effects

    def _along(self, linear: Floats) -> Floats:
        return (linear @ self._axes).transpose(1, 2, 0)

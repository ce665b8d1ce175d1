"""Proposals that take a factor with many levels from one shape or size to another in one move.

With many levels the shapes hardly overlap, so small steps seldom get from one to the next. A jump
draws the factor's effects afresh from the prior times a normal stand-in for the likelihood.
"""

import numpy as np

from panelwise_analysis.bayes.mixture import draw_positions
from panelwise_analysis.bayes.prior import Prior
from panelwise_design.arrays import Floats

NARROWEST = 4
"""Blocks with fewer effects mix well without jumps."""


class Jump:
    def __init__(self, prior: Prior, block: int, information: Floats):
        self.block, self.columns = block, prior.basis.blocks[block].columns
        own = self.columns
        self.information = information[own, own]
        # For each shape, axes along which both its covariance and the information are diagonal.
        root = np.linalg.cholesky(prior.covariance[:, own, own])
        strengths, turn = np.linalg.eigh(root.mT @ self.information @ root)
        self._axes = root @ turn
        mean = np.linalg.solve(self._axes, prior.mean[:, own, None]).mT
        variance = prior.stretch[block, :, :, None] ** 2
        self._pull = prior.reach[block, :, :, None] * mean / variance
        self._precision = 1 / variance + strengths[:, None]
        """(S, Z, k) of the effects along the axes, given the stand-in."""
        self._log_constant = np.log(self._precision * variance) + self._pull**2 * variance

    def log_evidence(self, pull: Floats, log_shares: Floats) -> Floats:
        """(C, S·Z) each shape and size's share times the stand-in's mean under it."""
        logs = self._combined(pull) ** 2 / self._precision - self._log_constant
        evidence: Floats = (log_shares + 0.5 * logs.sum(axis=3)).reshape(len(pull), -1)
        return evidence

    def log_stand_in(self, pull: Floats, effects: Floats) -> Floats:
        logs: Floats = np.vecdot(effects, pull - 0.5 * effects @ self.information)
        return logs

    def draw(self, pull: Floats, log_evidence: Floats, rng: np.random.Generator) -> Floats:
        """(C, k) effects."""
        drawn = draw_positions(np.exp(log_evidence - log_evidence.max(axis=1)[:, None]), rng)
        shape, size = np.unravel_index(drawn, self._precision.shape[:2])
        precision = self._precision[shape, size]
        along = self._combined(pull)[np.arange(len(pull)), shape, size]
        along += np.sqrt(precision) * rng.normal(size=along.shape)
        effects: Floats = np.matvec(self._axes[shape], along / precision)
        return effects

    def _combined(self, pull: Floats) -> Floats:
        combined: Floats = (pull @ self._axes).swapaxes(0, 1)[:, :, None] + self._pull
        return combined

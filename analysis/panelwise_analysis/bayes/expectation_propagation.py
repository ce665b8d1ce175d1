"""The normal prior that acts as the mixture does, given what the answers say.

This is expectation propagation, with the effects within a block taken to be independent.
"""

import numpy as np

from panelwise_analysis.bayes.prior import Prior
from panelwise_design.arrays import Floats

_WEAKEST = 0.5
"""A site has at least this much of the whole mixture's precision, which keeps it proper."""
_LONGEST_MOVE = 0.5
"""Of a site with graded answers, in its standard deviations. A few scenarios then say so much that
all sites would move at once to explain the same answers, and overshoot further each time."""


class Sites:
    """An independent normal in the place of each effect's prior, improved by each `update`."""

    def __init__(self, prior: Prior):
        self._prior, own = prior, prior.basis.block_of
        self._mean = prior.mean_scale[own] * prior.mean.T[:, :, None]
        self._variance = prior.sd_scale[own] ** 2 * prior.covariance.diagonal(0, 1, 2).T[:, :, None]
        shares = self._shares(np.ones_like(prior.sd_scale))[own]
        mean, variance = _moments(shares, self._mean, self._variance)
        self.precision, self.precision_mean = 1 / variance, mean / variance
        self._least = _WEAKEST * self.precision

    def update(self, mean: Floats, variance: Floats) -> None:
        """From the posterior's (K,) means and variances under the present sites."""
        basis = self._prior.basis
        # The cavity: what the answers, and the other effects' priors, say of each effect.
        precision = np.maximum(1 / variance - self.precision, 1e-6)
        precision_mean = mean / variance - self.precision_mean
        p, h = precision[:, None, None], precision_mean[:, None, None]
        kept = 1 / (1 + p * self._variance)
        means = kept * (self._mean + h * self._variance)
        logs = 0.5 * (np.log(kept) + (h - p * self._mean) * means + h * self._mean)
        logs = (basis.membership.T @ logs.reshape(len(mean), -1)).reshape(-1, *logs.shape[1:])
        evidence = np.exp(np.maximum(logs - logs.max(axis=(1, 2), keepdims=True), -200.0))
        shares = self._shares(evidence)[basis.block_of]
        mean, variance = _moments(shares, means, kept * self._variance)
        before = self.precision_mean / self.precision
        self.precision = np.maximum(1 / variance - precision, self._least)
        self.precision_mean = mean * (precision + self.precision) - precision_mean
        if basis.cuts:
            unmoved, most = before * self.precision, _LONGEST_MOVE * np.sqrt(self.precision)
            self.precision_mean = self.precision_mean.clip(unmoved - most, unmoved + most)

    def _shares(self, evidence: Floats) -> Floats:
        """(B, S, Z) the probability of each shape and size, given its (B, S, Z) likelihood."""
        prior = self._prior
        shapes = prior.shape_shares @ prior.shape_settings
        sizes = _averaged(np.vecmat(shapes, evidence), prior.size_shares, prior.size_settings)
        shapes = _averaged(np.matvec(evidence, sizes), prior.shape_shares, prior.shape_settings)
        shares: Floats = evidence * shapes[:, :, None] * sizes[:, None]
        shares /= shares.sum(axis=(1, 2), keepdims=True)
        return shares


def _averaged(evidence: Floats, shares: Floats, settings: Floats) -> Floats:
    """Each block's prior shares, averaged over the settings that the other blocks suggest."""
    logs = np.log(np.vecmat(evidence, shares) + 1e-300)
    others = logs.sum(axis=0) - logs
    averaged: Floats = np.matvec(shares, settings * np.exp(others - others.max(axis=1)[:, None]))
    return averaged


def _moments(shares: Floats, means: Floats, variances: Floats) -> tuple[Floats, Floats]:
    mean = (shares * means).sum(axis=(1, 2))
    return mean, (shares * (variances + means**2)).sum(axis=(1, 2)) - mean**2

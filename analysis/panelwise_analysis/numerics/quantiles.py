"""The ends of 95% intervals."""

import math

import numpy as np

from panelwise_design.arrays import Floats

Z = 1.959963984540054
"""The half-width of a normal 95% interval, in standard errors."""


def cornish_fisher(mean: Floats, variance: Floats, third: Floats) -> Floats:
    """(2, ...) the 2.5th and 97.5th percentiles, from the mean and the central moments.

    Moments vary far less than the draws in a tail.
    """
    centre = mean + (Z**2 - 1) / 6 * third / (variance + 1e-300)
    margin = Z * np.sqrt(variance)
    return np.array([centre - margin, centre + margin])


def smooth_ends(draws: Floats) -> Floats:
    """`cornish_fisher` of the draws on the last axis."""
    count = draws.shape[-1]
    mean = np.add.reduce(draws, axis=-1) / count
    gaps = draws - mean[..., None]
    variance, third = np.vecdot(gaps, gaps), np.vecdot(gaps * gaps, gaps)
    return cornish_fisher(mean, variance.astype(float, copy=False) / count, third / count)


def wilson(share: float, size: float, critical: float = Z) -> tuple[float, float]:
    """Wilson's interval for a share of `size` independent trials."""
    pull = critical**2 / size
    margin = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ((share + pull / 2 + side * margin) / (1 + pull) for side in (-1, 1))
    return min(max(low, 0.0), share), max(min(high, 1.0), share)

"""The ends of a 95% interval from moments, which vary far less than the draws in a tail."""

import numpy as np

from panelwise_design.arrays import Floats

_Z = 1.959963984540054


def cornish_fisher(mean: Floats, variance: Floats, third: Floats) -> Floats:
    """(2, ...) the 2.5th and 97.5th percentiles, from the mean and the central moments."""
    centre = mean + (_Z**2 - 1) / 6 * third / (variance + 1e-300)
    margin = _Z * np.sqrt(variance)
    return np.array([centre - margin, centre + margin])


def smooth_ends(draws: Floats) -> Floats:
    """`cornish_fisher` of the draws on the last axis."""
    count = draws.shape[-1]
    mean = np.add.reduce(draws, axis=-1) / count
    gaps = draws - mean[..., None]
    variance, third = np.vecdot(gaps, gaps), np.vecdot(gaps * gaps, gaps)
    return cornish_fisher(mean, variance / count, third / count)

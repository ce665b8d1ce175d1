"""A few draws that stand for all: they have the same moments, up to the third."""

import numpy as np

from panelwise_analysis.models.sampling import whitened
from panelwise_design.arrays import Bools, Floats, Ints

_STEPS, _MOMENTUM = 12, 0.5
_AT_ONCE = 1_000


def thinned(draws: Floats, count: int, strata: Bools | None = None) -> tuple[Ints, Floats]:
    """Which of the (D, P) draws are kept, and the (count, P) places that they are moved to.

    Any linear combination of what is kept has the mean and variance that it has in all draws, and
    nearly the skewness. Where P is over half of `count`, only each column's own two are matched.
    Draws that are alike in the (·, D) `strata` get their share of the places, the last row first.
    """
    centre, sd = draws.mean(axis=0), draws.std(axis=0)
    every = (draws - centre) / sd
    if 2 * draws.shape[1] > count:
        kept = np.linspace(0, len(draws) - 1, count).astype(np.int64)
        few = every[kept] - every[kept].mean(axis=0)
        return kept, centre + sd * few / few.std(axis=0)
    root = np.linalg.cholesky(every.T @ every / len(every))
    every = every @ np.linalg.inv(root).T
    # Even steps from the centre outwards keep the weight of the tails too.
    outwards = np.lexsort((np.vecdot(every, every), *(() if strata is None else strata)))
    kept = np.sort(outwards[((np.arange(count) + 0.5) * len(every) / count).astype(np.int64)])
    # A column that is seldom anything but zero may be nothing else in the draws that are kept.
    jitter = 0.01 * np.random.default_rng(0).normal(size=(count, every.shape[1]))
    few, velocity = _standardised(every[kept] + jitter), np.zeros(())
    for _ in range(_STEPS):
        # Descend the squared difference between the two tensors of third moments. A far draw
        # counts much in its own gradient, and so takes a shorter step.
        curvature = 6 + 3 * np.vecdot(few, few)[:, None] ** 2 / count
        velocity = _MOMENTUM * velocity + (_third(every, few) - _third(few, few)) / curvature
        few = _standardised(few + velocity)
    return kept, centre + sd * (few @ root.T)


def _third(draws: Floats, at: Floats) -> Floats:
    """(M, P) the draws' third moments, contracted twice with each of the (M, P) points."""
    points, total = at.astype(np.float32), np.zeros(at.shape)
    for start in range(0, len(draws), _AT_ONCE):
        part = draws[start : start + _AT_ONCE].astype(np.float32)
        total += np.square(points @ part.T) @ part
    return total / len(draws)


def _standardised(draws: Floats) -> Floats:
    return whitened(draws - draws.mean(axis=0))

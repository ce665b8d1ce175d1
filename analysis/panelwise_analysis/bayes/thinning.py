"""A few draws that stand for all: the same mean and covariance, and nearly the same shape."""

from itertools import cycle, islice

import numpy as np

from panelwise_analysis.models.sampling import whitened
from panelwise_design.arrays import Bools, Floats, Ints, Singles

_STEPS, _FIRST_STEP, _MOMENTUM = 40, 0.04, 0.8
_AT_ONCE = 3_000
_FOURTH = 0.08
"""How much the fourth moments count beside the third."""
_FARTHEST = 6.5
"""Times the mean squared distance. Farther draws are too rare to be kept, and are brought in."""


def thinned(
    draws: Floats, count: int, strata: Bools | None = None, relevance: Floats | float = 1.0
) -> tuple[Ints, Floats]:
    """Which of the (D, P) draws are kept, and the (count, P) places that they are moved to.

    Any linear combination of what is kept has the mean and variance that it has in all draws, and
    nearly the skewness and kurtosis. Those are matched best where it matters: `relevance` (P,) is
    what a standard deviation of each column does to a case's log-odds.

    Where P is over half of `count`, only each column's own mean and variance are matched. Draws
    that are alike in the (·, D) `strata` get their share of the places, the last row first.
    """
    centre, sd = draws.mean(axis=0), draws.std(axis=0)
    every = (draws - centre) / sd
    if 2 * draws.shape[1] > count:
        kept = np.linspace(0, len(draws) - 1, count).astype(np.int64)
        few = every[kept] - every[kept].mean(axis=0)
        return kept, centre + sd * few / few.std(axis=0)
    every *= relevance
    variances, axes = np.linalg.eigh(every.T @ every / len(every))
    every = every @ (axes / np.sqrt(variances))
    metric = np.sqrt(variances / variances.sum())
    distance = every**2 @ metric
    every *= np.sqrt(np.minimum(1, _FARTHEST * distance.mean() / distance))[:, None]
    # Even steps from the centre outwards keep the weight of the tails too.
    outwards = np.lexsort((distance, *(() if strata is None else strata)))
    kept = np.sort(outwards[((np.arange(count) + 0.5) * len(every) / count).astype(np.int64)])
    few = _matched(every[kept], every, metric)
    return kept, centre + sd / relevance * ((few * np.sqrt(variances)) @ axes.T)


def _matched(few: Floats, every: Floats, metric: Floats) -> Floats:
    """Descend the squared difference between the higher moments of these and of all draws."""
    rng = np.random.default_rng(0)
    # A column that is seldom anything but zero may be nothing else in the draws that are kept.
    few, velocity = _standardised(few + 0.01 * rng.normal(size=few.shape)), np.zeros(())
    batches = np.array_split(rng.permutation(every), -(-len(every) // _AT_ONCE))
    in_turn = cycle(_standardised(batch).astype(np.float32) for batch in batches)
    for step, batch in enumerate(islice(in_turn, _STEPS)):
        at = (few * metric).astype(np.float32)
        pull = _moments(batch, at) - _moments(few.astype(np.float32), at)
        # Only the part of the pull that leaves the mean and the covariance alone is of use.
        stretch = few.T @ pull / len(few)
        pull = pull - pull.mean(axis=0) - few @ (stretch + stretch.T) / 2
        # A far draw counts much in its own pull, and so takes a shorter step.
        damping = 1 + (few**2 @ metric / metric.sum())[:, None] ** 2
        velocity = _MOMENTUM * velocity + pull / damping
        few = _standardised(few + _FIRST_STEP * (1 - step / _STEPS) * velocity / velocity.std())
    return few


def _moments(draws: Singles, at: Singles) -> Singles:
    """(M, P) the draws' third and fourth moments, contracted with each of the (M, P) points."""
    products = at @ draws.T
    powers = _FOURTH * products + 1
    powers *= np.square(products, out=products)
    found: Singles = powers @ draws / len(draws)
    return found


def _standardised(draws: Floats) -> Floats:
    return whitened(draws - draws.mean(axis=0))

"""Many draws at once, each from a discrete distribution of its own."""

import numpy as np

from panelwise_design.arrays import Floats, Ints, Singles

_RUN = 64


def categorical(weights: Floats, rng: np.random.Generator) -> Ints:
    """A position on the last axis, in proportion to its weight."""
    running = weights.cumsum(axis=-1)
    point = rng.random((*weights.shape[:-1], 1)) * running[..., -1:]
    drawn: Ints = (running < point).sum(axis=-1)
    return drawn


def among_many(weights: Singles, rng: np.random.Generator) -> tuple[Ints, Singles]:
    """`categorical` of long (C, Q) rows, and their sums.

    A run of positions is drawn, and then one in it, since plain sums are quicker than running ones.
    """
    starts = np.arange(0, weights.shape[1], _RUN)
    sums, row = np.add.reduceat(weights, starts, axis=1), np.arange(len(weights))
    run = starts[categorical(sums, rng), None] + np.arange(_RUN)
    own = weights[row[:, None], np.minimum(run, weights.shape[1] - 1)] * (run < weights.shape[1])
    return run[row, categorical(own, rng)], sums.sum(axis=1)

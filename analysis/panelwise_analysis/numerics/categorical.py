"""Many draws at once, each from a discrete distribution of its own."""

import numpy as np

from panelwise_design.arrays import Floats, Ints


def categorical(weights: Floats, rng: np.random.Generator) -> Ints:
    """A position on the last axis, in proportion to its weight."""
    running = weights.cumsum(axis=-1)
    point = rng.random((*weights.shape[:-1], 1)) * running[..., -1:]
    drawn: Ints = (running < point).sum(axis=-1)
    return drawn

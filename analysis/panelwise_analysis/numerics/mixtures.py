"""The likelihood of one who is of either of two types."""

import numpy as np

from panelwise_design.arrays import Floats

_LOWEST = -300.0


def log_mixture(shares: Floats, gain: Floats) -> Floats:
    """(..., S, E) log(1 − share + share · exp(gain)), of (S,) shares and (..., E) gains."""
    top = np.maximum(gain, 0)[..., None, :]
    both = np.exp(np.maximum(np.concatenate([-top, gain[..., None, :] - top], axis=-2), _LOWEST))
    logs: Floats = np.log(np.column_stack([1 - shares, shares]) @ both)
    logs += top
    return logs

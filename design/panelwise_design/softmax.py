"""Logit probabilities from utilities."""

import numpy as np

from panelwise_design.arrays import Floats

_SHORT_AXIS = 32


def softmax(utilities: Floats, axis: int = -1) -> Floats:
    odds: Floats = utilities - utilities.max(axis=axis, keepdims=True)
    np.exp(odds, out=odds)
    odds /= odds.sum(axis=axis, keepdims=True)
    return odds


def log_softmax(utilities: Floats, axis: int = -1) -> Floats:
    return utilities - log_sum_exp(utilities, axis)


def log_sum_exp(values: Floats, axis: int = -1) -> Floats:
    """The axis is kept. numpy reduces a short axis far faster if it is first."""
    first = np.moveaxis(values, axis, 0)
    first = first.copy() if len(first) <= _SHORT_AXIS else first
    top = first.max(axis=0)
    return np.expand_dims(top + np.log(np.exp(first - top).sum(axis=0)), axis)

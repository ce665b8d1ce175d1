"""Logit probabilities from utilities."""

import numpy as np

from panelwise_design.arrays import Floats

LOG_ODDS_LIMIT = 30.0
"""Beyond this a probability would soon round to 1 and have no log-odds."""
_SHORT_AXIS = 32


def expit(log_odds: Floats) -> Floats:
    return share_of(odds_of(log_odds))


def share_of(odds: Floats) -> Floats:
    return odds / (1.0 + odds)


def odds_of(log_odds: Floats, limit: float = LOG_ODDS_LIMIT) -> Floats:
    # Against a single number, `clip` is several times as quick as `maximum`.
    odds: Floats = np.exp(np.asarray(log_odds).clip(-limit, limit))
    return odds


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

"""The logistic curve and its average over a normal, without the cost of scipy.

The curve for several choices is in `panelwise_design.softmax`.
"""

import numpy as np

from panelwise_design.arrays import Floats

LOG_ODDS_LIMIT = 30.0
"""Beyond this a probability would soon round to 1 and have no log-odds."""
_TINY = float(np.exp(-LOG_ODDS_LIMIT))


def expit(log_odds: Floats) -> Floats:
    odds = _odds(log_odds)
    return odds / (1.0 + odds)


def logit(probability: Floats) -> Floats:
    return np.log(np.maximum(probability, _TINY) / np.maximum(1.0 - probability, _TINY))


def logistic_normal(mean: Floats, variance: Floats) -> Floats:
    """The mean of `expit(u)` for a normal `u`: the share of differing experts who say yes.

    The odds of an even mixture of three shifted logistic curves are a ratio of polynomials in one
    exponential. Its slope and two coefficients follow the variance by formulas that were fitted
    to quadrature. It is exact at variance 0, within 0.001 up to a variance of 6, and within 0.0025
    at any; the usual `expit(mean / sqrt(1 + πv/8))` is off by 0.01 and more.
    """
    inverse = 1.0 / (variance + 3.123)
    u = variance * inverse
    t = _odds(mean * np.sqrt((2.9629 * u + 3.123) * inverse))
    a = (3.0977 * u + 4.1364) * u + 2.0
    b = (0.7733 * u + 1.5104) * u + 1.0
    yes = ((t + a) * t + b) * t
    return yes / ((b * t + a) * t + 1.0 + yes)


def _odds(log_odds: Floats) -> Floats:
    return np.exp(np.minimum(np.maximum(log_odds, -LOG_ODDS_LIMIT), LOG_ODDS_LIMIT))

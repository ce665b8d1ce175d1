"""Log-odds, and the logistic curve's average over a normal, without the cost of scipy."""

import numpy as np

from panelwise_design.arrays import Floats
from panelwise_design.softmax import LOG_ODDS_LIMIT, expit, odds_of, share_of

__all__ = ["LOG_ODDS_LIMIT", "expit", "logistic_normal", "logistic_normal_odds", "logit"]

_LIMIT_OF_SINGLES = 25.0
"""The cube of larger odds would overflow in single precision."""
_TINY = float(np.exp(-LOG_ODDS_LIMIT))


def logit(probability: Floats) -> Floats:
    yes = np.asarray(probability)
    log_odds: Floats = np.log(yes.clip(_TINY, np.inf) / (1.0 - yes).clip(_TINY, np.inf))
    return log_odds


def logistic_normal(mean: Floats, variance: Floats) -> Floats:
    """The mean of `expit(u)` for a normal `u`: the share of differing experts who say yes."""
    return share_of(logistic_normal_odds(mean, variance))


def logistic_normal_odds(mean: Floats, variance: Floats) -> Floats:
    """The odds of that share, which keep their digits where it is close to 1.

    The odds of an even mixture of three shifted logistic curves are a ratio of polynomials in one
    exponential. Its slope and two coefficients follow the variance by formulas that were fitted
    to quadrature. It is exact at variance 0, within 0.001 up to a variance of 6, and within 0.0025
    at any; the usual `expit(mean / sqrt(1 + πv/8))` is off by 0.01 and more.
    """
    total = variance + 3.123
    u = variance / total
    scaled = mean * np.sqrt(_polynomial(u, 2.9629, 3.123) / total)
    t = odds_of(scaled, _LIMIT_OF_SINGLES if scaled.dtype == np.float32 else LOG_ODDS_LIMIT)
    a, b = _polynomial(u, 3.0977, 4.1364, 2.0), _polynomial(u, 0.7733, 1.5104, 1.0)
    odds = _polynomial(t, t + a, b)
    odds *= t
    odds /= _polynomial(t, b, a, 1.0)
    return odds


def _polynomial(x: Floats, first: Floats | float, *rest: Floats | float) -> Floats:
    """From the highest power down, in place: with many draws, new arrays are most of the cost."""
    total = first * x
    total += rest[0]
    for coefficient in rest[1:]:
        total *= x
        total += coefficient
    return total

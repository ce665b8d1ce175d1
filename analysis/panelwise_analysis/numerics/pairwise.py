"""The shares of several choices among differing experts, from the contest of each pair.

Simulating experts for every draw of a model would be slow, and their noise would widen the
interval. The pairwise form is quick, and one simulation per case corrects it for all draws.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from panelwise_design.arrays import Floats

PairwiseOdds = Callable[[Floats], Floats]
"""(N, M) the odds that an expert prefers the first of two choices, from the (N, K) difference of
their rows."""

NUDGES = np.array([0.0, 0.01])
"""To a utility, to see how a share follows it."""
_LIMITS = {4: 80.0, 8: 700.0}
"""Of log-odds, by the bytes in a number: a sum of such odds does not overflow."""


def by_pairs(ahead: PairwiseOdds, x: Floats) -> Floats:
    """(N, choices, M): exact for two choices, or where experts do not differ."""
    return _normalised(1.0 / (1.0 + _against(*_contests(ahead, x))))


def corrected(rough: Floats, nudged: PairwiseOdds, x: Floats, moments: Floats) -> Floats:
    """(N, choices, D) `rough` shares, set right in level and slope by one central version.

    `nudged` gives that version's odds under each of `NUDGES`, and `moments` (2, N, choices) are
    its experts' mean p and p².
    """
    both, sides = _contests(nudged, x)
    odds = both[..., :1]
    response = odds * np.abs(np.log(both[..., 1:] / odds)) / NUDGES[1]
    raw = 1.0 / (1.0 + _against(odds, sides))
    central = _normalised(raw)
    # How each log-share follows its own utility: in the pairwise form, and in truth.
    rivals = _pairs(x.shape[1]).reshape(-1, x.shape[1]).T
    taken = _against(response * (sides.T @ (central * raw)), rivals)
    slope = (1.0 - central) * raw * _against(response, sides) + taken
    mean, square = moments[..., None]
    level = np.maximum(mean, 1e-300)
    stretch = ((mean - square) / level / np.maximum(slope, 1e-12)).clip(0.5, 2.0)
    logs = np.log(rough / central.astype(rough.dtype))
    logs *= stretch.astype(rough.dtype)
    return _normalised(np.exp(logs, out=logs) * level.astype(rough.dtype))


def share_moments(contrasts: Floats, experts: Floats) -> Floats:
    """(2, N, choices) the mean logit probability of (M, K) experts, and its mean square.

    `contrasts` are the (N, R, K) rows of the other choices less that of the first.
    """
    odds = contrasts.reshape(-1, contrasts.shape[2]) @ experts.T
    limit = _LIMITS[odds.itemsize]
    others = np.exp(odds.clip(-limit, limit, out=odds), out=odds).reshape(*contrasts.shape[:2], -1)
    first = 1 / others.sum(axis=1, keepdims=True, initial=1)
    others *= first
    ones = np.ones(len(experts), odds.dtype)
    sums = [[np.vecdot(own, ones), np.vecdot(own, own)] for own in (first, others)]
    return np.concatenate(sums, axis=-1, dtype=float) / len(experts)


def _contests(ahead: PairwiseOdds, x: Floats) -> tuple[Floats, Floats]:
    """(N, 2·P, M) the odds against the second choice of each of P pairs, and then against the
    first; and (choices, 2·P) 1 for the choice that they are against."""
    first, second = _pairs(x.shape[1])
    odds = ahead(((first - second) @ x).reshape(-1, x.shape[2]))
    odds = odds.reshape(len(x), len(first), odds.shape[1])
    return np.concatenate([odds, 1.0 / odds], axis=1), np.concatenate([second, first]).T


@cache
def _pairs(choices: int) -> Floats:
    """(2, P, choices) 1 for the first choice of each pair, and for the second."""
    return np.eye(choices)[np.array(np.triu_indices(choices, 1))]


def _against(odds: Floats, sides: Floats) -> Floats:
    """(N, choices, M) summed over each choice's contests."""
    return sides.astype(odds.dtype, copy=False) @ odds


def _normalised(shares: Floats) -> Floats:
    normalised: Floats = shares / shares.sum(axis=1, keepdims=True)
    return normalised

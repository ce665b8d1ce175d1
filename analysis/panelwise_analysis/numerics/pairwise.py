"""The shares of several choices among differing experts, from the contest of each pair.

Simulating experts for every draw of a model would be slow, and their noise would widen the
interval. The pairwise form is quick, and one simulation per case corrects it for all draws.
"""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from panelwise_design.arrays import Floats

PairwiseShare = Callable[[Floats, float], Floats]
"""(N, M) the share who prefer the first of two choices, from the (N, K) difference of their rows
and a nudge to its utility."""

_NUDGE = 0.01


def by_pairs(ahead: PairwiseShare, x: Floats) -> Floats:
    """(N, choices, M): exact for two choices, or where experts do not differ."""
    return _normalised(1.0 / _odds_against(ahead, x, 0.0).sum(axis=2))


def corrected(rough: Floats, ahead: PairwiseShare, x: Floats, moments: Floats) -> Floats:
    """(N, choices, D) `rough` shares, set right in level and slope by one central version.

    `ahead` is that version's, and `moments` (2, N, choices) its experts' mean p and p².
    """
    odds = _odds_against(ahead, x, 0.0)[..., 0]
    response = odds * np.abs(np.log(_odds_against(ahead, x, _NUDGE)[..., 0] / odds)) / _NUDGE
    raw = 1.0 / odds.sum(axis=2)
    central = _normalised(raw)
    # How each log-share follows its own utility: in the pairwise form, and in truth.
    taken = np.einsum("nk,nkj->nj", central * raw, response)
    slope = (1.0 - central) * raw * response.sum(axis=2) + taken
    level = np.maximum(moments[0], 1e-300)
    true_slope = (moments[0] - moments[1]) / level
    stretch = np.clip(true_slope / np.maximum(slope, 1e-12), 0.5, 2.0)
    return _normalised(level[..., None] * (rough / central[..., None]) ** stretch[..., None])


def _odds_against(ahead: PairwiseShare, x: Floats, nudge: float) -> Floats:
    """(N, J, J, M) the odds that the second choice is preferred to the first."""
    first, second = np.array(list(combinations(range(x.shape[1]), 2))).T
    share = ahead((x[:, first] - x[:, second]).reshape(-1, x.shape[2]), nudge)
    share = share.reshape(len(x), len(first), share.shape[1])
    odds = np.ones((len(x), x.shape[1], x.shape[1], share.shape[2]))
    odds[:, second, first] = share / (1.0 - share)
    odds[:, first, second] = (1.0 - share) / share
    return odds


def _normalised(shares: Floats) -> Floats:
    normalised: Floats = shares / shares.sum(axis=1, keepdims=True)
    return normalised

"""A normal approximation of the posterior, in milliseconds.

It starts the chains, and it is what the adaptive design chooses by. Experts differ here in their
leniency only.
"""

from dataclasses import dataclass

import numpy as np

from panelwise_analysis.bayes.prior import Normal
from panelwise_design.arrays import Bools, Floats, Ints
from panelwise_design.information import choice_shares

LENIENCY_SD = 0.8
_MOST_STEPS = 12
_CLOSE_ENOUGH = 0.5
"""A Newton step's squared length in standard deviations. The next is far shorter still."""


@dataclass(frozen=True)
class Approximation:
    panel: Normal
    """The mean effects."""
    leniency: Floats
    """(E,) each expert's own addition to the leniency effect."""
    leniency_variance: Floats
    """(E,) given the mean effects."""
    leniency_slope: Floats
    """(E, K) how it changes with them."""
    information: Floats
    """(K, K) what the answers alone say about the mean effects."""


def weighted_rows(rows: Floats, shares: Floats) -> Floats:
    """(N, R, K) whose product with `rows` is the information, given the rows' (N, R) shares."""
    if rows.shape[1] == 1:
        return rows * (shares * (1 - shares))[..., None]
    weighted: Floats = (rows - shares[:, None] @ rows) * shares[..., None]
    return weighted


def row_shares(utility: Floats) -> Floats:
    """(N, R) the probabilities of the rows' choices, from their utility against the reference."""
    return choice_shares(utility[..., None])[:, :-1, 0]


def approximate(
    prior: Normal,
    rows: Floats,
    expert: Ints,
    experts: int,
    leniency: int | None,
    answered: Bools | None = None,
) -> Approximation:
    """Laplace's approximation from (N, R, K) rows against the choices that were made.

    Rows that are not yet `answered` lessen the uncertainty and move nothing.
    """
    order = np.argsort(expert, kind="stable")
    rows, expert = rows[order], expert[order]
    known = np.ones(len(rows)) if answered is None else answered[order]
    present, starts = np.unique(expert, return_index=True)
    width = rows.shape[2]
    flat = rows.reshape(-1, width)
    own = np.zeros(rows.shape[:2]) if leniency is None else rows[:, :, leniency].copy()
    prior_precision = np.linalg.inv(prior.covariance)
    mean, offsets = np.zeros(width), np.zeros(experts)
    crossed = np.zeros((experts, width))
    for _ in range(_MOST_STEPS):
        shares = row_shares((flat @ mean).reshape(own.shape) + own * offsets[expert, None])
        weighted = weighted_rows(rows, shares)
        if leniency is not None:
            crossed[present] = np.add.reduceat(np.einsum("nrk,nr->nk", weighted, own), starts)
        variance = 1 / (LENIENCY_SD**-2 + crossed[:, leniency or 0])
        slope = -crossed * variance[:, None]
        information = weighted.reshape(-1, width).T @ flat + slope.T @ crossed
        shares *= known[:, None]
        pull = -np.bincount(expert, (shares * own).sum(axis=1), experts) - offsets / LENIENCY_SD**2
        score = slope.T @ pull - shares.ravel() @ flat + prior_precision @ (prior.mean - mean)
        covariance = np.linalg.inv(information + prior_precision)
        step = covariance @ score
        mean, offsets = mean + step, offsets + variance * pull + slope @ step
        if step @ score < _CLOSE_ENOUGH:
            break
    return Approximation(Normal(mean, covariance), offsets, variance, slope, information)

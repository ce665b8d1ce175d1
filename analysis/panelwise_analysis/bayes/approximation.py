"""A normal approximation of the posterior, in milliseconds.

It starts the chains, and it is what the adaptive design chooses by. Experts differ here in their
leniency only.
"""

from dataclasses import dataclass

import numpy as np

from panelwise_analysis.bayes.prior import Normal, Prior
from panelwise_analysis.bayes.shrinkage import StandIn
from panelwise_design.arrays import Bools, Floats, Ints
from panelwise_design.softmax import softmax

LENIENCY_SD = 0.8
_OWN_WEIGHTS_VARIANCE = 0.3
"""What an expert's own weights are taken to add to the variance of a scenario's log-odds."""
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
    stand_in: StandIn


def weighted_rows(rows: Floats, shares: Floats) -> Floats:
    """(N, R, K) whose product with `rows` is the information, given the rows' (N, R) shares."""
    if rows.shape[1] == 1:
        return rows * (shares * (1 - shares))[..., None]
    weighted: Floats = (rows - shares[:, None] @ rows) * shares[..., None]
    return weighted


def row_shares(utility: Floats) -> Floats:
    """(N, R) the probabilities of the rows' choices, from their utility against the reference."""
    return softmax(np.pad(utility, ((0, 0), (0, 1))))[:, :-1]


def uncertain_rows(rows: Floats, effects: Normal) -> Floats:
    """`weighted_rows` for uncertain effects, which flatten the curve (MacKay's approximation)."""
    variance = np.einsum("nrk,nrk->n", rows, times(rows, effects.covariance)) / rows.shape[1]
    flatter = 1 / (1 + np.pi / 8 * (variance[:, None] + _OWN_WEIGHTS_VARIANCE))
    shares = row_shares(times(rows, effects.mean[:, None])[..., 0] * np.sqrt(flatter))
    weighted: Floats = weighted_rows(rows, shares) * flatter[..., None]
    return weighted


def times(rows: Floats, matrix: Floats) -> Floats:
    """(N, R, ·) as one matrix product, which is several times quicker than N of them."""
    return (rows.reshape(-1, rows.shape[2]) @ matrix).reshape(*rows.shape[:2], -1)


def combined(stand_in: StandIn, information: Floats, pull: Floats) -> Normal:
    """The posterior from a normal likelihood. Each call brings `stand_in` closer."""

    def posterior() -> Normal:
        covariance = np.linalg.inv(information + np.diag(stand_in.precision)).astype(float)
        return Normal(covariance @ (pull + stand_in.pull), covariance)

    before = posterior()
    stand_in.update(before.mean, before.covariance.diagonal())
    return posterior()


def approximate(
    prior: Prior,
    rows: Floats,
    expert: Ints,
    experts: int,
    answered: Bools | None = None,
) -> Approximation:
    """Laplace's approximation from (N, R, K) rows against the choices that were made.

    Rows that are not yet `answered` lessen the uncertainty and move nothing.
    """
    order = np.argsort(expert, kind="stable")
    rows, expert = rows[order], expert[order]
    known = np.ones(len(rows)) if answered is None else answered[order]
    present, starts = np.unique(expert, return_index=True)
    width, leniency = rows.shape[2], prior.basis.leniency
    flat = rows.reshape(-1, width)
    own = np.zeros(rows.shape[:2]) if leniency is None else rows[:, :, leniency].copy()
    stand_in = StandIn(prior)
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
        score = slope.T @ pull - shares.ravel() @ flat
        posterior = combined(stand_in, information, score + information @ mean)
        step, mean = posterior.mean - mean, posterior.mean
        offsets += variance * pull + slope @ step
        if step @ information @ step < _CLOSE_ENOUGH:
            break
    return Approximation(posterior, offsets, variance, slope, stand_in)

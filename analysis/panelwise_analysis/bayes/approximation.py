"""A normal approximation of the posterior, in milliseconds.

It starts the chains, and it is what the adaptive design chooses by. Experts differ here in their
leniency only.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.bayes.expectation_propagation import Sites
from panelwise_analysis.bayes.prior import Normal, Prior
from panelwise_analysis.models.families import Family
from panelwise_design.arrays import Bools, Floats, Ints

LENIENCY_SD = 0.8
_OWN_WEIGHTS_VARIANCE = 0.3
"""What an expert's own weights are taken to add to the variance of a scenario's log-odds."""
_MOST_STEPS = 12
_CLOSE_ENOUGH = 0.5
"""A Newton step's squared length in standard deviations. The next is far shorter still."""
_LONGEST_LEVEL, _LONGEST_GAP = 1.5, 0.7
"""Of a step with cuts, whose likelihood is too flat in its tails for a longer one."""


class Leniency(NamedTuple):
    """One expert's part of an `Approximation`."""

    mean: float
    variance: float
    slope: Floats

    @classmethod
    def unknown(cls, width: int) -> "Leniency":
        return cls(0.0, LENIENCY_SD**2, np.zeros(width))


@dataclass(frozen=True)
class Approximation:
    panel: Normal
    """The mean effects, in their linear form."""
    leniency: Floats
    """(E,) each expert's own addition to the leniency effect."""
    leniency_variance: Floats
    """(E,) given the mean effects."""
    leniency_slope: Floats
    """(E, K) how it changes with them."""
    sites: Sites

    def leniency_of(self, e: int) -> Leniency:
        return Leniency(self.leniency[e], self.leniency_variance[e], self.leniency_slope[e])


def uncertain_rows(family: Family, rows: Floats, effects: Normal) -> Floats:
    """`weighted_contrasts` for uncertain effects."""
    variance = np.einsum("nrk,nrk->n", rows, times(rows, effects.covariance)) / rows.shape[1]
    utility, flatter = times(rows, effects.mean[:, None])[..., 0], flatness(variance)[:, None]
    weighted: Floats = family.weighted_contrasts(rows, utility * np.sqrt(flatter))
    return weighted * flatter[..., None]


def flatness(variance: Floats) -> Floats:
    """The variance of a utility flattens the curve (after MacKay). This is its slope, squared."""
    return 1 / (1 + np.pi / 8 * (variance + _OWN_WEIGHTS_VARIANCE))


def times(rows: Floats, matrix: Floats) -> Floats:
    """(N, R, ·) as one matrix product, which is several times quicker than N of them."""
    return (rows.reshape(-1, rows.shape[2]) @ matrix).reshape(*rows.shape[:2], -1)


def combined(sites: Sites, information: Floats, linear: Floats) -> Normal:
    """The posterior from a normal likelihood. Each call brings `sites` closer."""

    def posterior() -> Normal:
        covariance = np.linalg.inv(information + np.diag(sites.precision)).astype(float)
        return Normal(covariance @ (linear + sites.precision_mean), covariance)

    before = posterior()
    sites.update(before.mean, before.covariance.diagonal())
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
    width, leniency, family = rows.shape[2], prior.basis.leniency, prior.basis.family
    flat = rows.reshape(-1, width)
    own = np.zeros(rows.shape[:2]) if leniency is None else rows[:, :, leniency].copy()
    sites, cuts = Sites(prior), prior.basis.cuts
    mean, offsets = np.zeros(width), np.zeros(experts)
    crossed = np.zeros((experts, width))
    for _ in range(_MOST_STEPS):
        utility = (flat @ (cuts.linear(mean) if cuts else mean)).reshape(own.shape)
        shares = family.row_shares(utility + own * offsets[expert, None])
        weighted = family.weighted_rows(rows, shares)
        if leniency is not None:
            crossed[present] = np.add.reduceat(np.einsum("nrk,nr->nk", weighted, own), starts)
        variance = 1 / (LENIENCY_SD**-2 + crossed[:, leniency or 0])
        slope = -crossed * variance[:, None]
        information = weighted.reshape(-1, width).T @ flat + slope.T @ crossed
        shares *= known[:, None]
        linear = (
            -np.bincount(expert, (shares * own).sum(axis=1), experts) - offsets / LENIENCY_SD**2
        )
        score = slope.T @ linear - shares.ravel() @ flat
        if cuts:
            turn = cuts.slopes(mean)
            information, score = turn @ information @ turn, turn @ score
        posterior = combined(sites, information, score + information @ mean)
        step = posterior.mean - mean
        if cuts:
            levels = np.linalg.norm(np.delete(step, cuts.columns)) / _LONGEST_LEVEL
            taken = step / max(1, levels, np.linalg.norm(step[cuts.columns]) / _LONGEST_GAP)
            change = variance * linear + slope @ turn @ taken
            mean, offsets = mean + taken, offsets + change.clip(-_LONGEST_LEVEL, _LONGEST_LEVEL)
            posterior = Normal(cuts.linear(mean), turn @ posterior.covariance @ turn)
        else:
            mean, offsets = posterior.mean, offsets + (variance * linear + slope @ step)
        if step @ information @ step < _CLOSE_ENOUGH:
            break
    return Approximation(posterior, offsets, variance, slope, sites)


def leniency_given(basis: EffectBasis, effects: Floats, rows: Floats, answered: Bools) -> Leniency:
    """What `approximate` finds for the one expert with these rows, if the effects stay put."""
    if basis.leniency is None or not len(rows):
        return Leniency.unknown(len(effects))
    family, utility, own, mean = basis.family, rows @ effects, rows[..., basis.leniency], 0.0
    for _ in range(_MOST_STEPS):
        shares = family.row_shares(utility + own * mean)
        crossed = np.einsum("nrk,nr->k", family.weighted_rows(rows, shares), own)
        variance = 1 / (LENIENCY_SD**-2 + crossed[basis.leniency])
        step = -variance * (np.vdot(shares[answered], own[answered]) + mean / LENIENCY_SD**2)
        mean += min(max(step, -_LONGEST_LEVEL), _LONGEST_LEVEL)
        if step**2 < _CLOSE_ENOUGH * variance:
            break
    return Leniency(mean, variance, -crossed * variance)

"""How far one more answer is expected to lower the error of the panel's predictions."""

import numpy as np

from panelwise_analysis.adaptive.belief import Belief
from panelwise_analysis.adaptive.space import DesignSpace
from panelwise_analysis.bayes.approximation import Leniency, flatness, times
from panelwise_analysis.bayes.prior import Normal
from panelwise_analysis.models.families.cumulative import information_bands
from panelwise_design.arrays import Floats


class Gain:
    """The expected fall in the variance of new cases' log-odds, weighted by their slope.

    A case near a toss-up counts most, since there an error in log-odds moves the share most.
    """

    def __init__(self, space: DesignSpace, belief: Belief, expert: Leniency):
        self._family, leniency = space.basis.family, space.basis.leniency
        self._basis, self._more = space.basis, belief.suspects
        mean, covariance = belief.panel.mean, belief.panel.covariance
        # The expert's effects are the panel's plus an own leniency that is tied to them.
        own_mean, tie = mean.copy(), np.eye(len(mean))
        if leniency is not None:
            own_mean[leniency] += expert.mean
            tie[leniency, : len(expert.slope)] += expert.slope
        with_panel = tie @ covariance
        own_covariance = with_panel @ tie.T
        if leniency is not None:
            own_covariance[leniency, leniency] += expert.variance
        self._expert = Normal(own_mean, own_covariance)
        self._worth = with_panel @ belief.matters @ with_panel.T
        if space.basis.cuts:
            cuts = space.basis.cut_rows @ np.eye(space.basis.width, len(mean))
            spread, worth = cuts @ own_covariance, cuts @ self._worth
            self._cut_utility = (cuts @ own_mean)[:, None]
            self._cut_variance = np.vdot(spread, cuts) / len(cuts), 2 * spread.mean(axis=0)
            self._cut_worth = worth, worth @ cuts.T

    def __call__(self, values: Floats) -> Floats:
        """(N,) of N scenarios."""
        own = self._basis.own_rows(values)
        own = np.concatenate([own, self._more(values)[:, : own.shape[1]]], axis=2)
        return self._of_graded(own[:, 0]) if self._basis.cuts else self._of_rows(own)

    def _of_rows(self, rows: Floats) -> Floats:
        """From (N, R, K) contrasts."""
        variance = np.einsum("nrk,nrk->n", rows, times(rows, self._expert.covariance))
        flatter = flatness(variance / rows.shape[1])
        utility = times(rows, self._expert.mean[:, None])[..., 0] * np.sqrt(flatter)[:, None]
        weighted = self._family.weighted_contrasts(rows, utility)
        gain: Floats = flatter * np.einsum("nrk,nrk->n", weighted, times(rows, self._worth))
        return gain

    def _of_graded(self, own: Floats) -> Floats:
        """The same, without writing out the R rows: each is (N, K) `own` plus a cut's row."""
        (of_cuts, crossed), (worth, between) = self._cut_variance, self._cut_worth
        flatter = flatness(np.vecdot(own, own @ self._expert.covariance + crossed) + of_cuts)
        utility = (own @ self._expert.mean + self._cut_utility) * np.sqrt(flatter)
        diagonal, beside = information_bands(utility)
        # Rows r and s are together worth half[r] + half[s] + between[r, s].
        half = worth @ own.T + np.vecdot(own, own @ self._worth) / 2
        gain = (diagonal * (2 * half + between.diagonal()[:, None])).sum(axis=0)
        gain += 2 * (beside * (half[:-1] + half[1:] + between.diagonal(1)[:, None])).sum(axis=0)
        return np.asarray(flatter * gain)

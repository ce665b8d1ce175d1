"""How far one more answer is expected to lower the error of the panel's predictions."""

import numpy as np

from panelwise_analysis.adaptive.belief import Belief
from panelwise_analysis.adaptive.space import DesignSpace
from panelwise_analysis.bayes.approximation import Leniency, flattened, times
from panelwise_analysis.bayes.prior import Normal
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
        self._cuts: Floats | None = None
        if space.basis.cuts:
            self._cuts = space.basis.cut_rows @ np.eye(space.basis.width, len(mean))

    def __call__(self, values: Floats) -> Floats:
        """(N,) of N scenarios."""
        own = self._basis.own_rows(values)
        own = np.concatenate([own, self._more(values)[:, : own.shape[1]]], axis=2)
        utility = own @ self._expert.mean
        if self._cuts is not None:
            utility = utility + self._cuts @ self._expert.mean
        count = utility.shape[1]
        variance = self._between(own, self._expert.covariance).trace(0, 1, 2) / count
        each = np.broadcast_to(np.eye(count), (len(own), count, count))
        information = flattened(self._family, each, utility, variance)
        gain: Floats = np.einsum("nrs,nrs->n", information, self._between(own, self._worth))
        return gain

    def _between(self, own: Floats, matrix: Floats) -> Floats:
        """(N, R, R) `rows @ matrix @ rows.mT` for a symmetric matrix, from `own_rows`."""
        product = times(own, matrix)
        between: Floats = product @ own.mT
        if self._cuts is not None:
            crossed = times(product, self._cuts.T)
            between = (between + crossed) + crossed.mT + self._cuts @ matrix @ self._cuts.T
        return between

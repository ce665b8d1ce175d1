"""How far one more answer is expected to lower the error of the panel's predictions."""

import numpy as np

from panelwise_analysis.adaptive.belief import Belief
from panelwise_analysis.adaptive.space import DesignSpace
from panelwise_analysis.bayes.approximation import Leniency, times, uncertain_rows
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

    def __call__(self, values: Floats) -> Floats:
        """(N,) of N scenarios."""
        rows = np.concatenate([self._basis.rows(values), self._more(values)], axis=2)
        weighted = uncertain_rows(self._family, rows, self._expert)
        gain: Floats = np.einsum("nrk,nrk->n", weighted, times(rows, self._worth))
        return gain

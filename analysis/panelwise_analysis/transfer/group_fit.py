"""One group's own weights, and its own share of holders of each of the panel's vetoes."""

from dataclasses import replace
from itertools import repeat

import numpy as np

from panelwise_analysis.data.answers import Answers
from panelwise_analysis.data.choices import sum_by
from panelwise_analysis.estimators.estimate import Estimate, one_class, wald_row
from panelwise_analysis.models.holders import HELD_FROM, SHARES, around, either_way, weigh_holders
from panelwise_analysis.models.model import Covariance, Model
from panelwise_analysis.models.sampling import critical_value, matrix_root
from panelwise_analysis.numerics.logistic import expit
from panelwise_analysis.numerics.logistic import logit as log_odds
from panelwise_analysis.panel.random_intercept import RandomInterceptLogit
from panelwise_analysis.transfer.permutation import FurtherScore
from panelwise_design.arrays import Bools, Floats

_STEP = 1e-5


class GroupFit:
    def __init__(self, everyone: RandomInterceptLogit, answers: Answers):
        self._logit = logit = everyone.refitted(answers)
        self._critical = critical_value(answers.experts - 1)
        chances = np.zeros((0, len(SHARES)))
        if (shared := logit.shared) and shared.products.vetoes:
            chances = weigh_holders(
                shared,
                around(shared.holders[0]),
                answers.values,
                _own_shares(logit, answers),
                answers.choice,
                lambda each: sum_by(answers.expert, np.log(each)),
            )
        self._holders = chances @ SHARES
        self._holders_sd = np.sqrt(np.maximum(chances @ SHARES**2 - self._holders**2, 0))

    def shares(self, cases: Floats) -> Floats:
        """(N, choices) among experts like these."""
        return self._logit.predict(cases, self._logit.effects[None], self._holders[None])[..., 0]

    def intervals(self, cases: Floats, counted: Bools) -> Floats:
        """(3, N) the share of the (N, choices) `counted`, and its interval by the delta method."""
        logit, width = self._logit, self._logit.basis.width
        steps = np.diag(np.r_[np.zeros(width), self._holders_sd])
        steps[:width, :width] = matrix_root(logit.covariance).T
        at = np.r_[logit.effects, self._holders]
        versions = np.split(np.vstack([at, at + _STEP * steps]), [width], axis=1)
        each = log_odds(np.vecmat(counted.astype(float), logit.predict(cases, *versions)))
        centre = each[..., 0]
        margin = self._critical * np.linalg.norm(each - each[..., :1], axis=-1) / _STEP
        return expit(np.array([centre, centre - margin, centre + margin]))

    def as_model(self) -> Model:
        """The typical expert of the group."""
        logit, basis, shared = self._logit, self._logit.basis, self._logit.shared
        mean = basis.to_weights @ logit.effects
        matrix = basis.to_weights @ logit.covariance @ basis.to_weights.T
        errors = np.sqrt(matrix.diagonal())
        return Estimate(
            estimator="ml",
            weights=list(map(wald_row, basis.coding.terms, mean, errors, repeat(self._critical))),
            classes=[one_class(mean)],
            covariance=Covariance(matrix=matrix.tolist(), df=logit.answers.experts - 1),
            structure=replace(shared, holders=self._holders[None]).saved() if shared else None,
        ).saved(basis.study)


def holding_scores(logit: RandomInterceptLogit, answers: Answers) -> list[FurtherScore]:
    """For each likely veto, how far each expert's answers raise the chance that they hold it.

    That averages zero in any group that is like the panel, whichever scenarios it was given.
    """
    if not (shared := logit.shared):
        return []
    holders, shares = shared.holders[0], _own_shares(logit, answers)
    applies, ids, scores = shared.products(answers.values)[1], logit.basis.study.factor_ids, []
    for g in np.flatnonzero(holders >= HELD_FROM).tolist():
        chances = either_way(shared, g, applies, shares, answers.choice)
        logs = sum_by(answers.expert, np.log(chances))
        holds = expit(log_odds(holders[[g]]) + logs[:, 1] - logs[:, 0])
        scores.append((holds, {ids[f] for f, table in shared.products.vetoes[g] if np.ptp(table)}))
    return scores


def _own_shares(logit: RandomInterceptLogit, answers: Answers) -> Floats:
    """(N, choices) each answer's chances for the expert who gave it, before any veto."""
    utility = logit.rows(answers.values) @ logit.effects + logit.learned(answers.values)
    return logit.chances_at(utility, logit.intercepts()[0][answers.expert])

"""A ridge logit in which each expert has a leniency of their own: a random intercept.

Experts and groups are compared on it, whatever the kind of the study's own model. It is finite on
any answers and quick to refit. An adaptive survey gives lenient experts worse cases, which biases
a pooled logit but not this one.
"""

from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.data.choices import rows_by, sum_by
from panelwise_analysis.estimators.logit import Softmax, with_ridge
from panelwise_analysis.models.structure import Structure
from panelwise_analysis.numerics.logistic import expit, logistic_normal, logit
from panelwise_analysis.numerics.optimiser import Evaluation, Optimum, maximise
from panelwise_design.arrays import Floats, Ints
from panelwise_design.softmax import log_softmax, log_sum_exp, softmax

_CONSTANT_SD = 2.5
_EFFECT_SDS = (0.15, 3.0)
_INTERCEPT_SD, _PRIOR_EXPERTS = 0.7, 2
"""Beforehand the intercepts are taken to spread like this, as surely as two experts would show."""
_REACH, _MOST_NODES = 4.5, 150
"""Of the grid on either side of zero: in standard deviations, and in nodes."""
_APART = 0.5
"""How far part of a panel is expected to lie from the whole, in log-odds. A wide guess."""
_REFITTED = 30
"""In a larger panel one Newton step is as good as a refit."""


class IntegratedLikelihood(NamedTuple):
    """The likelihood at some effects, with the intercepts integrated out."""

    log_likelihood: float
    answers: Softmax
    """At each answer's posterior mean probabilities, where the logit's gradient is exact."""
    intercepts: Floats
    """(E,) posterior means."""
    variances: Floats
    """(E,) of the intercepts, given the effects."""
    crossed: Floats
    """(E, K) the information between each intercept and the effects."""


class RandomInterceptLogit:
    """Its K `effects` are a typical expert's, in the coordinates of `EffectBasis`.

    The ridge pulls to zero as strongly as the answers suggest, or else loosely to `centre`. The
    intercepts are normal, and integrated out on a grid. They are added to the last choice: yes,
    or the opt-out. In a study with neither they are all zero.

    The structure that is `shared` by the panel is taken as known: its learned terms add to the
    utilities, and answers that a veto may have settled are left out of `answers`.
    """

    def __init__(
        self,
        basis: EffectBasis,
        answers: Answers,
        centre: Floats | None = None,
        shared: Structure | None = None,
    ):
        self.shared = shared = shared and shared.averaged()
        answers = shared.unvetoed(answers) if shared else answers
        self.basis, self.answers = basis, answers
        self.x, self.offset = self.rows(answers.values), self.learned(answers.values)
        self.chosen = np.eye(self.x.shape[1])[answers.choice]
        usual = basis.cuts.linear(np.zeros(basis.width)) if basis.cuts else np.zeros(basis.width)
        self._centre = usual if centre is None else centre
        self._lenient = (np.arange(basis.width) == basis.leniency).astype(float)
        factors = slice(basis.coding.constants.stop, None)
        self.precision = np.full(basis.width, _CONSTANT_SD**-2)
        self.precision[factors] = _APART**-2
        self.variance = _INTERCEPT_SD**2
        optimum = self._maximise(self.chosen, self._centre)
        for _ in range(4):
            # MacKay's steps towards the variances under which the answers are most likely.
            covariance = np.linalg.inv(optimum.curvature).astype(float)
            intercepts, variances = self._intercepts(optimum.theta, covariance)
            squares = intercepts @ intercepts + _PRIOR_EXPERTS * _INTERCEPT_SD**2
            self.variance = squares / ((1 - variances / self.variance).sum() + _PRIOR_EXPERTS)
            if centre is None:
                known = (1 - self.precision * covariance.diagonal())[factors].sum()
                size = np.linalg.norm(optimum.theta[factors]) / np.sqrt(max(known, 1e-9))
                self.precision[factors] = np.clip(size, *_EFFECT_SDS) ** -2.0
            optimum = self._maximise(self.chosen, optimum.theta)
        self.effects, self.curvature = optimum.theta, optimum.curvature

    def refitted(self, answers: Answers) -> Self:
        """On these answers, drawn towards this fit and not towards zero."""
        return type(self)(self.basis, answers, self.effects, self.shared)

    def rows(self, values: Floats) -> Floats:
        """(N, choices, K)"""
        x = self.basis.coding.rows(values)
        return (x.reshape(-1, self.basis.width) @ self.basis.to_weights).reshape(x.shape)

    def learned(self, values: Floats) -> Floats:
        """(N, choices) the utility of the shared terms."""
        if self.shared is None:
            return np.zeros((len(values), len(self.basis.study.choices)))
        return np.asarray(self.shared.products(values)[0] @ self.shared.weights[0])

    def predict(self, values: Floats, effects: Floats, holders: Floats | None = None) -> Floats:
        """(N, choices, D) `shares` after the vetoes, under (D, K) effects and (D, G) holders."""
        utility = np.tensordot(effects, self.rows(values), (1, 2)) + self.learned(values)
        shares = self.shares(utility).transpose(1, 2, 0)
        if self.shared is None:
            return shares
        # Lapses are in the effects already, which they make smaller.
        holders = self.shared.holders if holders is None else holders
        vetoes = replace(self.shared.terms_alone(), holders=holders)
        return vetoes.overrule(shares, self.shared.products(values)[1])

    def shares(self, utility: Floats) -> Floats:
        """(..., choices) the shares of all such experts, from a typical one's utilities."""
        if self.basis.leniency is None:
            return softmax(utility)
        last = logistic_normal(_last_log_odds(utility), np.array(self.variance))[..., None]
        return np.concatenate([(1 - last) * softmax(utility[..., :-1]), last], axis=-1)

    def chances_at(self, utility: Floats, intercepts: Floats) -> Floats:
        """(N, choices) of experts who have these (N,) intercepts."""
        return softmax(utility + np.outer(intercepts, np.eye(utility.shape[1])[-1]))

    def fitted(self, effects: Floats) -> Floats:
        """(N, choices) each answer's probabilities for the expert who gave it."""
        return self._marginal(self.chosen, effects).answers.probabilities

    def intercepts(self) -> tuple[Floats, Floats]:
        """(E,) each expert's intercept, and its variance."""
        return self._intercepts(self.effects, np.linalg.inv(self.curvature).astype(float))

    @cached_property
    def scores(self) -> Floats:
        """(E, K) each expert's intercept, and their mean score for every other effect.

        Those are efficient scores: what an expert's leniency could explain is taken out.
        """
        _, at, intercepts, _, crossed = self._marginal(self.chosen, self.effects)
        scores = sum_by(self.answers.expert, np.einsum("nj,njk->nk", self.chosen, at.scores))
        scores -= crossed * (scores @ self._lenient / (crossed @ self._lenient + 1e-12))[:, None]
        scores /= np.bincount(self.answers.expert)[:, None]
        scores += np.outer(intercepts, self._lenient)
        return scores

    @cached_property
    def without_each(self) -> Floats:
        """(E, K) the effects with one expert left out."""
        _, at, _, _, crossed = self._marginal(self.chosen, self.effects)
        absorbed, effects = self._absorbed(crossed), []
        for e, rows in enumerate(rows_by(self.answers.expert)):
            own = type(at)(at.utilities[rows], at.jacobian[rows], self.chosen[rows])
            rest = self.curvature - own.information + np.outer(absorbed[e], crossed[e])
            others = self.effects - np.linalg.solve(rest, own.gradient)
            if self.basis.cuts and self.basis.cuts.crossed(others):
                others[self.basis.cuts.columns] = self.effects[self.basis.cuts.columns]
            if self.answers.experts <= _REFITTED:
                kept = self.chosen * (self.answers.expert != e)[:, None]
                others = self._maximise(kept, others, tolerance=1e-4).theta
            effects.append(others)
        return np.array(effects)

    def by_the_others(self) -> list[tuple[Floats, Ints]]:
        """For each expert's answers, their utilities under `without_each`, and their choices."""
        return [
            (self.x[rows] @ others + self.offset[rows], self.answers.choice[rows])
            for rows, others in zip(rows_by(self.answers.expert), self.without_each, strict=True)
        ]

    @cached_property
    def covariance(self) -> Floats:
        """(K, K) of the effects: a jackknife over experts, plus what the ridge may hide."""
        inverse = np.linalg.inv(self.curvature)
        jackknife = np.cov(self.without_each, rowvar=False, ddof=0) * (self.answers.experts - 1)
        covariance: Floats = jackknife + inverse * self.precision @ inverse
        return covariance

    def _maximise(self, counts: Floats, start: Floats, tolerance: float = 1e-8) -> Optimum:
        return maximise(partial(self._objective, counts), start, tolerance=tolerance).checked()

    def _objective(self, counts: Floats, effects: Floats) -> Evaluation:
        log_likelihood, at, _, _, crossed = self._marginal(counts, effects)
        information = at.information - self._absorbed(crossed).T @ crossed
        fit = Evaluation(log_likelihood, at.gradient, information)
        return with_ridge(fit, self.precision, effects - self._centre)

    def _marginal(self, counts: Floats, effects: Floats) -> IntegratedLikelihood:
        expert, utility, nodes = self.answers.expert, self.x @ effects + self.offset, self._nodes()
        shifts, log_odds = np.sqrt(self.variance) * nodes, _last_log_odds(utility)
        # An intercept bears on whether the last choice is made, and not on which other one is.
        last, others = expit(log_odds[:, None] + shifts), counts[:, :-1]
        each = counts[:, -1:] * np.log(last) + others.sum(axis=1, keepdims=True) * np.log1p(-last)
        joint = sum_by(expert, each) + log_softmax(-(nodes**2) / 2)
        total = log_sum_exp(joint).sum() + (others * log_softmax(utility[:, :-1])).sum()
        posterior = softmax(joint)
        utility[:, -1] += logit(np.vecdot(last, posterior[expert])) - log_odds
        at, means = Softmax(utility, self.x, counts), posterior @ shifts
        crossed = sum_by(expert, at.expected[:, -1:] * at.scores[:, -1]) * self._lenient.any()
        return IntegratedLikelihood(total, at, means, posterior @ shifts**2 - means**2, crossed)

    def _nodes(self) -> Floats:
        """In standard deviations, and no further apart than any intercept's posterior is wide."""
        if self.basis.leniency is None:
            return np.zeros(1)
        closeness = np.sqrt(1 + self.variance * np.bincount(self.answers.expert).max() / 4)
        return np.linspace(-_REACH, _REACH, 2 * min(int(_REACH * closeness) + 1, _MOST_NODES) + 1)

    def _absorbed(self, crossed: Floats) -> Floats:
        """(E, K) how far each intercept makes up for a change of the effects."""
        absorbed: Floats = crossed / (1 / self.variance + crossed @ self._lenient)[:, None]
        return absorbed

    def _intercepts(self, effects: Floats, covariance: Floats) -> tuple[Floats, Floats]:
        _, _, means, variances, crossed = self._marginal(self.chosen, effects)
        absorbed = self._absorbed(crossed)
        return means, variances + np.vecdot(absorbed @ covariance, absorbed)


def _last_log_odds(utility: Floats) -> Floats:
    return utility[..., -1] - log_sum_exp(utility[..., :-1])[..., 0]

"""The random-intercept logit for graded answers: an expert's leniency moves all their cuts."""

from functools import cached_property

import numpy as np

from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.data.choices import sum_by
from panelwise_analysis.estimators.logit import Softmax
from panelwise_analysis.models.structure import Structure
from panelwise_analysis.numerics.logistic import expit, logistic_normal, logit
from panelwise_analysis.numerics.optimiser import Evaluation
from panelwise_analysis.panel.random_intercept import IntegratedLikelihood, RandomInterceptLogit
from panelwise_design.arrays import Floats
from panelwise_design.softmax import log_softmax, log_sum_exp, softmax

_KEPT_OPEN = 0.5
"""Answers that are imagined between each two cuts, so that one which nobody gave has a width."""


class _Scored(Softmax):
    """Whose `jacobian` holds the scores as they are."""

    @cached_property
    def scores(self) -> Floats:
        return self.jacobian


class GradedInterceptLogit(RandomInterceptLogit):
    """A number counts as its band."""

    def shares(self, utility: Floats) -> Floats:
        return self._chances(logit(logistic_normal(utility, np.array(self.variance))))

    def chances_at(self, utility: Floats, intercepts: Floats) -> Floats:
        return self._chances(utility + intercepts[:, None])

    def _chances(self, utility: Floats) -> Floats:
        flat = utility.reshape(-1, utility.shape[-1])
        return self.basis.family.chances(flat).reshape(utility.shape)

    @cached_property
    def _gap_rows(self) -> Floats:
        """(choices − 2, K) they are the same in every scenario."""
        return self.x[0, 1:-1] - self.x[0, 2:]

    def _objective(self, counts: Floats, effects: Floats) -> Evaluation:
        rows = self._gap_rows
        if not ((gaps := rows @ effects) > 0).all():
            return Evaluation(-np.inf, effects)
        fit, slopes = super()._objective(counts, effects), 1 / np.expm1(gaps)
        assert fit.curvature is not None
        weight = _KEPT_OPEN * (self.basis.coding.constants.stop - 1) / len(gaps)
        return Evaluation(
            fit.value + weight * np.log(-np.expm1(-gaps)).sum(),
            fit.gradient + weight * slopes @ rows,
            fit.curvature + weight * (rows.T * slopes * (1 + slopes)) @ rows,
        )

    def _marginal(self, counts: Floats, effects: Floats) -> IntegratedLikelihood:
        expert, choice, nodes = self.answers.expert, self.answers.choice, self._nodes()
        shifts, each = np.sqrt(self.variance) * nodes, np.arange(len(choice))
        gaps = self._gap_rows @ effects
        # (N, choices + 1, nodes) the chance of at least each choice, and of more than the last.
        at_least = np.zeros((len(choice), counts.shape[1] + 1, len(nodes)))
        at_least[:, 0] = 1.0
        at_least[:, 1:-1] = expit((self.x @ effects + self.offset)[:, 1:, None] + shifts)
        between = np.pad(-np.expm1(-gaps), 1, constant_values=1.0)[choice, None]
        logs = np.log(at_least[each, choice] * (1 - at_least[each, choice + 1]) * between)
        joint = sum_by(expert, counts.sum(axis=1)[:, None] * logs) + log_softmax(-(nodes**2) / 2)
        posterior = softmax(joint)
        # The scores are linear in these chances, so at their posterior mean the gradient is exact.
        mean = np.matvec(at_least, posterior[expert])
        scores = self.x * (1 - mean[:, :-1, None])
        scores[:, :-1] -= self.x[:, 1:] * mean[:, 1:-1, None]
        scores[:, 1:-1] += self._gap_rows / np.expm1(gaps)[:, None]
        at = _Scored(np.log(np.maximum(-np.diff(mean), 1e-300)), scores, counts)
        crossed = sum_by(expert, np.vecmat(at.expected * (scores @ self._lenient), scores))
        means = posterior @ shifts
        variances = posterior @ shifts**2 - means**2
        return IntegratedLikelihood(log_sum_exp(joint).sum(), at, means, variances, crossed)


def random_intercept_logit(
    basis: EffectBasis, answers: Answers, shared: Structure | None = None
) -> RandomInterceptLogit:
    form = GradedInterceptLogit if basis.cuts else RandomInterceptLogit
    return form(basis, answers, shared=shared)

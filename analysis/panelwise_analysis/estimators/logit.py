"""The logit likelihood, binary or multinomial, plain or with a ridge."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from panelwise_analysis.numerics.optimiser import (
    Evaluation,
    Optimum,
    inverse_root,
    is_positive_definite,
    maximise,
    solve,
)
from panelwise_design.arrays import Floats, Ints
from panelwise_design.softmax import log_softmax


@dataclass(frozen=True)
class Softmax:
    """Counts of choices under utilities that depend on P parameters, linearly or not."""

    utilities: Floats
    """(S, J)"""
    jacobian: Floats
    """(S, J, P) of the utilities: the design matrix, for the logit."""
    counts: Floats
    """(S, J)"""

    @classmethod
    def linear(cls, x: Floats, counts: Floats, weights: Floats) -> "Softmax":
        return cls((weights @ _by_parameter(x)).reshape(counts.shape, order="F"), x, counts)

    @cached_property
    def log_probabilities(self) -> Floats:
        return log_softmax(self.utilities)

    @cached_property
    def probabilities(self) -> Floats:
        return np.exp(self.log_probabilities)

    @cached_property
    def scores(self) -> Floats:
        """(S, J, P) the gradient of each choice's log-probability."""
        mean = np.einsum("sj,sjp->sp", self.probabilities, self.jacobian)
        scores: Floats = self.jacobian - mean[:, None]
        return scores

    @property
    def log_likelihood(self) -> float:
        return float((self.counts * self.log_probabilities).sum())

    @property
    def gradient(self) -> Floats:
        return _by_parameter(self.scores) @ self.counts.ravel(order="F")

    @cached_property
    def expected(self) -> Floats:
        """(S, J) the counts that the probabilities predict."""
        answers: Floats = self.counts.sum(axis=1, keepdims=True)
        return answers * self.probabilities

    @cached_property
    def information(self) -> Floats:
        """(P, P) Fisher's; for the logit also minus the Hessian."""
        roots = _by_parameter(self.scores) * np.sqrt(self.expected).ravel(order="F")
        return roots @ roots.T

    def information_in(self, scenarios: Ints) -> Floats:
        """(P, P) of one answer to each of these scenarios."""
        roots = np.sqrt(self.probabilities[scenarios])[..., None] * self.scores[scenarios]
        rows = roots.reshape(-1, roots.shape[-1])
        return rows.T @ rows

    @cached_property
    def firth_information(self) -> Floats:
        """(P, P) whose log-determinant is twice Firth's penalty."""
        return self.information

    @cached_property
    def firth_scores(self) -> Floats:
        """(S, P) what each answer to a scenario adds to the gradient of Firth's penalty."""
        whitened = inverse_root(self.information).T @ _by_parameter(self.scores)
        leverage = np.square(whitened).sum(axis=0).reshape(self.counts.shape, order="F")
        pull: Floats = np.einsum("sj,sjp->sp", self.probabilities * leverage / 2, self.scores)
        return pull

    @property
    def evaluation(self) -> Evaluation:
        return Evaluation(self.log_likelihood, self.gradient, self.information)

    def is_surely_finite(self) -> bool:
        """Of a logit: whether its weights prove that the answers are not separated.

        Answers are not separated exactly when positive probabilities solve the score equations
        (Stiemke's lemma). The probabilities after one linearised Newton step solve them.
        """
        if not is_positive_definite(self.information):
            return False
        shift = self.scores @ solve(self.information, self.gradient)
        if np.abs(shift[self.expected > 0]).max() > 0.1:
            return False
        # Probabilities lost in rounding prove nothing, so the rest must span the weights.
        x, solid = self.jacobian, (self.expected > 0) & (self.probabilities > 1e-8)
        likeliest = x[np.arange(len(x)), self.utilities.argmax(axis=1)]
        contrasts = (x - likeliest[:, None])[solid]
        return is_positive_definite(contrasts.T @ contrasts)


def _by_parameter(array: Floats) -> Floats:
    """(P, J·S) from (S, J, P), with no copy in the column-major order that `Choices` keeps."""
    return array.T.reshape(array.shape[-1], -1)


def maximise_logit(x: Floats, counts: Floats) -> Optimum:
    """On separated answers this ends at huge weights: ask `is_surely_finite`."""
    start = np.zeros(x.shape[-1])
    return maximise(lambda w: Softmax.linear(x, counts, w).evaluation, start, iterations=60)


def with_ridge(fit: Evaluation, precision: Floats | float, offset: Floats) -> Evaluation:
    """A likelihood under independent normal priors, whose centres are `offset` away."""
    assert fit.curvature is not None
    pull, ridge = precision * offset, precision * np.eye(len(offset))
    value = fit.value - float(pull @ offset) / 2
    return Evaluation(value, fit.gradient - pull, fit.curvature + ridge)


def ridge_logit(x: Floats, counts: Floats, precision: float, tolerance: float = 1e-8) -> Floats:
    """The most probable weights under independent normal priors around zero."""

    def penalised(weights: Floats) -> Evaluation:
        return with_ridge(Softmax.linear(x, counts, weights).evaluation, precision, weights)

    return maximise(penalised, np.zeros(x.shape[-1]), tolerance=tolerance).checked().theta


def logistic_line(x: Floats, chances: Floats) -> tuple[float, float]:
    """The intercept and slope of a logistic curve through (N,) chances."""
    rows = np.zeros((len(x), 2, 2))
    rows[:, 1, 0], rows[:, 1, 1] = 1.0, x
    counts = np.column_stack([1 - chances, chances])
    intercept, slope = ridge_logit(rows, counts, 1e-3, tolerance=1e-12)
    return float(intercept), float(slope)


def finite_logit(x: Floats, counts: Floats) -> Floats | None:
    """The weights by maximum likelihood, or None unless they are sure to be finite."""
    optimum = maximise_logit(x, counts)
    finite = optimum.converged and Softmax.linear(x, counts, optimum.theta).is_surely_finite()
    return optimum.theta if finite else None


def independent_columns(x: Floats) -> list[int]:
    """The columns of (S, J, K) that the earlier ones do not determine."""
    contrasts = (x[:, 1:] - x[:, :1]).reshape(-1, x.shape[-1])
    triangle = np.asarray(np.linalg.qr(contrasts, mode="r"))
    least = 1e-7 * np.linalg.norm(triangle, axis=0)
    if len(triangle) == len(least) and (np.abs(np.diag(triangle)) > least).all():
        return list(range(len(least)))
    basis, kept = np.zeros((len(triangle), 0)), []
    for k, column in enumerate(triangle.T):
        rest = column - basis @ (basis.T @ column)
        rest -= basis @ (basis.T @ rest)
        if (size := np.linalg.norm(rest)) > least[k]:
            basis = np.column_stack([basis, rest / size])
            kept.append(k)
    return kept

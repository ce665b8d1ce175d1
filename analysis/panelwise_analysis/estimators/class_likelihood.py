"""The latent-class logit's likelihood. Each expert belongs to one of C classes throughout.

Parameters are each class's K weights, then the log-odds of each later class against the first.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag

from panelwise_analysis.data.choices import Choices, sum_by
from panelwise_analysis.estimators.likelihood import Likelihood, likelihood_of
from panelwise_analysis.estimators.logit import Softmax
from panelwise_analysis.numerics.optimiser import Evaluation, maximise
from panelwise_design.arrays import Bools, Floats
from panelwise_design.softmax import log_softmax, log_sum_exp


def split_classes(theta: Floats, size: int) -> tuple[Floats, Floats]:
    """(..., C, K) weights and (..., C) log-shares from (..., P) parameters."""
    classes = (theta.shape[-1] + 1) // (size + 1)
    weights, odds = np.split(theta, [classes * size], axis=-1)
    odds = np.concatenate([np.zeros((*odds.shape[:-1], 1)), odds], axis=-1)
    return weights.reshape(*theta.shape[:-1], classes, size), log_softmax(odds)


def join_classes(weights: Floats, log_shares: Floats) -> Floats:
    return np.append(weights, log_shares[1:] - log_shares[0])


@dataclass(frozen=True)
class Membership:
    log_probabilities: Floats
    """(C, S, J)"""
    log_likelihood: Floats
    """(E,) of every expert."""
    posterior: Floats
    """(E, C) zero for the experts who are left out."""


@dataclass(frozen=True)
class ClassLikelihood:
    """Of the marked experts.

    A few experts often answer a level unanimously, which would send their class's weights to
    infinity. So each class also gets one imaginary answer, spread over the scenarios and choices
    as the pooled logit has them. With one class that changes nothing.
    """

    choices: Choices
    pooled: Likelihood
    experts: Bools
    imaginary: Floats
    """(S, J)"""

    @classmethod
    def of(cls, choices: Choices, experts: Bools, pooled: Floats) -> "ClassLikelihood":
        answers = likelihood_of(choices)
        return cls(choices, answers, experts, answers.typical(pooled, experts[choices.expert]))

    def membership(self, theta: Floats) -> Membership:
        choices = self.choices
        weights, log_shares = split_classes(theta, len(choices.terms))
        log_p = np.array([self.pooled.at(own).log_probabilities for own in weights])
        by_answer = log_p[:, self.pooled.scenario, self.pooled.choice]
        joint = np.transpose([np.bincount(choices.expert, row) for row in by_answer]) + log_shares
        total = log_sum_exp(joint)
        return Membership(log_p, total[:, 0], np.exp(joint - total) * self.experts[:, None])

    def of_classes(self, posterior: Floats) -> list[Likelihood]:
        """For each class, of its members' answers, and the imaginary one."""
        rows = posterior[self.choices.expert].T
        return [
            replace(self.pooled, counts=self.pooled.tally(own) + self.imaginary) for own in rows
        ]

    def step_from(self, posterior: Floats, weights: Floats) -> Floats:
        """The M step of EM, with one Newton step for each class's (C, K) weights."""
        better = [
            maximise(part.evaluate, own, iterations=1).theta
            for part, own in zip(self.of_classes(posterior), weights, strict=True)
        ]
        return join_classes(np.array(better), np.log(posterior.sum(axis=0) + 1e-9))

    def evaluate(self, theta: Floats) -> Evaluation:
        membership = self.membership(theta)
        weights, log_shares = split_classes(theta, len(self.choices.terms))
        parts = self.of_classes(membership.posterior)
        fits = [part.at(own) for part, own in zip(parts, weights, strict=True)]
        shares, members = np.exp(log_shares), membership.posterior.sum(axis=0)
        given = self.scores_given_class(fits, shares)
        scores = np.einsum("ec,ecp->ep", membership.posterior, given)
        # Louis's identity: what the classes would tell, less what is lost by not knowing them.
        lost = (given - scores[:, None]) * np.sqrt(membership.posterior)[..., None]
        known = block_diag(
            *(fit.information for fit in fits), members.sum() * odds_variance(shares)
        )
        return Evaluation(
            membership.log_likelihood[self.experts].sum()
            + (self.imaginary * membership.log_probabilities).sum(),
            np.append([fit.gradient for fit in fits], (members - members.sum() * shares)[1:]),
            known - np.tensordot(lost, lost, ((0, 1), (0, 1))),
        )

    def scores_given_class(self, fits: list[Softmax], shares: Floats) -> Floats:
        """(E, C, P) each expert's score if they were of each class."""
        choices, classes, size = self.choices, len(fits), len(self.choices.terms)
        given = np.zeros((choices.experts, classes, classes * (size + 1) - 1))
        for c, fit in enumerate(fits):
            by_answer = fit.scores[self.pooled.scenario, self.pooled.choice]
            given[:, c, c * size : (c + 1) * size] = sum_by(choices.expert, by_answer)
        given[..., classes * size :] = (np.eye(classes) - shares)[:, 1:]
        return given


def odds_variance(shares: Floats) -> Floats:
    """What knowing one expert's class tells of the log-odds of the classes."""
    return (np.diag(shares) - np.outer(shares, shares))[1:, 1:]

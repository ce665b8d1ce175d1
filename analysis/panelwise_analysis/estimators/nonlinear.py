"""Fit a model whose utilities are not linear in its parameters: nested or regret."""

from functools import partial

import numpy as np

from panelwise_analysis.data.choices import Choices
from panelwise_analysis.estimators.estimate import (
    SAVED_DRAWS,
    Estimate,
    FoldFit,
    one_by_one,
    one_class,
    one_class_draws,
)
from panelwise_analysis.estimators.logit import Softmax, independent_columns
from panelwise_analysis.estimators.pooled import finite_weights, softmax_uncertainty
from panelwise_analysis.models.model import Weight
from panelwise_analysis.models.nested import Nested
from panelwise_analysis.models.notes import Note
from panelwise_analysis.models.options import Kind
from panelwise_analysis.models.population import Population
from panelwise_analysis.models.regret import Regret
from panelwise_analysis.numerics.optimiser import Evaluation, NotConverged, Optimum, maximise
from panelwise_design import InputError
from panelwise_design.arrays import Bools, Floats
from panelwise_design.labels import named

_NEST_RANGE = (0.01, 100.0)


class NonlinearLikelihood:
    """Its parameters are the weights, then the logarithms of the rule's own, which are positive."""

    def __init__(self, rule: Nested | Regret, choices: Choices):
        self.rule, self.choices = rule, choices
        self.own = slice(len(choices.terms), None)
        self.terms = [*choices.terms, *rule.terms]

    def weights(self, theta: Floats) -> Floats:
        weights = theta.copy()
        weights[..., self.own] = np.exp(theta[..., self.own])
        return weights

    def at(self, counts: Floats, theta: Floats) -> Softmax:
        weights, values = self.weights(theta), self.choices.values
        jacobian = self.rule.jacobian(values, weights)
        jacobian[..., self.own] *= weights[self.own]
        return Softmax(self.rule.utilities(values, weights[None])[0], jacobian, counts)

    def evaluate(self, counts: Floats, theta: Floats) -> Evaluation:
        at = self.at(counts, theta)
        return Evaluation(at.log_likelihood, at.gradient)

    def maximise(self, counts: Floats, start: Floats) -> Optimum:
        information = self.at(counts, start).information
        return maximise(partial(self.evaluate, counts), start, information, tolerance=1e-11)

    def refit(self, start: Floats, experts: Bools) -> FoldFit:
        counts = self.choices.tally(experts[self.choices.expert])
        weights = self.weights(self.maximise(counts, start).checked().theta)
        kind: Kind = "nested" if isinstance(self.rule, Nested) else "regret"
        return FoldFit(Population.from_arrays(self.choices.coding, weights, kind=kind))


def fit_nonlinear(rule: Nested | Regret, choices: Choices) -> Estimate:
    likelihood = NonlinearLikelihood(rule, choices)
    terms, size = likelihood.terms, len(choices.terms)
    start = np.append(finite_weights(choices), np.zeros(len(rule.terms)))
    if isinstance(rule, Nested):
        _check_nests(rule, likelihood, start)
    else:
        # Regret adds up over the rivals, so its weights are about 2/J times the logit's.
        start[choices.coding.constants.stop :] *= 2 / choices.values.shape[1]
    optimum = likelihood.maximise(choices.counts, start)
    weights = likelihood.weights(optimum.theta)
    for term, scale in zip(rule.terms, weights[size:], strict=True):
        if not _NEST_RANGE[0] < scale < _NEST_RANGE[1]:
            raise NotConverged(
                f"the parameter of the nest {named(rule.coding, [term])} runs off to "
                f"{'zero' if scale < 1 else 'infinity'}. "
                "Change the nests, collect more answers, or fit the logit."
            )
    theta = optimum.checked().theta
    uncertainty = softmax_uncertainty(choices, choices, likelihood.at(choices.counts, theta), terms)
    table = uncertainty.table(terms, theta)
    table[size:] = map(_from_logarithm, table[size:])
    draws = None
    if rule.terms:
        drawn = uncertainty.draws(theta, SAVED_DRAWS)
        drawn[:, size:] = drawn[:, size:].clip(*np.log(_NEST_RANGE))
        draws = one_class_draws(likelihood.weights(drawn), np.zeros((SAVED_DRAWS, 0)))
    return Estimate(
        estimator="ml",
        weights=table,
        classes=[one_class(weights)],
        covariance=None if draws else uncertainty.covariance(),
        draws=draws,
        notes=[*uncertainty.notes(terms, choices), *_nest_notes(table[size:])],
        log_likelihood=optimum.value,
        parameters=len(terms),
        wald=uncertainty.wald(theta, np.arange(choices.coding.constants.stop, size)),
        refit=one_by_one(partial(likelihood.refit, theta)),
    )


def _check_nests(rule: Nested, likelihood: NonlinearLikelihood, start: Floats) -> None:
    together, parameter = rule.layout(likelihood.choices.values)
    shared = together.sum(axis=-1) > 1
    usable = independent_columns(likelihood.at(likelihood.choices.counts, start).jacobian)
    for n, term in enumerate(rule.terms):
        if not (shared & (parameter == n)).any():
            reason = "no scenario shows two options of that nest"
        elif likelihood.own.start + n not in usable:
            reason = "it cannot be told from the weights, as when one nest holds every option"
        else:
            continue
        nest = named(rule.coding, [term])
        raise InputError(
            f"the nest {nest} cannot be estimated: {reason}. Change the nests.", "nests"
        )


def _from_logarithm(row: Weight) -> Weight:
    """A nest's λ. Its `p` tests λ = 1, the logit."""
    scale, low, high = np.exp(np.minimum(np.array([row.estimate, row.low, row.high]), 700))
    se, se_classical = scale * np.array([row.se, row.se_classical])
    test = row.model_dump(include={"term", "p", "df"})
    return Weight(estimate=scale, se=se, se_classical=se_classical, low=low, high=high, **test)


def _nest_notes(nests: list[Weight]) -> list[Note]:
    above = tuple(nest.term.partition("=")[2] for nest in nests if nest.estimate > 1)
    return [Note.of("nest_above_one", nests=above)] if above else []

"""The population's logit: one set of weights for all experts, with errors clustered by expert."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np

from panelwise_analysis.data.choices import Choices
from panelwise_analysis.estimators.estimate import (
    Estimate,
    FoldFit,
    one_by_one,
    one_class,
    weight_row,
)
from panelwise_analysis.estimators.likelihood import Likelihood, likelihood_of
from panelwise_analysis.estimators.logit import Softmax, independent_columns
from panelwise_analysis.estimators.profile import FirthProfile
from panelwise_analysis.estimators.sandwich import softmax_sandwich
from panelwise_analysis.estimators.separation import describe, find_separation
from panelwise_analysis.estimators.uncertainty import StandardErrors
from panelwise_analysis.models.model import Separation, Weight
from panelwise_analysis.models.notes import Note
from panelwise_analysis.models.options import Kind
from panelwise_analysis.models.population import Population
from panelwise_analysis.numerics.optimiser import Optimum, checked_inverse
from panelwise_design import InputError
from panelwise_design.arrays import Bools, Floats
from panelwise_design.labels import labelled, named

Solver = Callable[[Floats, Floats], Optimum]
"""From the (S, J, K) design matrix and the (S, J) counts to the logit's maximum."""
_MOST_PROFILE_WORK = 100**3
"""A profile interval costs the square of the number of weights. This is one for each of 100."""


def fit_pooled(
    choices: Choices, kind: Kind = "logit", *, firth: bool = False, solve: Solver | None = None
) -> Estimate:
    """By maximum likelihood, or by Firth's method when asked or when the answers are separated."""
    likelihood = likelihood_of(choices)
    weights, separation = _weights_or_separation(choices, likelihood, solve)
    separated = np.isin(choices.terms, separation.terms if separation else [])
    if firth := firth or separation is not None:
        _check_profiles(choices, separated | (choices.clusters.unit is None))
        weights = likelihood.maximise_firth()
    at = likelihood.at(weights)
    distrusted = separated | likelihood.imagined_terms
    uncertainty = softmax_uncertainty(choices, likelihood, at, firth=firth, distrusted=distrusted)
    table = uncertainty.table(choices.terms, weights)
    notes = likelihood.notes(choices) + uncertainty.notes(choices.terms, choices)
    if firth:
        classical = uncertainty.sandwich is None
        for k in np.flatnonzero(separated & uncertainty.floored | classical):
            profile = FirthProfile(likelihood, weights, int(k))
            table[k] = _with_profile(table[k], profile, alone=classical)
    if separation:
        named = labelled(choices.coding, separation.levels or separation.terms)
        key = "separation.levels" if separation.levels else "separation.terms"
        notes.insert(0, Note.of(key, terms=named))

    def refit(experts: Bools) -> FoldFit:
        own = refit_pooled_weights(choices, likelihood, weights, firth and not separation, experts)
        return FoldFit(Population.from_arrays(choices.coding, own, kind=kind))

    return Estimate(
        estimator="firth" if firth else "ml",
        weights=table,
        classes=[one_class(weights)],
        covariance=uncertainty.covariance(),
        notes=notes,
        separation=separation,
        log_likelihood=likelihood.log_likelihood(weights),
        parameters=len(weights),
        wald=uncertainty.wald(weights, np.arange(choices.coding.constants.stop, len(weights))),
        refit=one_by_one(refit),
    )


def finite_weights(choices: Choices) -> Floats:
    """The pooled weights from which a richer model starts. Separation leaves it no maximum."""
    weights, separation = _weights_or_separation(choices, likelihood_of(choices))
    if separation:
        raise InputError(
            f"this model has no finite weights, because {describe(choices.coding, separation)}. "
            "Fit the logit, which allows for that, or collect more answers.",
            "model",
        )
    return weights


def softmax_uncertainty(
    choices: Choices,
    cells: Choices | Likelihood,
    at: Softmax,
    names: list[str] | None = None,
    *,
    firth: bool = False,
    distrusted: Bools | bool = False,
) -> StandardErrors:
    classical = checked_inverse(
        at.information, names or choices.terms, partial(named, choices.coding)
    )
    sandwich = softmax_sandwich(choices, cells, at, firth=firth) if choices.clusters.unit else None
    return StandardErrors(classical, sandwich, distrusted)


def statsmodels_logit(x: Floats, counts: Floats) -> Optimum:
    """Of two choices. Importing statsmodels takes seconds, so refits use our own optimiser."""
    from statsmodels.discrete.discrete_model import Logit

    cell = np.repeat(np.arange(counts.size), counts.ravel().astype(int))
    scenario, choice = np.divmod(cell, 2)
    # On orthogonal columns statsmodels' absolute tolerance and ridge mean the same in any unit.
    columns, triangle = np.linalg.qr((x[:, 1] - x[:, 0])[scenario])
    size = np.sqrt(len(columns))
    # It warns of separation, which the caller proves or rules out.
    with warnings.catch_warnings(action="ignore"):
        result = Logit(choice, columns * size).fit(
            disp=False, maxiter=100, tol=1e-8, skip_hessian=True
        )
    at = Softmax.linear(x, counts, weights := np.linalg.solve(triangle, result.params * size))
    return Optimum(weights, at.log_likelihood, at.information, result.mle_retvals["converged"])


def refit_pooled_weights(
    choices: Choices, likelihood: Likelihood, start: Floats, firth: bool, experts: Bools
) -> Floats:
    """From the marked experts alone. A weight of which they say nothing is left at zero."""
    marked, weights = experts[choices.expert], np.zeros(len(start))
    seen = choices.tally(marked).any(axis=1)
    kept = list(range(len(start))) if seen.all() else independent_columns(choices.x[seen])
    part = likelihood.of_answers(marked).of_terms(kept)
    if kept and firth:
        weights[kept] = part.maximise_firth()
    elif kept:
        weights[kept], _ = part.refit(start if len(kept) == len(start) else None)
    return weights


def _weights_or_separation(
    choices: Choices, likelihood: Likelihood, solve: Solver | None = None
) -> tuple[Floats, Separation | None]:
    optimum = solve(choices.x, choices.counts) if solve else likelihood.maximise()
    proven = likelihood.at(optimum.theta).is_surely_finite() and not likelihood.imagined.any()
    if not proven and (separation := find_separation(choices)):
        return optimum.theta, separation
    return optimum.checked().theta, None


def _check_profiles(choices: Choices, profiled: Bools) -> None:
    if profiled.sum() * len(profiled) ** 2 > _MOST_PROFILE_WORK:
        raise InputError(
            f"the answers are too few to estimate {len(profiled)} weights without a prior, which "
            "only the default fit has. Collect answers from more experts.",
            "answers",
        )


def _with_profile(row: Weight, profile: FirthProfile, *, alone: bool) -> Weight:
    """The profile treats answers as independent, so beside a clustered interval it only widens."""
    (low, high), p = profile.interval(), profile.p()
    if not alone:
        assert row.low is not None and row.high is not None and row.p is not None  # noqa: PT018
        low, high, p = min(low, row.low), max(high, row.high), max(p, row.p)
    errors = row.model_dump(include={"se", "df", "se_classical"})
    return weight_row(row.term, row.estimate, low=low, high=high, p=p, **errors)

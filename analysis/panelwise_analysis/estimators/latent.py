"""The latent-class logit: schools of thought among the experts, counted by BIC."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.linalg import block_diag

from panelwise_analysis.data.choices import Choices, rows_by, sum_by
from panelwise_analysis.estimators.class_likelihood import (
    ClassLikelihood,
    join_classes,
    odds_variance,
    split_classes,
)
from panelwise_analysis.estimators.estimate import (
    SAVED_DRAWS,
    Estimate,
    FoldFit,
    bic,
    one_by_one,
    saved_draws,
    summary,
    weight_row,
)
from panelwise_analysis.estimators.mixed import check_panel
from panelwise_analysis.estimators.pooled import finite_weights, refit_pooled_weights
from panelwise_analysis.estimators.sandwich import score_sandwich
from panelwise_analysis.estimators.uncertainty import StandardErrors
from panelwise_analysis.models.model import ClassCount, ExpertClass, Weight
from panelwise_analysis.models.notes import Note
from panelwise_analysis.models.options import MOST_CLASSES, FitOptions
from panelwise_analysis.models.population import Population
from panelwise_analysis.numerics.optimiser import (
    Evaluation,
    NotConverged,
    Optimum,
    checked_inverse,
    inverse_root,
    is_positive_definite,
    maximise,
)
from panelwise_design import InputError
from panelwise_design.arrays import Bools, Floats, Progress, counter
from panelwise_design.labels import named

# One expert is no school, and a class's weights would tell that expert's answers.
_FEWEST_MEMBERS = 2
_STARTS = 10
_EM_STEPS = 8
_FINALISTS = 3
_STARTS_OF_A_REFIT = 4
_USUAL_STEPS = 130
"""Of EM and of Newton's method together, for one number of classes."""


def fit_latent(choices: Choices, options: FitOptions, progress: Progress) -> Estimate:
    check_panel(choices, "latent")
    most = min(choices.experts // _FEWEST_MEMBERS, MOST_CLASSES)
    if options.classes and options.classes > most:
        raise InputError(
            f"{choices.experts} experts allow at most {most} classes of two or more.", "classes"
        )
    pooled = finite_weights(choices)
    likelihood = ClassLikelihood.of(choices, np.ones(choices.experts, dtype=bool), pooled)
    tried: dict[int, tuple[ClassCount, Optimum]] = {}
    best, step = 0, counter(progress, _USUAL_STEPS * (1 if options.classes else 2.5))
    for classes in [options.classes] if options.classes else range(1, most + 1):
        if optimum := search(likelihood, classes, pooled, options.seed, step):
            value = float(likelihood.membership(optimum.theta).log_likelihood.sum())
            score = bic(value, len(optimum.theta), len(choices.choice))
            tried[classes] = ClassCount(classes=classes, log_likelihood=value, bic=score), optimum
            best = min(tried, key=lambda count: tried[count][0].bic)
        if classes >= best + 2:
            break
    if not tried:
        raise NotConverged(
            f"the answers do not settle {options.classes} classes of two or more experts. "
            "Ask for fewer, or let BIC choose."
        )
    counts = [count for count, _ in tried.values()]
    return _estimate(likelihood, tried[best][1].theta, tried[best][0], counts, options.seed)


def search(
    likelihood: ClassLikelihood,
    classes: int,
    pooled: Floats,
    seed: int,
    step: Callable[[], None] = lambda: None,
) -> Optimum | None:
    """The best proper maximum from several starts: a few EM steps, then Newton's method."""

    def evaluate(theta: Floats) -> Evaluation:
        step()
        return likelihood.evaluate(theta)

    starts = [pooled] if classes == 1 else _starts(likelihood, classes, pooled, seed, step)
    found: list[Optimum] = []
    for start in starts:
        optimum = maximise(evaluate, start, tolerance=1e-9, iterations=100)
        members = likelihood.membership(optimum.theta).posterior.sum(axis=0)
        if optimum.converged and members.min() > _FEWEST_MEMBERS - 0.5:
            curvature = likelihood.evaluate(optimum.theta).curvature
            if curvature is not None and is_positive_definite(curvature):
                found.append(optimum)
        if len(found) == _FINALISTS:
            break
    return max(found, key=lambda optimum: optimum.value, default=None)


def _starts(
    likelihood: ClassLikelihood, classes: int, pooled: Floats, seed: int, step: Callable[[], None]
) -> list[Floats]:
    """Best first. Each sorts the experts by a few of them, on how they pull at the pooled fit."""
    choices, rng = likelihood.choices, np.random.default_rng([seed, classes])
    answers = likelihood.pooled
    at = answers.at(pooled)
    pulls = sum_by(choices.expert, at.scores[answers.scenario, answers.choice])
    pulls = pulls @ inverse_root(at.information) * likelihood.experts[:, None]
    # The main directions of disagreement carry the classes; the rest is mostly noise.
    pulls = pulls @ np.linalg.svd(pulls, full_matrices=False)[2][:classes].T
    ranked = {}
    for _ in range(_STARTS if likelihood.experts.all() else _STARTS_OF_A_REFIT):
        centres = pulls[rng.choice(np.flatnonzero(likelihood.experts), classes, replace=False)]
        nearest = np.square(pulls[:, None] - centres).sum(axis=2).argmin(axis=1)
        posterior = (0.9 * np.eye(classes)[nearest] + 0.1 / classes) * likelihood.experts[:, None]
        weights = np.tile(pooled, (classes, 1))
        for _ in range(_EM_STEPS):
            step()
            theta = likelihood.step_from(posterior, weights)
            membership = likelihood.membership(theta)
            posterior, weights = membership.posterior, split_classes(theta, len(pooled))[0]
        ranked[round(membership.log_likelihood[likelihood.experts].sum(), 2)] = theta
    return [ranked[value] for value in sorted(ranked, reverse=True)]


def _refit(whole: ClassLikelihood, theta: Floats, seed: int, experts: Bools) -> FoldFit:
    """From fresh starts: the classes of the whole panel would carry word of those left out."""
    choices = whole.choices
    weights, log_shares = split_classes(theta, len(choices.terms))
    start = np.exp(log_shares) @ weights
    pooled = refit_pooled_weights(choices, whole.pooled, start, False, experts)
    likelihood = ClassLikelihood.of(choices, experts, pooled)
    classes = min(len(weights), max(1, experts.sum() // _FEWEST_MEMBERS))
    # Part of a panel may hold too few of a small class, and then has one class fewer.
    optimum = next(
        filter(None, (search(likelihood, c, pooled, seed) for c in range(classes, 0, -1))), None
    )
    if optimum is None:
        raise NotConverged("part of the panel settles no class.")
    weights, log_shares = split_classes(optimum.theta, len(pooled))
    if choices.number is not None:
        likelihood = ClassLikelihood.of(choices.as_counted(), experts, pooled)
    return FoldFit(
        Population.from_arrays(choices.coding, weights[None], share=np.exp(log_shares)),
        float(likelihood.membership(optimum.theta).log_likelihood[~experts].sum()),
    )


def _estimate(
    likelihood: ClassLikelihood, theta: Floats, best: ClassCount, tried: list[ClassCount], seed: int
) -> Estimate:
    choices, terms = likelihood.choices, likelihood.choices.terms
    weights, log_shares = split_classes(theta, len(terms))
    largest_first = np.argsort(-log_shares, kind="stable")
    weights, log_shares = weights[largest_first], log_shares[largest_first]
    theta, shares = join_classes(weights, log_shares), np.exp(log_shares)
    labels = [f"class {c + 1}" for c in range(len(shares))]
    names = [f"{label}: {term}" for label in labels for term in terms]
    names += [f"{label}: share" for label in labels[1:]]
    uncertainty = _uncertainty(likelihood, theta, names)
    drawn = uncertainty.draws(theta, SAVED_DRAWS)
    drawn_weights, drawn_log_shares = split_classes(drawn, len(terms))
    drawn_weights = choices.coding.kind.in_order(drawn_weights)
    drawn_shares = np.exp(drawn_log_shares)
    averages = np.einsum("dc,dck->kd", drawn_shares, drawn_weights)
    rows, differences = uncertainty.table(names, theta), []
    for c, label in enumerate(labels):
        share = Weight(term=f"{label}: share", estimate=shares[c], **summary(drawn_shares[:, c]))
        differences += [share, *rows[c * len(terms) : (c + 1) * len(terms)]]
    return Estimate(
        estimator="ml",
        weights=[
            weight_row(term, mean, **summary(draws))
            for term, mean, draws in zip(terms, shares @ weights, averages, strict=True)
        ],
        classes=[
            ExpertClass(share=share, mean=mean.tolist())
            for share, mean in zip(shares, weights, strict=True)
        ],
        weights_of="typical expert" if len(shares) > 1 else "population",
        differences=differences,
        draws=saved_draws(drawn_shares, drawn_weights, np.zeros((*drawn_shares.shape, 0))),
        notes=[
            Note.of("classes" if shares[1:].size else "one_class", count=len(shares)),
            *likelihood.pooled.notes(choices),
            *uncertainty.notes(names, choices),
        ],
        class_counts=tried,
        log_likelihood=best.log_likelihood,
        parameters=len(theta),
        refit=one_by_one(partial(_refit, likelihood, theta, seed)),
    )


def _uncertainty(likelihood: ClassLikelihood, theta: Floats, names: list[str]) -> StandardErrors:
    """A class is known only through its own members, which sets its degrees of freedom."""
    choices, cluster = likelihood.choices, likelihood.choices.clusters.of_expert
    curvature = likelihood.evaluate(theta).curvature
    posterior = likelihood.membership(theta).posterior
    assert curvature is not None
    weights, log_shares = split_classes(theta, len(choices.terms))
    answers = likelihood.pooled
    fits = [answers.at(own) for own in weights]
    shares = np.exp(log_shares)
    scores = np.einsum("ec,ecp->ep", posterior, likelihood.scores_given_class(fits, shares))
    imaginary = [
        replace(answers, counts=likelihood.imaginary / choices.experts).at(own).information
        for own in weights
    ]
    information = np.zeros((choices.clusters.count, len(theta), len(theta)))
    for e, rows in enumerate(rows_by(choices.expert)):
        known = [
            member * fit.information_in(answers.scenario[rows]) + extra
            for member, fit, extra in zip(posterior[e], fits, imaginary, strict=True)
        ]
        information[cluster[e]] += block_diag(*known, odds_variance(shares))
    sandwich = score_sandwich(sum_by(cluster, scores), information)
    classical = checked_inverse(curvature, names, partial(named, choices.coding))
    # Members were put together for being alike, so their own scatter understates the error.
    return StandardErrors(classical, sandwich, distrusted=len(shares) > 1)

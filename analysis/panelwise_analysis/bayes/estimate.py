"""From answers to the saved form of a `bayes` model."""

from dataclasses import replace
from functools import partial

import numpy as np

from panelwise_analysis.bayes.axes import basis_for
from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.bayes.borrowing import borrow
from panelwise_analysis.bayes.graded_doubt import with_graded_doubt
from panelwise_analysis.bayes.groups import saved_groups
from panelwise_analysis.bayes.posterior import RUN, Posterior, sample_posterior
from panelwise_analysis.bayes.prior import FREE, Prior
from panelwise_analysis.bayes.refits import refit_folds
from panelwise_analysis.bayes.saved_form import as_weights, few_draws, population_of
from panelwise_analysis.bayes.wording import describe_priors, direction_notes, panel_notes
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.estimators.estimate import (
    Estimate,
    one_class,
    one_class_draws,
    summary,
    weight_row,
)
from panelwise_analysis.models.hyperparameters import HYPERPARAMETERS, Hyperparameters
from panelwise_analysis.models.model import BayesReport, Model, Weight
from panelwise_analysis.models.notes import Note
from panelwise_analysis.numerics.optimiser import NotConverged
from panelwise_design import Study
from panelwise_design.arrays import Progress, no_progress

_UNLIKE = 0.1


def fit_bayes(
    study: Study,
    answers: Answers,
    *,
    prior: Model | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
    constants: Hyperparameters = HYPERPARAMETERS,
) -> Estimate:
    """The hierarchical logit's posterior. `prior` is another study's model to start from."""
    basis = basis_for(study, answers)
    borrowed = borrow(basis, prior)
    beliefs = Prior(basis, borrowed, constants)
    posterior = sample_posterior(beliefs, answers, seed, progress)
    if posterior.failed:
        raise NotConverged(
            "independent runs of the fit still give different shares. "
            "Collect more answers, or simplify the study."
        )
    width = basis.width
    alike = {
        block.name: round(float(np.mean(shape > FREE)), 3)
        for block, shape in zip(basis.blocks, posterior.draws.shape.T, strict=True)
        if block.name in borrowed
    }
    unlike = [factor.name for factor in study.factors if alike.get(factor.id, 1) < _UNLIKE]
    notes = [
        *direction_notes(population_of(basis, posterior.condensed, posterior.draws.variances)),
        *panel_notes(answers, posterior.grouping, prior, unlike),
    ]
    if posterior.unsteady:
        notes.append(Note.of("unsteady", points=round(100 * posterior.seed_shift)))
    report = BayesReport(
        priors=list(describe_priors(beliefs, posterior.grouping, prior)),
        hyperparameters=beliefs.constants,
        chains=posterior.chains,
        warm_up=RUN.warm_up,
        iterations=posterior.sweeps,
        r_hat=round(float(posterior.r_hat.max()), 3),
        effective_draws=int(posterior.effective[:width].min()),
        effective_draws_spread=int(posterior.effective[width:].min()),
        seed_shift=round(posterior.seed_shift, 4),
        borrowed=alike,
    )
    refit = partial(refit_folds, beliefs, answers, seed)
    return replace(_estimate(basis, posterior, report, notes), refit=refit)


def _estimate(
    basis: EffectBasis, posterior: Posterior, report: BayesReport, notes: list[Note]
) -> Estimate:
    """The tables come from all draws. A few that stand for them are saved, to assess cases by."""
    found, variances, terms = posterior.condensed, posterior.draws.variances, basis.coding.terms
    prior = posterior.target.prior
    doubted = with_graded_doubt(prior, found)
    few = population_of(basis, *few_draws(prior, doubted, variances))
    assert few.structure is not None
    (row, column), spread = few.entries.T, few.spread[:, 0]
    weights, spreads = (part.T for part in as_weights(basis, found.effects, variances)[:2])
    grouping, own = posterior.grouping, posterior.of_groups
    groups = []
    if grouping and own:
        groups = saved_groups(prior, grouping, posterior.draws, doubted, own)
    return Estimate(
        estimator="bayes",
        weights=[
            weight_row(term, own.mean(), **summary(own))
            for term, own in zip(terms, weights, strict=True)
        ],
        classes=[one_class(weights.mean(axis=1), spread.mean(axis=0))],
        weights_of="typical expert",
        differences=[
            Weight(term=f"sd({terms[k]})", estimate=np.median(sds), **summary(sds))
            for k, sds in zip(row[row == column], np.sqrt(spreads[row == column]), strict=True)
        ],
        spread_entries=list(zip(row.tolist(), column.tolist(), strict=True)),
        draws=one_class_draws(few.mean[:, 0], spread),
        structure=few.structure.saved(),
        groups=groups,
        notes=notes,
        bayes=report,
    )

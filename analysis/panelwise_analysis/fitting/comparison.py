"""Compare kinds of model on the same answers: by ρ², by BIC, and on held-out experts."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from panelwise_analysis.data.answers import Answers
from panelwise_analysis.data.choices import Choices
from panelwise_analysis.estimators.estimate import Estimate, Prediction, Refit, bic
from panelwise_analysis.fitting.entry import (
    DEFAULTS,
    checked_choices,
    choose_estimator,
    maximise_likelihood,
)
from panelwise_analysis.fitting.goodness import null_log_likelihood
from panelwise_analysis.fitting.holdout import (
    CrossValidation,
    clustered_mean_se,
    cross_validate,
    log_chances,
)
from panelwise_analysis.models.model import Estimator, HeldOut, Kind, ModelPart
from panelwise_analysis.models.options import FitOptions
from panelwise_analysis.models.population import Population
from panelwise_analysis.numerics.optimiser import NotConverged
from panelwise_design import Coding, InputError, Study
from panelwise_design.arrays import Bools, Floats, Progress, no_progress


class ComparedModel(ModelPart):
    options: FitOptions
    reason: str | None = None
    """Why the figures, or the held-out ones, are missing."""
    estimator: Estimator | None = None
    parameters: int | None = None
    log_likelihood: float | None = None
    rho2: float | None = None
    bic: float | None = None
    """None for `bayes`, which maximises nothing."""
    held_out: HeldOut | None = None
    behind_best: float | None = None
    """How far its held-out log-loss is above the lowest."""
    behind_best_se: float | None = None


class Comparison(ModelPart):
    simulated: bool
    models: list[ComparedModel]
    best_by_bic: int | None
    """A position in `models`: the best account of the answers."""
    best_held_out: int | None
    """The best prediction for a new expert."""


def supported_kinds(study: Study) -> list[Kind]:
    """The kinds that the study declares enough for, and that differ from the logit in it."""
    offered: dict[Kind, bool] = {
        "logit": True,
        "mixed": True,
        "latent": True,
        "nested": bool(study.nests or study.nest_factor),
        "regret": len(study.option_names) > 2,
        "taboo": any(factor.sacred for factor in study.factors),
    }
    return [kind for kind, offer in offered.items() if offer]


def compare_models(
    study: Study,
    answers: Answers,
    candidates: Sequence[FitOptions] | None = None,
    *,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Comparison:
    """By default every supported kind by maximum likelihood. One that fails keeps its row."""
    choices = checked_choices(study, answers)
    candidates = candidates or [
        FitOptions(model=kind, estimator="ml", seed=seed) for kind in supported_kinds(study)
    ]
    rows: list[ComparedModel] = []
    losses: dict[int, Floats] = {}
    refusals = []
    for m, options in enumerate(candidates):
        try:
            row, validation = _compared(answers, choices, options, seed)
        except InputError as error:
            row, validation = ComparedModel(options=options, reason=str(error)), None
            refusals.append(error)
        rows.append(row)
        if validation:
            losses[m] = validation.losses
        progress((m + 1) / len(candidates))
    if len(refusals) == len(rows):
        raise refusals[0]
    best = min(losses, key=lambda m: round(losses[m].mean(), 6), default=None)
    for m, own in losses.items():
        assert best is not None
        gap = own - losses[best]
        figures = {
            "behind_best": float(gap.mean()),
            "behind_best_se": clustered_mean_se(gap, choices),
        }
        rows[m] = rows[m].model_copy(update=figures)
    # Rounded, so that a model which comes to the logit does not beat it by the last digit.
    scores = {m: round(row.bic, 4) for m, row in enumerate(rows) if row.bic is not None}
    return Comparison(
        simulated=answers.simulated,
        models=rows,
        best_by_bic=min(scores, key=scores.__getitem__, default=None),
        best_held_out=best,
    )


def held_out(study: Study, answers: Answers, options: FitOptions = DEFAULTS) -> HeldOut:
    """As `Model.fit.held_out`, but the chains of a `bayes` model run again for each fold."""
    row, _ = _compared(answers, checked_choices(study, answers), options, options.seed)
    if row.held_out is None:
        raise InputError(row.reason or "", "answers")
    return row.held_out


def _compared(
    answers: Answers, choices: Choices, options: FitOptions, seed: int
) -> tuple[ComparedModel, CrossValidation | None]:
    refit: Refit | None
    if choose_estimator(choices.coding.study, options) == "bayes":
        estimate, posterior = _posterior(choices.coding, answers, options.seed)
        refit = partial(_refit_bayes, choices.coding, answers, options.seed)
        value = log_chances(posterior.predict(choices.values)[choices.scenario], choices).sum()
    else:
        estimate = maximise_likelihood(choices, options)
        refit, value = estimate.refit, estimate.log_likelihood
    assert refit is not None
    size, validation, reason = estimate.parameters, None, None
    if choices.clusters.count < 2:
        reason = "holding an expert out needs two or more. Name each answer's expert."
    else:
        try:
            validation = cross_validate(choices, refit, seed)
        except NotConverged as error:
            reason = f"on part of the panel {error.problems[0].message}"
    row = ComparedModel(
        options=options,
        reason=reason,
        estimator=estimate.estimator,
        parameters=size,
        log_likelihood=value,
        rho2=1 - value / null_log_likelihood(choices),
        bic=bic(value, size, len(answers)) if size else None,
        held_out=validation.summary(estimate.estimator) if validation else None,
    )
    return row, validation


def _posterior(coding: Coding, answers: Answers, seed: int) -> tuple[Estimate, Population]:
    from panelwise_analysis.bayes import fit_bayes

    estimate = fit_bayes(coding.study, answers, prior=None, seed=seed, progress=no_progress)
    assert estimate.draws is not None
    return estimate, Population.from_arrays(
        coding,
        np.array(estimate.draws.mean),
        share=np.array(estimate.draws.share),
        spread=np.array(estimate.draws.spread),
        entries=estimate.spread_entries,
    )


def _refit_bayes(coding: Coding, answers: Answers, seed: int, experts: Bools) -> Prediction:
    rows = experts[answers.expert]
    _, posterior = _posterior(coding, answers.subset(rows), seed)
    return Prediction(posterior.predict(answers.values[~rows]))

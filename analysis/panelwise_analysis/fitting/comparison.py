"""Compare kinds of model on the same answers: by ρ², by BIC, and on held-out experts."""

from collections.abc import Sequence

import numpy as np

from panelwise_analysis.bayes import fit_bayes
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.data.choices import Choices
from panelwise_analysis.fitting.entry import checked_choices, choose_estimator, maximise_likelihood
from panelwise_analysis.fitting.goodness import fit_statistics
from panelwise_analysis.fitting.holdout import CrossValidation, clustered_mean_se, cross_validate
from panelwise_analysis.models.model import Estimator, HeldOut
from panelwise_analysis.models.options import FitOptions, Kind
from panelwise_analysis.models.parts import ModelPart
from panelwise_analysis.numerics.optimiser import NotConverged
from panelwise_design import InputError, Study
from panelwise_design.arrays import Floats, Progress, no_progress, portion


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

    @property
    def is_about_as_good(self) -> bool:
        """Within two standard errors of the lowest held-out log-loss."""
        gap, se = self.behind_best, self.behind_best_se or 0
        return gap is not None and gap <= 2 * se + 1e-6


class ModelComparison(ModelPart):
    simulated: bool
    models: list[ComparedModel]
    best_by_bic: int | None
    """A position in `models`: the best account of the answers."""
    best_held_out: int | None
    """The best prediction for a new expert. `bayes` is beaten only by more than noise."""


def supported_kinds(study: Study) -> list[Kind]:
    """The kinds that the study declares enough for, and that differ from the logit in it."""
    offered: dict[Kind, bool] = {
        "logit": True,
        "mixed": True,
        "latent": True,
        "nested": bool(study.nests or study.nest_factor),
        "regret": len(study.option_names) > 2,
        "taboo": any(factor.sacred for factor in study.factors) and len(study.kind.aims) == 1,
    }
    return [kind for kind, offer in offered.items() if offer]


def compare_models(
    study: Study,
    answers: Answers,
    candidates: Sequence[FitOptions] | None = None,
    *,
    seed: int = 0,
    progress: Progress = no_progress,
) -> ModelComparison:
    """By default the default model, then every supported kind by maximum likelihood.

    One that fails keeps its row.
    """
    answers = answers.unsettled(study)
    choices = checked_choices(study, answers)
    candidates = candidates or [
        FitOptions(seed=seed),
        *(FitOptions(model=kind, estimator="ml", seed=seed) for kind in supported_kinds(study)),
    ]
    rows: list[ComparedModel] = []
    losses: dict[int, Floats] = {}
    refusals = []
    efforts = np.array([0, *map(_effort, candidates)]).cumsum()
    for m, options in enumerate(candidates):
        own_part = portion(progress, *efforts[m : m + 2] / efforts[-1])
        try:
            row, validation = _compared(answers, choices, options, seed, own_part)
        except InputError as error:
            row, validation = ComparedModel(options=options, reason=str(error)), None
            refusals.append(error)
        rows.append(row)
        if validation:
            losses[m] = validation.losses
        own_part(1.0)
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
    for m in losses:
        if rows[m].estimator == "bayes" and rows[m].is_about_as_good:
            best = m
    # Rounded, so that a model which comes to the logit does not beat it by the last digit.
    scores = {m: round(row.bic, 4) for m, row in enumerate(rows) if row.bic is not None}
    return ModelComparison(
        simulated=answers.simulated,
        models=rows,
        best_by_bic=min(scores, key=scores.__getitem__, default=None),
        best_held_out=best,
    )


def _effort(options: FitOptions) -> int:
    """About how long it takes, beside the others."""
    if options.model == "logit" and options.estimator in ("auto", "bayes"):
        return 20
    return {"mixed": 2, "latent": 6}.get(options.model, 1)


def _compared(
    answers: Answers, choices: Choices, options: FitOptions, seed: int, progress: Progress
) -> tuple[ComparedModel, CrossValidation | None]:
    study, estimating = choices.coding.study, portion(progress, 0, 0.6)
    if choose_estimator(options, adaptive=choices.adaptive) == "bayes":
        estimate = fit_bayes(study, answers, seed=options.seed, progress=estimating)
    else:
        estimate = maximise_likelihood(choices, options, estimating)
    assert estimate.refit is not None
    model = estimate.saved(study, options, simulated=answers.simulated)
    fit, _ = fit_statistics(model, choices, estimate, None)
    validation, reason = None, None
    if choices.clusters.count < 2:
        reason = "holding an expert out needs two or more. Name each answer's expert."
    else:
        try:
            validation = cross_validate(choices, estimate.refit, seed, portion(progress, 0.6, 0.99))
        except NotConverged as error:
            reason = f"on part of the panel {error.problems[0].message}"
    row = ComparedModel(
        options=options,
        reason=reason,
        estimator=estimate.estimator,
        parameters=estimate.parameters,
        log_likelihood=fit.log_likelihood,
        rho2=fit.rho2,
        bic=fit.bic,
        held_out=validation.summary(estimate.estimator) if validation else None,
    )
    return row, validation

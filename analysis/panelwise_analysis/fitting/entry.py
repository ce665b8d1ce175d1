"""The one entry to every kind of model and every estimator."""

from dataclasses import replace

import numpy as np

from panelwise_analysis.data.answers import Answers
from panelwise_analysis.data.choices import Choices
from panelwise_analysis.estimators.adaptivity import is_adaptive
from panelwise_analysis.estimators.estimate import Estimate
from panelwise_analysis.estimators.latent import fit_latent
from panelwise_analysis.estimators.logit import independent_columns
from panelwise_analysis.estimators.mixed import fit_mixed
from panelwise_analysis.estimators.nonlinear import fit_nonlinear
from panelwise_analysis.estimators.pooled import fit_pooled, statsmodels_logit
from panelwise_analysis.fitting.results import assemble
from panelwise_analysis.models.model import Model
from panelwise_analysis.models.nested import Nested
from panelwise_analysis.models.notes import Note
from panelwise_analysis.models.options import FitOptions
from panelwise_analysis.models.regret import Regret
from panelwise_analysis.models.taboo import Taboo
from panelwise_design import Coding, InputError, Study
from panelwise_design.arrays import Progress, no_progress, portion
from panelwise_design.doors import for_page
from panelwise_design.identification import check_identified

DEFAULTS = FitOptions()
_ESTIMATING = {"bayes": 0.75, "mixed": 0.65, "latent": 0.5}
"""The part of a fit's time that the estimate takes. The others are found at once."""


def fit(
    study: Study,
    answers: Answers,
    options: FitOptions = DEFAULTS,
    *,
    prior: Model | None = None,
    progress: Progress = no_progress,
) -> Model:
    """The fitted model. Answers that cannot support it are refused with an `InputError`."""
    given, answers = len(answers), answers.unsettled(study)
    choices = checked_choices(study, answers)
    estimator = choose_estimator(options, has_prior=prior is not None, adaptive=choices.adaptive)

    share = _ESTIMATING.get(estimator, _ESTIMATING.get(options.model, 0.3))
    estimating, validating = portion(progress, 0, share), portion(progress, share, 0.99)
    companion = None
    if estimator == "bayes":
        from panelwise_analysis.bayes import fit_bayes

        estimate = fit_bayes(study, answers, prior=prior, seed=options.seed, progress=estimating)
        try:
            check_estimable(choices)
            companion = None if choices.adaptive else fit_pooled(choices)
        except InputError as error:
            note = Note.of("no_companion", reason=for_page(error.problems[0].message))
            estimate = replace(estimate, notes=[*estimate.notes, note])
    else:
        estimate = maximise_likelihood(choices, options, estimating)
    estimating(1.0)
    if settled := given - len(answers):
        note = Note.of("settled_answers", count=settled)
        estimate = replace(estimate, notes=[note, *estimate.notes])
    if answers.feedback:
        estimate = replace(estimate, notes=[Note.of("feedback"), *estimate.notes])
    model = assemble(answers, choices, options, estimate, companion, validating)
    progress(1.0)
    return model


def choose_estimator(
    options: FitOptions, *, has_prior: bool = False, adaptive: bool = False
) -> str:
    """What `auto` comes to, before any separation is known. Refuses options that do not agree."""
    kind, estimator = options.model, options.estimator
    if options.random is not None and kind != "mixed":
        raise InputError("only the mixed model has random weights. Choose it.", "random")
    if options.classes is not None and kind != "latent":
        raise InputError("only the latent model has classes. Choose it.", "classes")
    if has_prior and (kind != "logit" or estimator not in ("auto", "bayes")):
        raise InputError("only the logit's bayes estimator takes a prior. Choose it.", "prior")
    if kind != "logit" and (estimator == "bayes" or (estimator == "firth" and kind != "taboo")):
        raise InputError(
            f"the {kind} model has no such estimator. Use the automatic one (`auto`).", "estimator"
        )
    chosen = estimator if estimator != "auto" else "bayes" if kind == "logit" else "ml"
    if adaptive and chosen != "bayes":
        raise InputError(
            "in these answers each expert's scenarios were chosen from that expert's earlier "
            "answers, which biases every fit by maximum likelihood. Fit the logit with the "
            "automatic estimator (`auto`), which allows for that.",
            "estimator" if kind == "logit" else "model",
        )
    return chosen


def checked_choices(study: Study, answers: Answers) -> Choices:
    if not len(answers):
        raise InputError("there are no answers to fit. Collect or import some first.", "answers")
    if not np.isfinite(answers.values).all():
        raise InputError("an answered scenario lacks a factor's value. Fill it in.", "answers")
    choices = Choices.of(Coding(study), answers)
    return replace(choices, adaptive=is_adaptive(choices))


def check_estimable(choices: Choices) -> None:
    """Refuse answers that say nothing of some weight without a prior."""
    study = choices.coding.study
    given = choices.choice if choices.number is None else choices.number
    if not np.ptp(given):
        same = study.choices[choices.choice[0]] if choices.number is None else f"{given[0]:g}"
        raise InputError(
            f"every answer is '{same}', so nothing shows which factors matter. "
            "Add scenarios on which experts would answer otherwise.",
            "answers",
        )
    check_identified(choices.coding, choices.x)


def maximise_likelihood(
    choices: Choices, options: FitOptions, progress: Progress = no_progress
) -> Estimate:
    """Any kind of model by `ml` or `firth`."""
    check_estimable(choices)
    coding, firth = choices.coding, options.estimator == "firth"
    match options.model:
        case "logit":
            binary = len(coding.study.choices) == 2 and not firth
            return fit_pooled(choices, firth=firth, solve=statsmodels_logit if binary else None)
        case "taboo":
            return fit_pooled(_with_taboo(choices), "taboo", firth=firth)
        case "nested":
            return fit_nonlinear(Nested(coding), choices)
        case "regret":
            return fit_nonlinear(Regret(coding), choices)
        case "mixed":
            return fit_mixed(choices, options, progress)
        case "latent":
            return fit_latent(choices, options, progress)


def _with_taboo(choices: Choices) -> Choices:
    rule = Taboo(choices.coding)
    wider = choices.with_columns(rule.penalised(choices.values)[..., None], list(rule.terms))
    if len(independent_columns(wider.x)) < len(wider.terms):
        raise InputError(
            "the taboo penalty cannot be told from the weights in these scenarios. It needs losses "
            "on the sacred factor both with and without a gain on another.",
            "model",
        )
    return wider

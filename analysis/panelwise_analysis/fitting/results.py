"""Turn any estimator's `Estimate` into the saved `Model`."""

from collections.abc import Iterator

import numpy as np

from panelwise_analysis.data.answers import Answers
from panelwise_analysis.data.choices import Choices
from panelwise_analysis.estimators.estimate import Estimate
from panelwise_analysis.estimators.likelihood import likelihood_of
from panelwise_analysis.fitting.goodness import fit_statistics, null_log_likelihood
from panelwise_analysis.fitting.holdout import cross_validate
from panelwise_analysis.fitting.linearity import linearity_tests
from panelwise_analysis.fitting.order import order_notes
from panelwise_analysis.fitting.patterns import find_patterns
from panelwise_analysis.fitting.plausibility import implausible_weights
from panelwise_analysis.models.importance import importance
from panelwise_analysis.models.model import Companion, Model
from panelwise_analysis.models.notes import Note
from panelwise_analysis.models.options import FitOptions
from panelwise_analysis.models.population import Population, structure_of
from panelwise_analysis.numerics.optimiser import NotConverged
from panelwise_design.arrays import Progress, no_progress, portion


def assemble(
    answers: Answers,
    choices: Choices,
    options: FitOptions,
    estimate: Estimate,
    companion: Estimate | None = None,
    progress: Progress = no_progress,
) -> Model:
    """`companion` is the pooled logit beside a `bayes` estimate, where there is one."""
    model = estimate.saved(choices.coding.study, options, simulated=answers.simulated)
    bayes = estimate.estimator == "bayes"
    tested = companion if bayes else estimate
    notes = list(estimate.notes)
    if not bayes:
        notes = [*_panel_notes(answers, choices), *notes, *implausible_weights(model)]
    # The default model's refits take far longer than the statistics that follow.
    held_out, refitting = None, 0.85 if bayes else 0.7 if len(estimate.differences) else 0.2
    describing = portion(progress, refitting, 1)
    if estimate.refit and choices.clusters.count > 1:
        try:
            folds = portion(progress, 0, refitting)
            validation = cross_validate(choices, estimate.refit, options.seed, folds)
            held_out = validation.summary(estimate.estimator)
        except NotConverged:
            notes.append(Note.of("no_held_out"))
    describing(0.1)
    fit, scenarios = fit_statistics(model, choices, tested, held_out)
    update = {"importance": importance(model), "fit": fit, "scenarios": scenarios}
    describing(0.3)
    if model.structure:
        update["patterns"] = find_patterns(Population.from_draws(model), answers)
    if options.model == "logit" and (tested or choices.adaptive):
        update["linearity"] = linearity_tests(choices, portion(describing, 0.3, 0.9))
    notes += order_notes(answers, choices, structure_of(model))
    if companion:
        weights = np.array(companion.classes[0].mean)
        log_likelihood = likelihood_of(choices.as_counted()).log_likelihood(weights)
        update["separation"] = companion.separation
        update["ml"] = Companion(
            estimator=companion.estimator,
            weights=companion.weights,
            log_likelihood=log_likelihood,
            rho2=1 - log_likelihood / null_log_likelihood(choices),
        )
        notes += [note.of_companion() for note in companion.notes]
    return model.model_copy(update=update | {"notes": notes})


def _panel_notes(answers: Answers, choices: Choices) -> Iterator[Note]:
    if choices.clusters.unit is None:
        yield Note.of("few_experts.ml")
    elif answers.groups is not None and choices.clusters.unit == "expert":
        yield Note.of("few_groups")

"""The jobs that work on a study's answers."""

from typing import Any

from panelwise.core.jobs.answers import kept_answers
from panelwise.core.jobs.kinds import Outcome, Task
from panelwise.features.models.schemas import (
    Compared,
    ComparisonInputs,
    FitInputs,
    Suggested,
    SuggestionInputs,
)
from panelwise.features.models.service import model_outcome
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.fitting.comparison import compare_models
from panelwise_analysis.fitting.entry import fit
from panelwise_analysis.fitting.suggestions import suggest_terms
from panelwise_analysis.panel.diagnosis import diagnose_panel
from panelwise_design import Study


def _kept(task: Task[Any]) -> tuple[Study, Answers]:
    with task.database.read() as session:
        return task.inputs.study, kept_answers(session, task.job.id, task.inputs.study)


def fit_model(task: Task[FitInputs]) -> Outcome:
    study, answers = _kept(task)
    asked = task.inputs
    model = fit(study, answers, asked.options, prior=asked.prior, progress=task.progress)
    return model_outcome(model, diagnose_panel(study, answers, model))


def compare(task: Task[ComparisonInputs]) -> Outcome:
    asked = task.inputs
    found = compare_models(
        *_kept(task), asked.models or [], seed=asked.seed, progress=task.progress
    )
    return Outcome(Compared(comparison=found))


def suggest(task: Task[SuggestionInputs]) -> Outcome:
    found = suggest_terms(*_kept(task), seed=task.inputs.seed, progress=task.progress)
    return Outcome(Suggested(found=found))

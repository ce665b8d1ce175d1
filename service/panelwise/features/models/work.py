"""The jobs that work on a study's answers."""

from panelwise.core.jobs.answers import kept_answers
from panelwise.core.jobs.kinds import Outcome, Task
from panelwise.features.models.service import model_outcome
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.fitting.comparison import compare_models
from panelwise_analysis.fitting.entry import fit
from panelwise_analysis.fitting.suggestions import suggest_terms
from panelwise_analysis.models.model import parse_model
from panelwise_analysis.models.options import FitOptions
from panelwise_analysis.panel import diagnose_panel
from panelwise_design import Study


def task_answers(task: Task) -> tuple[Study, Answers]:
    study = Study.model_validate(task.inputs["study"])
    with task.database.read() as session:
        return study, kept_answers(session, task.job_id, study)


def fit_model(task: Task) -> Outcome:
    study, answers = task_answers(task)
    options = FitOptions.model_validate(task.inputs["options"])
    prior = parse_model(task.inputs["prior"]) if task.inputs["prior"] else None
    model = fit(study, answers, options, prior=prior, progress=task.progress)
    return model_outcome(model, diagnose_panel(study, answers, model).model_dump(mode="json"))


def compare(task: Task) -> Outcome:
    candidates = [FitOptions.model_validate(options) for options in task.inputs["models"] or ()]
    seed = task.inputs["seed"]
    found = compare_models(*task_answers(task), candidates, seed=seed, progress=task.progress)
    return Outcome({"comparison": found.model_dump(mode="json")})


def suggest(task: Task) -> Outcome:
    found = suggest_terms(*task_answers(task), seed=task.inputs["seed"], progress=task.progress)
    return Outcome({"found": found.model_dump(mode="json")})

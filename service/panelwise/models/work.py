"""The jobs that work on a study's answers."""

from panelwise.database.types import Document
from panelwise.jobs.answers import kept_answers
from panelwise.jobs.kinds import Outcome, Task
from panelwise.models.service import model_outcome
from panelwise_analysis.answers import Answers
from panelwise_analysis.fitting import fit
from panelwise_analysis.model import Model, parse_model
from panelwise_analysis.options import FitOptions
from panelwise_analysis.panel import diagnose_panel
from panelwise_design import Study


def task_answers(task: Task) -> tuple[Study, Answers]:
    study = Study.model_validate(task.inputs["study"])
    with task.database.read() as session:
        return study, kept_answers(session, task.job_id, study)


def _prior(inputs: Document) -> Model | None:
    return parse_model(inputs["prior"]) if inputs["prior"] else None


def fit_model(task: Task) -> Outcome:
    study, answers = task_answers(task)
    options = FitOptions.model_validate(task.inputs["options"])
    model = fit(study, answers, options, prior=_prior(task.inputs), progress=task.progress)
    return model_outcome(model, diagnose_panel(study, answers, model).model_dump(mode="json"))

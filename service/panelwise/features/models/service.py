"""Ask for fits, read models, and publish one."""

from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.database.types import Document
from panelwise.core.errors import ConflictError
from panelwise.core.jobs.answers import keep_answers
from panelwise.core.jobs.kinds import Outcome
from panelwise.core.jobs.service import finished, get_job, result_of, submit
from panelwise.core.tables.jobs import Job
from panelwise.core.tables.studies import StudyRow
from panelwise.features.experts.answers import load_answers
from panelwise.features.experts.service import get_expert
from panelwise.features.models.schemas import AnswerChoice, NewComparison, NewModel, NewSuggestions
from panelwise.features.studies.service import other_model, published_id
from panelwise.features.studies.wording import reworded
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.models.model import Model, parse_model
from panelwise_analysis.models.options import FitOptions
from panelwise_design import InputError, Study, parse_study
from panelwise_design.errors import choices_hint


def load_model(session: Session, row: StudyRow, model_id: str) -> Model:
    """In the study's present wording."""
    model = parse_model(result_of(get_job(session, "model", row.id, model_id)))
    return model.model_copy(update={"study": reworded(model.study, row.study)})


def model_outcome(model: Model, about_experts: Document | None = None) -> Outcome:
    summary = model.model_dump(include={"model", "estimator", "simulated"})
    summary |= model.fit.model_dump(include={"n", "experts", "rho2", "bic", "expected_error"})
    summary["log_loss"] = model.fit.held_out and model.fit.held_out.log_loss
    return Outcome(model.model_dump(mode="json"), summary, about_experts)


def recoded(study: Study, choice: AnswerChoice) -> Study:
    """A frozen study can still be analysed with other codings and more interactions."""
    for name in choice.codings:
        if name not in study.factor_ids:
            hint = choices_hint(name, study.factor_ids)
            raise InputError(f"'{name}' is not a factor. {hint}", "codings")
    document = study.document()
    for factor in document["factors"]:
        factor["coding"] = choice.codings.get(factor["id"], factor.get("coding"))
    own = [set(pair) for pair in study.interactions]
    more = [pair for pair in choice.interactions if set(pair) not in own]
    return parse_study(document | {"interactions": [*study.interactions, *more]})


def submit_on_answers(
    session: Session, kind: str, row: StudyRow, answers: Answers, inputs: Document
) -> Job:
    """A job that keeps the answers as they stand now."""
    if not len(answers):
        raise ConflictError(
            "There are no answers to work on. Those of pilot and excluded experts do not count.",
            "answers",
        )
    job = submit(session, kind, row.id, inputs)
    keep_answers(session, job, answers)
    audit(session, f"asked for {kind} {job.id}", row.id)
    return job


def _request(
    session: Session, kind: str, row: StudyRow, choice: AnswerChoice, **inputs: object
) -> Job:
    for expert_id in choice.exclude:
        get_expert(session, row.id, expert_id)
    study = recoded(row.study, choice)
    answers = load_answers(session, row, group=choice.group, exclude=choice.exclude)
    job = submit_on_answers(session, kind, row, answers, {"study": study.document(), **inputs})
    job.summary = choice.model_dump(mode="json", exclude_none=True)
    return job


def request_fit(session: Session, row: StudyRow, new: NewModel) -> Job:
    options = new.model_dump(mode="json", include=set(FitOptions.model_fields))
    prior = new.prior and other_model(session, new.prior)
    return _request(session, "model", row, new, options=options, prior=prior)


def request_comparison(session: Session, row: StudyRow, new: NewComparison) -> Job:
    """Each kind is fitted on the same answers and folds, so that the figures can be compared."""
    inputs = new.model_dump(mode="json", include={"models", "seed"})
    return _request(session, "model comparison", row, new, **inputs)


def request_suggestions(session: Session, row: StudyRow, new: NewSuggestions) -> Job:
    return _request(session, "suggestions", row, new, seed=new.seed)


def add_model(session: Session, row: StudyRow, model: Model) -> Job:
    """A model that needs no fit: from published weights, or from a `model.json`."""
    if _levels(model.study) != _levels(row.study):
        raise InputError("this model is about other factors or levels than the study.", "file")
    job = finished(submit(session, "model", row.id, {}), model_outcome(model))
    audit(session, f"imported model {job.id}", row.id)
    return job


def _levels(study: Study) -> object:
    return study.choices, [(factor.id, factor.levels) for factor in study.factors]


def publish(session: Session, row: StudyRow, model_id: str) -> None:
    result_of(get_job(session, "model", row.id, model_id))
    row.model_id = model_id
    audit(session, f"published model {model_id}", row.id)


def withdraw(session: Session, row: StudyRow) -> None:
    audit(session, f"withdrew model {published_id(row)}", row.id)
    row.model_id = None

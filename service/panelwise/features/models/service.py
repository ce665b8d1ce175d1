"""Ask for fits, read models, and publish one."""

from collections.abc import Sequence
from typing import TypeVar

from sqlalchemy import select
from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.errors import ConflictError
from panelwise.core.jobs.answers import keep_answers
from panelwise.core.jobs.kinds import Outcome
from panelwise.core.jobs.service import add, get_product, result_of, submit
from panelwise.core.tables.jobs import Job, JobAnswers
from panelwise.core.tables.products import ModelRow
from panelwise.core.tables.studies import StudyRow
from panelwise.features.experts.answers import load_answers
from panelwise.features.experts.service import get_expert
from panelwise.features.models import schemas
from panelwise.features.models.adaptive import check_unbiased, overlooked_adaptivity
from panelwise.features.studies.service import other_model, published_id
from panelwise.features.studies.versions import present_version
from panelwise.features.studies.wording import reworded
from panelwise.presentation.reports.check import check_of
from panelwise_analysis.fitting.comparison import supported_kinds
from panelwise_analysis.fitting.imported import check_suits
from panelwise_analysis.fitting.outdated import without_pooled_figures
from panelwise_analysis.models.model import Model, parse_model
from panelwise_analysis.models.options import FitOptions
from panelwise_analysis.panel.report import PanelReport
from panelwise_design import InputError, Study, parse_study
from panelwise_design.errors import choices_hint

Asked = TypeVar("Asked", ModelRow, Job)


def get_model(session: Session, study_id: str, model_id: str) -> ModelRow:
    return get_product(session, ModelRow, study_id, model_id)


def fitted_experts(session: Session, model: ModelRow) -> set[str]:
    """The ids of the experts here on whose answers it rests."""
    kept = select(JobAnswers.expert_id).where(JobAnswers.job_id == (model.base_id or model.id))
    return set(session.scalars(kept))


def load_model(session: Session, row: StudyRow, model_id: str) -> Model:
    """In the study's present wording."""
    kept = get_model(session, row.id, model_id)
    model = parse_model(result_of(kept))
    if overlooked_adaptivity(session, model.study, kept):
        model = without_pooled_figures(model)
    study = reworded(model.study, row.study)
    return model.model_copy(update={"study": study, "imported": kept.fit is None})


def model_outcome(model: Model, about_experts: PanelReport | None = None) -> Outcome:
    summary = model.model_dump(include={"model", "estimator", "simulated"})
    figures = {"n", "experts", "adaptive", "rho2", "rho2_random", "bic", "expected_error"}
    summary |= model.fit.model_dump(include=figures)
    summary["log_loss"] = model.fit.held_out and model.fit.held_out.log_loss
    summary["check"] = check_of(model).verdict
    summary["real_decisions"] = model.real_decisions and model.real_decisions.count
    return Outcome(model, summary, about_experts)


def recoded(study: Study, choice: schemas.AnswerChoice) -> Study:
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


def _submit(
    session: Session,
    row: StudyRow,
    choice: schemas.AnswerChoice,
    inputs: schemas.OnAnswers,
    asked: Asked,
    fits: Sequence[FitOptions] = (),
) -> Asked:
    """A job that keeps the answers as they stand now."""
    for expert_id in choice.exclude:
        get_expert(session, row.id, expert_id)
    answers = load_answers(session, row, group=choice.group, exclude=choice.exclude)
    if not len(answers):
        raise ConflictError(
            "There are no answers to work on. Those of pilot and excluded experts do not count.",
            "answers",
        )
    check_unbiased(inputs.study, answers, fits)
    asked.summary = choice.model_dump(mode="json", exclude_none=True)
    submit(session, inputs, asked)
    keep_answers(session, asked.id, answers)
    audit(session, f"asked for {inputs.kind} {asked.id}", row.id)
    return asked


def _new_model(session: Session, row: StudyRow) -> ModelRow:
    return ModelRow(study_id=row.id, version=present_version(session, row))


def request_fit(session: Session, row: StudyRow, new: schemas.NewModel) -> ModelRow:
    options = FitOptions(**new.model_dump(include=set(FitOptions.model_fields)))
    prior = other_model(session, new.prior) if new.prior else None
    inputs = schemas.FitInputs(study=recoded(row.study, new), options=options, prior=prior)
    return _submit(session, row, new, inputs, _new_model(session, row), [options])


def request_comparison(session: Session, row: StudyRow, new: schemas.NewComparison) -> Job:
    """Each kind is fitted on the same answers and folds, so that the figures can be compared."""
    inputs = schemas.ComparisonInputs(
        study=recoded(row.study, new), models=new.models, seed=new.seed
    )
    fits = new.models or [FitOptions(model=kind) for kind in supported_kinds(row.study)]
    return _submit(session, row, new, inputs, Job(study_id=row.id), fits)


def request_suggestions(session: Session, row: StudyRow, new: schemas.NewSuggestions) -> Job:
    inputs = schemas.SuggestionInputs(study=recoded(row.study, new), seed=new.seed)
    return _submit(session, row, new, inputs, Job(study_id=row.id))


def add_model(session: Session, row: StudyRow, model: Model) -> ModelRow:
    """A model that needs no fit: from published weights, or from a `model.json`."""
    check_suits(model, row.study)
    imported = add(session, _new_model(session, row), model_outcome(model))
    audit(session, f"imported model {imported.id}", row.id)
    return imported


def publish(session: Session, row: StudyRow, model_id: str) -> None:
    result_of(get_model(session, row.id, model_id))
    row.model_id = model_id
    audit(session, f"published model {model_id}", row.id)


def withdraw(session: Session, row: StudyRow) -> None:
    audit(session, f"withdrew model {published_id(row)}", row.id)
    row.model_id = None

"""Ask for fits, read models, and publish one."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.database.paging import EVERYTHING, Page, Window
from panelwise.core.database.shelves import Shelf
from panelwise.core.database.types import new_id
from panelwise.core.errors import ConflictError
from panelwise.core.jobs.answers import keep_answers
from panelwise.core.jobs.kinds import Outcome
from panelwise.core.jobs.service import JobView, add, get_product, newest_first, result_of, submit
from panelwise.core.tables.jobs import Job, JobAnswers
from panelwise.core.tables.legend import Legend
from panelwise.core.tables.products import ModelRow
from panelwise.core.tables.studies import Round, StudyRow
from panelwise.features.experts.answers import answers_with, centred, chosen_answers, grouped
from panelwise.features.experts.service import get_expert
from panelwise.features.models import schemas
from panelwise.features.models.adaptive import check_unbiased, overlooked_adaptivity
from panelwise.features.studies.preparing import Finish
from panelwise.features.studies.service import other_model
from panelwise.features.studies.versions import (
    all_rounds,
    last_wording,
    present_legend,
    present_version,
)
from panelwise.presentation.reports.check import check_of
from panelwise_analysis.fitting.comparison import supported_kinds
from panelwise_analysis.fitting.imported import check_suits
from panelwise_analysis.fitting.outdated import without_pooled_figures
from panelwise_analysis.models.model import Model, parse_model
from panelwise_analysis.models.options import FitOptions
from panelwise_analysis.models.renaming import in_words_of
from panelwise_analysis.panel.report import PanelReport
from panelwise_design import InputError, Study, parse_study
from panelwise_design.errors import choices_hint
from panelwise_design.study import MAIN_QUESTION

Asked = TypeVar("Asked", ModelRow, Job)


def get_model(session: Session, study_id: str, model_id: str) -> ModelRow:
    return get_product(session, ModelRow, study_id, model_id)


def list_models(
    session: Session, row: StudyRow, question: str, window: Window = EVERYTHING
) -> Page[JobView]:
    asked = func.coalesce(ModelRow.question, MAIN_QUESTION) == question
    return newest_first(session, ModelRow, window, ModelRow.study_id == row.id, asked)


def fitted_experts(session: Session, model: ModelRow) -> set[str]:
    """The ids of the experts here on whose answers it rests."""
    kept = select(JobAnswers.expert_id).where(JobAnswers.job_id == (model.base_id or model.id))
    return set(session.scalars(kept))


def load_model(session: Session, row: StudyRow, model_id: str) -> Model:
    """In the study's last wording that suits it."""
    kept = get_model(session, row.id, model_id)
    model = parse_model(result_of(kept))
    if overlooked_adaptivity(session, kept):
        model = without_pooled_figures(model)
    model = in_words_of(model, last_wording(session, row, model.study))
    return model.model_copy(update={"imported": kept.fit is None})


def legend_of(session: Session, row: StudyRow, model: ModelRow) -> Legend:
    """To read stored answers in the model's terms."""
    own = model.version.legend.asking(model.question_id)
    return replace(own, study=last_wording(session, row, own.study))


def assessed_study(session: Session, row: StudyRow) -> Study:
    """The study that cases are entered in: the published model's, which may be an earlier one."""
    if row.model_id is None:
        return row.study
    return legend_of(session, row, get_model(session, row.id, row.model_id)).study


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


def last_round(session: Session, row: StudyRow, choice: schemas.AnswerChoice) -> Round | None:
    """The last of the chosen rounds, whose study a job takes. None if none were chosen."""
    rounds = all_rounds(session, row)
    if (last := max(choice.rounds or [0])) > len(rounds):
        raise InputError(f"this study has no round {last}.", "rounds")
    return rounds[last - 1] if last else None


def chosen_legend(session: Session, row: StudyRow, choice: schemas.AnswerChoice) -> Legend:
    round = last_round(session, row, choice)
    legend = round.version.legend if round else present_legend(session, row)
    return legend.asking(choice.question or MAIN_QUESTION)


def _chosen_study(session: Session, row: StudyRow, choice: schemas.AnswerChoice) -> Study:
    return recoded(chosen_legend(session, row, choice).study, choice)


def _submit(
    session: Session,
    row: StudyRow,
    shelf: Shelf,
    choice: schemas.AnswerChoice,
    inputs: schemas.OnAnswers,
    new: Finish[Asked],
    fits: Sequence[FitOptions] = (),
) -> Finish[Asked]:
    """A job that keeps the answers as they stand now. `new` makes the row for its result."""
    for expert_id in choice.exclude:
        get_expert(session, row.id, expert_id)
    whose = chosen_answers(choice.rounds, choice.pilot, choice.exclude)
    stored = answers_with(session, row, whose, legend=chosen_legend(session, row, choice))
    if not len(answers := stored.standing):
        raise ConflictError(
            "There are no answers to work on. Those of pilot and excluded experts do not count, "
            "nor do those that an amendment has outdated. Choose other rounds, or add the pilots.",
            "answers",
        )
    if choice.group:
        answers = grouped(session, row, answers, choice.group, ungrouped=False)
    elif isinstance(inputs, schemas.FitInputs):
        answers = centred(session, row, answers)
    check_unbiased(inputs.study, answers, fits)
    summary = choice.model_dump(mode="json", exclude_none=True) | {"by_round": stored.by_round()}
    job = keep_answers(shelf, answers)

    def finish(session: Session, row: StudyRow) -> Asked:
        kept, asked = job(session, row), new(session, row)
        asked.summary = summary
        asked = submit(session, inputs, asked, kept)
        audit(session, f"asked for {inputs.kind} {asked.id}", row.id)
        return asked

    return finish


def _new_job(session: Session, row: StudyRow) -> Job:
    return Job(study_id=row.id)


def _new_model(
    session: Session, row: StudyRow, study: Study, choice: schemas.AnswerChoice | None = None
) -> ModelRow:
    round = choice and last_round(session, row, choice)
    version = round.version if round else present_version(session, row)
    question = None if study.question_id == MAIN_QUESTION else study.question_id
    return ModelRow(study_id=row.id, version=version, question=question)


def request_fit(
    session: Session, row: StudyRow, shelf: Shelf, new: schemas.NewModel
) -> Finish[ModelRow]:
    """With no `question`, every further one that has answers gets its model too."""
    main, also = _request_fit(session, row, shelf, new), []
    for question in () if new.question else chosen_legend(session, row, new).study.question_ids[1:]:
        options = FitOptions(**new.model_dump(include=set(FitOptions.model_fields))).for_further()
        own = new.model_copy(update=dict(options) | {"question": question, "prior": None})
        with suppress(ConflictError):
            also.append(_request_fit(session, row, shelf, own))

    def finish(session: Session, row: StudyRow) -> ModelRow:
        model = main(session, row)
        for further in also:
            further(session, row).together = model.together = model.together or new_id()
        return model

    return finish


def _request_fit(
    session: Session, row: StudyRow, shelf: Shelf, new: schemas.NewModel
) -> Finish[ModelRow]:
    options = FitOptions(**new.model_dump(include=set(FitOptions.model_fields)))
    prior = other_model(session, new.prior) if new.prior else None
    inputs = schemas.FitInputs(study=_chosen_study(session, row, new), options=options, prior=prior)
    model = partial(_new_model, study=inputs.study, choice=new)
    return _submit(session, row, shelf, new, inputs, model, [options])


def request_comparison(
    session: Session, row: StudyRow, shelf: Shelf, new: schemas.NewComparison
) -> Finish[Job]:
    """Each kind is fitted on the same answers and folds, so that the figures can be compared."""
    inputs = schemas.ComparisonInputs(
        study=_chosen_study(session, row, new), models=new.models, seed=new.seed
    )
    fits = new.models or [FitOptions(model=kind) for kind in supported_kinds(inputs.study)]
    return _submit(session, row, shelf, new, inputs, _new_job, fits)


def request_suggestions(
    session: Session, row: StudyRow, shelf: Shelf, new: schemas.NewSuggestions
) -> Finish[Job]:
    inputs = schemas.SuggestionInputs(study=_chosen_study(session, row, new), seed=new.seed)
    return _submit(session, row, shelf, new, inputs, _new_job)


def add_model(session: Session, row: StudyRow, model: Model) -> ModelRow:
    """A model that needs no fit: from published weights, or from a `model.json`."""
    added, together = [], new_id() if model.also else None
    for own in (model, *model.also):
        check_suits(own, row.study.asking(own.study.question_id))
        alone = model_outcome(own.asking(own.study.question_id))
        added.append(add(session, _new_model(session, row, own.study), alone))
        added[-1].together = together
        audit(session, f"imported model {added[-1].id}", row.id)
    return added[0]

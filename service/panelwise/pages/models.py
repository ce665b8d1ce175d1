"""The results of a study: one model at a time, its panel, all its models, and the report."""

from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import urlencode

from fastapi import Request, Response
from sqlalchemy import false, select
from sqlalchemy.orm import Session

from panelwise.core.errors import ConflictError
from panelwise.core.jobs.kinds import Inputs
from panelwise.core.jobs.service import JobView, job_document, latest_job
from panelwise.core.tables.experts import Expert
from panelwise.core.tables.products import ModelRow
from panelwise.core.tables.studies import StudyRow
from panelwise.features.experts.answers import COUNTED, answer_counts, load_answers
from panelwise.features.experts.attributes import attribute_names
from panelwise.features.groups.service import models_from_elsewhere
from panelwise.features.models.adaptive import are_adaptive, overlooked_adaptivity
from panelwise.features.models.freshness import changes_since
from panelwise.features.models.panel import panel_report
from panelwise.features.models.publishing import published_for, published_since
from panelwise.features.models.schemas import (
    AnswerChoice,
    ComparisonInputs,
    ComparisonView,
    SuggestionInputs,
    SuggestionsView,
)
from panelwise.features.models.service import get_model, legend_of, list_models, load_model
from panelwise.features.reports.service import reported
from panelwise.features.rounds.flow import round_views
from panelwise.features.studies.access import MayAnalyse, MayAssess
from panelwise.features.studies.schemas import Asking
from panelwise.features.studies.service import summary_of
from panelwise.features.studies.versions import present_legend
from panelwise.presentation.refusals import refusal
from panelwise.presentation.reports import goodness, weights, words
from panelwise.presentation.reports.card import model_card
from panelwise.presentation.reports.check import check_headline, check_of
from panelwise.presentation.reports.methods import methods
from panelwise.presentation.reports.panel import agreement_table, experts_table
from panelwise.presentation.reports.patterns import already_learned, pattern_section
from panelwise.presentation.reports.rounds import movement_tables, round_name
from panelwise.presentation.reports.scenarios import splitting_table
from panelwise.web.pages import html, page_router, redirect
from panelwise_analysis.fitting.comparison import supported_kinds
from panelwise_analysis.fitting.suggestions import Suggestion
from panelwise_design.study import MAIN_QUESTION

router = page_router()


def _frame(session: Session, row: StudyRow, model_id: str | None, question: str) -> dict[str, Any]:
    """What every tab shows. The model is the one asked for, else the last made or published."""
    if model_id:
        question = get_model(session, row.id, model_id).question_id
    jobs, in_use = list_models(session, row, question).items, published_for(session, row, question)
    newest = next((job for job in jobs if job.status == "done"), None)
    if newest and in_use and published_since(session, row, in_use, newest.created_at):
        newest = None
    chosen = model_id or (newest.id if newest else in_use)
    model = load_model(session, row, chosen) if chosen else None
    kept = get_model(session, row.id, chosen) if chosen else None
    legend, asked = present_legend(session, row), question in row.study.question_ids
    whose = COUNTED if asked else false()
    counting = load_answers(
        session, row, whose=whose, legend=legend.asking(question) if asked else legend
    )
    return {
        "study": summary_of(row).model_copy(update={"model": in_use}),
        "question": None if question == MAIN_QUESTION else question,
        "questions": _questions(session, row, kept, question),
        "along": {job.id: _along(session, row, job) for job in jobs},
        "jobs": jobs,
        "job": next((job for job in jobs if job.id == chosen), None),
        "model": model,
        "check": model and check_of(model),
        "check_headline": check_headline,
        "changes": kept and kept.fit and changes_since(session, row, kept.fit, kept.summary),
        "counting": counting,
        "answers": len(counting),
        "experts": counting.experts,
        "words": words,
    }


def _questions(
    session: Session, row: StudyRow, model: ModelRow | None, question: str
) -> list[tuple[str, str, bool]]:
    """Each one's wording, the query of its results, and whether it is the one that is shown."""
    made_with = select(ModelRow).filter_by(study_id=row.id, together=model and model.together)
    together: Iterable[ModelRow] = session.scalars(made_with) if model and model.together else []
    ids = {own.question_id: own.id for own in together if own.status == "done"}
    return [
        (
            row.study.asking(q).question,
            f"model={ids[q]}" if q in ids else f"question={q}",
            q == question,
        )
        for q in (row.study.question_ids if row.study.also else ())
    ]


def _along(session: Session, row: StudyRow, job: JobView) -> str:
    """What else publishing this model does."""
    told = ""
    for own in get_model(session, row.id, job.id).further:
        asked = legend_of(session, row, own).study.question
        if own.status == "done":
            told += (
                f"\n\nThe model of “{asked}” is published with it. {check_headline(own.summary)}"
            )
        elif own.error:
            told += f"\n\nThe fit of “{asked}” failed: {refusal(own.error)}"
    return told


def _answer_choice(job: JobView, suggested: Sequence[Suggestion] = ()) -> dict[str, Any]:
    """The body of a fit on the answers and terms that this job used, plus the suggested terms."""
    body = {key: job.summary[key] for key in AnswerChoice.model_fields if key in job.summary}
    for change in (suggestion.change for suggestion in suggested):
        if change.kind == "interaction":
            body["interactions"] = [*body.get("interactions", []), change.factors]
        else:
            body["codings"] = body.get("codings", {}) | {change.factors[0]: change.coding}
    return body


def _no_model(request: Request, study: str, question: str) -> Response:
    query = "" if question == MAIN_QUESTION else f"?{urlencode({'question': question})}"
    return redirect(request, f"/studies/{study}/results/models{query}")


@router.get("/studies/{study}/results")
def overview_page(
    study: MayAnalyse, request: Request, model: str = "", question: Asking = MAIN_QUESTION
) -> Response:
    with study.read() as (session, row):
        frame = _frame(session, row, model, question)
    if not (found := frame["model"]):
        return _no_model(request, study.id, question)
    return html(
        request,
        "models/overview.html",
        **frame,
        importance=weights.importance_figure(found),
        patterns=pattern_section(found),
        weights=weights.weight_figures(found, parts=2 if len(found.study.factors) > 3 else 1),
        shares=goodness.share_figures(found),
        headline=goodness.headline_statistics(found),
        statistics=goodness.fit_table(found),
    )


@router.get("/studies/{study}/results/weights")
def weights_page(
    study: MayAnalyse, request: Request, model: str = "", question: Asking = MAIN_QUESTION
) -> Response:
    with study.read() as (session, row):
        frame = _frame(session, row, model, question)
    if not (found := frame["model"]):
        return _no_model(request, study.id, question)
    tables = [*weights.weight_tables(found), *goodness.linearity_tables(found)]
    return html(
        request, "models/weights.html", **frame, tables=tables, priors=goodness.bayes_blocks(found)
    )


@router.get("/studies/{study}/results/panel")
def panel_page(
    study: MayAnalyse, request: Request, model: str = "", question: Asking = MAIN_QUESTION
) -> Response:
    with study.read() as (session, row):
        frame = _frame(session, row, model, question)
        if not frame["model"]:
            return _no_model(request, study.id, question)
        try:
            panel = panel_report(session, row, frame["job"].id)
        except ConflictError:
            panel = None
        people = {e.id: e for e in session.scalars(select(Expert).where(Expert.study_id == row.id))}
        named = study.may("manage")
        names = {id_: e.name if named else f"Expert {e.number}" for id_, e in people.items()}
        tables: dict[str, Any] = {}
        if panel:
            tables = {
                "agreement": agreement_table(frame["model"].study, panel.agreement),
                "each": experts_table(frame["model"].study, panel, names.__getitem__),
                "splitting": splitting_table(frame["model"].study, panel.splitting),
            }
        tables["movements"] = list(
            movement_tables(reported(session, row, frame["job"].id)[1].rounds)
        )
        refit = _answer_choice(frame["job"]) | {"prior": frame["job"].summary.get("prior")}
        refit |= options.model_dump(mode="json") if (options := frame["model"].options) else {}
        return html(
            request,
            "models/panel.html",
            **frame,
            panel=panel,
            people=people,
            names=names,
            refit=refit,
            **tables,
        )


def _latest(
    session: Session,
    row: StudyRow,
    name: str,
    inputs: type[Inputs],
    view: type[JobView],
    question: str,
) -> dict[str, Any]:
    """The newest job of a kind since the last amendment, and how the answers have changed."""
    job = latest_job(session, inputs, row.id)
    changes = job and changes_since(session, row, job, job.summary)
    if job and (
        (changes and changes.amended) or job.summary.get("question", MAIN_QUESTION) != question
    ):
        job = changes = None
    return {name: job and view.model_validate(job_document(job)), f"{name}_changes": changes}


@router.get("/studies/{study}/results/models")
def models_page(
    study: MayAnalyse, request: Request, model: str = "", question: Asking = MAIN_QUESTION
) -> Response:
    with study.read() as (session, row):
        frame = _frame(session, row, model, question)
        kept = [get_model(session, row.id, job.id) for job in frame["jobs"]]
        if (question := frame["question"] or MAIN_QUESTION) not in row.study.question_ids:
            return _no_model(request, study.id, MAIN_QUESTION)
        legend = present_legend(session, row).asking(question)
        return html(
            request,
            "models/models.html",
            **frame,
            adaptive=are_adaptive(legend.study, frame["counting"]),
            rounds=[round for round in round_views(session, row) if round.answers],
            round_name=round_name,
            pilots=len(answer_counts(session, row, Expert.pilot & ~Expert.excluded)),
            outdated={one.id for one in kept if overlooked_adaptivity(session, one)},
            definition=legend.study,
            already_learned=already_learned,
            answer_choice=_answer_choice,
            kinds=supported_kinds(legend.study),
            attributes=attribute_names(session, row.id),
            elsewhere=models_from_elsewhere(session, study.caller, row),
            **_latest(session, row, "comparison", ComparisonInputs, ComparisonView, question),
            **_latest(session, row, "suggestions", SuggestionInputs, SuggestionsView, question),
        )


@router.get("/studies/{study}/results/report")
def report_page(
    study: MayAnalyse, request: Request, model: str = "", question: Asking = MAIN_QUESTION
) -> Response:
    with study.read() as (session, row):
        frame = _frame(session, row, model, question)
        if not frame["model"]:
            return _no_model(request, study.id, question)
        paragraphs = methods(*reported(session, row, frame["job"].id))
    return html(request, "models/report.html", **frame, methods=paragraphs)


@router.get("/studies/{study}/card")
def card_page(study: MayAssess, request: Request, question: Asking = MAIN_QUESTION) -> Response:
    with study.read() as (session, row):
        shown = summary_of(row)
        if (model := published_for(session, row, question)) is None:
            return html(
                request,
                "assessments/unpublished.html",
                study=shown,
                step="card",
                language=row.study.language,
            )
        card = model_card(*reported(session, row, model))
    return html(
        request,
        "reports/card.html",
        study=shown,
        card=card,
        question=question,
        language=card.language,
    )

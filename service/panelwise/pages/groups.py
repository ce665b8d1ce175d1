"""The admin's pages on groups, and on a model from elsewhere."""

from fastapi import Request, Response

from panelwise.features.groups import service
from panelwise.features.studies.access import MayAnalyse
from panelwise.features.studies.schemas import Asking
from panelwise.features.studies.service import summary_of
from panelwise.presentation.charts.groups import calibration_chart, importance_charts
from panelwise.presentation.reports import groups, words
from panelwise.presentation.reports.scores import about_panel_scores, score_tables
from panelwise.web.pages import html, page_router
from panelwise.web.turns import IN_TURN
from panelwise_design import InputError
from panelwise_design.study import MAIN_QUESTION

router = page_router()


@router.get("/studies/{study}/groups", dependencies=[IN_TURN])
def groups_page(
    study: MayAnalyse, request: Request, group: str = "", question: Asking = MAIN_QUESTION
) -> Response:
    comparison, problem = None, ""
    with study.read() as (session, row):
        asked = row.study.asking(question)
        attributes = service.attributes_of(session, row)
        group = group or next(iter(attributes), "")
        try:
            comparison = service.comparison_of(session, row, group, question) if group else None
        except InputError as error:
            problem = error.problems[0].message
    return html(
        request,
        "groups/compare.html",
        study=summary_of(row),
        definition=asked,
        questions=[(id, row.study.asking(id).question) for id in row.study.question_ids],
        attributes=[(name, name) for name in attributes],
        group=group,
        comparison=comparison,
        verdict=comparison and groups.verdict_table(comparison),
        sizes=comparison and groups.groups_table(asked, comparison),
        weights=comparison and groups.weights_table(asked, comparison),
        importance=comparison and groups.importance_table(asked, comparison),
        words=words,
        charts=comparison and importance_charts(asked, comparison),
        problem=problem,
    )


@router.get("/studies/{study}/score", dependencies=[IN_TURN])
def score_page(study: MayAnalyse, request: Request, model: str = "") -> Response:
    found, problem = None, ""
    with study.read() as (session, row):
        models = service.models_from_elsewhere(session, study.caller, row)
        try:
            if model in dict(models):
                found = service.score_of(session, study.caller, row, *model.split("/"))
        except InputError as error:
            problem = str(error)
    return html(
        request,
        "groups/score.html",
        study=summary_of(row),
        definition=row.study,
        models=models,
        model=model,
        found=found,
        about=found and about_panel_scores(found),
        tables=found and score_tables(row.study, found.scores),
        chart=found and calibration_chart(found.scores),
        problem=problem,
    )

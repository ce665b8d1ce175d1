"""A study's rounds, and the way to the next."""

from fastapi import Request, Response

from panelwise.features.rounds.flow import round_views
from panelwise.features.studies.access import MayAnalyse
from panelwise.features.studies.service import has_begun, view_of
from panelwise.presentation.reports.rounds import flow_table, movement_tables
from panelwise.web.context import BaseUrl
from panelwise.web.pages import html, page_router

router = page_router()


@router.get("/studies/{study}/rounds")
def rounds_page(study: MayAnalyse, request: Request, base_url: BaseUrl) -> Response:
    with study.read() as (session, row):
        rounds = round_views(session, row) if has_begun(session, row) else []
        view = view_of(session, row, base_url)
    return html(
        request,
        "rounds/rounds.html",
        study=view,
        rounds=rounds,
        flow=flow_table(rounds),
        movements=list(movement_tables(rounds)),
    )

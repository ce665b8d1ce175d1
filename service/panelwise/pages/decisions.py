"""The admin's page on real decisions."""

from contextlib import suppress
from functools import partial
from typing import Annotated

from fastapi import Query, Request, Response

from panelwise.core.database.paging import Window
from panelwise.core.errors import ConflictError
from panelwise.core.tables.jobs import Job
from panelwise.features.decisions import service
from panelwise.features.decisions.candidate import candidate_document, current_candidate
from panelwise.features.decisions.schemas import CandidateView
from panelwise.features.decisions.validation import validation_of
from panelwise.features.models.service import assessed_study
from panelwise.features.studies.access import MayManage
from panelwise.features.studies.service import summary_of
from panelwise.presentation.charts.groups import calibration_chart
from panelwise.presentation.reports.scores import about_drift, change_tables, score_tables
from panelwise.web.pages import html, page_router

router = page_router()

_LISTED = 10


@router.get("/studies/{study}/decisions")
def decisions_page(
    study: MayManage, request: Request, offset: Annotated[int, Query(ge=0, le=10**9)] = 0
) -> Response:
    with study.read() as (session, row):
        settings, validation = service.settings_of(session, row), validation_of(session, row)
        listed = service.list_decisions(session, row, Window(_LISTED, offset))
        assessed = assessed_study(session, row)
    candidate = None
    if validation.used and row.model_id:
        with suppress(ConflictError):
            asked = study.prepared(partial(current_candidate, revive=True))
            with study.db.read() as session:
                job = session.get(Job, asked.id)
                candidate = job and CandidateView.model_validate(candidate_document(job))
    return html(
        request,
        "decisions/page.html",
        study=summary_of(row),
        definition=assessed,
        settings=settings,
        validation=validation,
        about_drift=validation.drift and about_drift(validation.drift),
        tables=validation.scores and score_tables(assessed, validation.scores),
        chart=validation.scores and calibration_chart(validation.scores),
        candidate=candidate,
        changes=candidate and candidate.change and change_tables(assessed, candidate.change),
        listed=listed,
    )

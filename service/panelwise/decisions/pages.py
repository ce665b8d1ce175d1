"""The admin's page on real decisions."""

from typing import Annotated

from fastapi import Query, Request, Response

from panelwise.database.paging import Window
from panelwise.decisions import service
from panelwise.decisions.candidate import candidate_document, current_candidate
from panelwise.decisions.schemas import CandidateView
from panelwise.decisions.validation import validation_of
from panelwise.groups.figures import calibration_chart
from panelwise.studies.service import get_study, summary_of
from panelwise.web.access import Admin
from panelwise.web.context import Db
from panelwise.web.pages import html, page_router

router = page_router()

_LISTED = 10


@router.get("/studies/{study}/decisions")
def decisions_page(
    study: str,
    request: Request,
    db: Db,
    caller: Admin,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> Response:
    with db.read() as session:
        row = get_study(session, study)
        settings, validation = service.settings_of(session, row), validation_of(session, row)
        listed = service.list_decisions(session, row, Window(_LISTED, offset))
    candidate = None
    if validation.used and row.model_id:
        with db.write(caller.name) as session:
            job = current_candidate(session, get_study(session, study, lock=True))
            candidate = CandidateView.model_validate(candidate_document(job))
    return html(
        request,
        "decisions/page.html",
        study=summary_of(row),
        definition=row.study,
        settings=settings,
        validation=validation,
        chart=validation.scores and calibration_chart(validation.scores),
        candidate=candidate,
        listed=listed,
    )

"""The list of studies, starting one, and its editor."""

from fastapi import Request, Response

from panelwise.database.paging import EVERYTHING
from panelwise.studies import service
from panelwise.web.access import AnyCaller, Clinician
from panelwise.web.context import Db
from panelwise.web.pages import html, page_router, redirect

router = page_router()


@router.get("/")
def home(request: Request) -> Response:
    return redirect(request, "/studies")


@router.get("/studies")
def studies_page(request: Request, db: Db, caller: AnyCaller) -> Response:
    with db.read() as session:
        studies = service.list_studies(session, caller, EVERYTHING).items
    return html(request, "studies/list.html", studies=studies)


@router.get("/studies/{study}")
def next_step(study: str, request: Request, db: Db, caller: Clinician) -> Response:
    with db.read() as session:
        row = service.get_study(session, study)
        step = service.next_step(session, row) if caller.is_admin else "assess"
    return redirect(request, f"/studies/{row.id}/{step}")

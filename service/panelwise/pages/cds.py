"""The admin's page that links a study to the patient record."""

from fastapi import Request, Response

from panelwise.core.database.paging import EVERYTHING
from panelwise.features.cds import issuers, service
from panelwise.features.cds.access import PATH, own_url
from panelwise.features.studies.service import get_study
from panelwise.web.access import Admin
from panelwise.web.context import Db
from panelwise.web.pages import html, page_router

router = page_router()


@router.get("/studies/{study}/record")
def record_page(study: str, request: Request, db: Db, caller: Admin) -> Response:
    with db.read() as session:
        row = get_study(session, study)
        allowed = issuers.list_issuers(session, EVERYTHING).items
    return html(
        request,
        "cds/record.html",
        study=row.study,
        setup=service.view_of(db, study, own_url(request)),
        discovery=own_url(request) + PATH,
        issuers=allowed,
    )

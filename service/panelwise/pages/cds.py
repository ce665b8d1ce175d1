"""The page that links a study to the patient record."""

from fastapi import Request, Response

from panelwise.features.cds import issuers, service
from panelwise.features.cds.access import PATH, own_url
from panelwise.features.studies.access import MayManage
from panelwise.web.pages import html, page_router

router = page_router()


@router.get("/studies/{study}/record")
def record_page(study: MayManage, request: Request) -> Response:
    with study.read() as (session, row):
        allowed = issuers.list_issuers(session).items
    return html(
        request,
        "cds/record.html",
        study=row.study,
        setup=service.view_of(study.db, study.id, own_url(request)),
        discovery=own_url(request) + PATH,
        issuers=allowed,
    )

from fastapi import APIRouter, Request

from panelwise.core.database.paging import Page
from panelwise.features.cds import issuers, schemas, service
from panelwise.features.cds.access import own_url
from panelwise.features.studies.access import MayManage
from panelwise.web.access import Admin
from panelwise.web.context import Db, Paged

router = APIRouter(tags=["Patient record"])


@router.get("/studies/{study}/record")
def get_setup(study: MayManage, request: Request) -> schemas.RecordView:
    return service.view_of(study.db, study.id, own_url(request))


@router.put("/studies/{study}/record")
def put_setup(study: MayManage, body: schemas.RecordSetup, request: Request) -> schemas.RecordView:
    """Set the study's `patients` and each factor's `feed`. A frozen study allows this too."""
    with study.write() as (session, row):
        service.set_up(session, row, body)
    return service.view_of(study.db, study.id, own_url(request))


@router.get("/issuers")
def list_issuers(db: Db, window: Paged, caller: Admin) -> Page[schemas.IssuerView]:
    with db.read() as session:
        return issuers.list_issuers(session, window)


@router.post("/issuers")
def put_issuer(body: schemas.NewIssuer, db: Db, caller: Admin) -> schemas.IssuerView:
    """Allow a record system to call every service, or replace its keys."""
    with db.write(caller.name) as session:
        return issuers.put_issuer(session, body)


@router.delete("/issuers/{issuer}", status_code=204)
def delete_issuer(issuer: str, db: Db, caller: Admin) -> None:
    with db.write(caller.name) as session:
        issuers.delete_issuer(session, issuer)

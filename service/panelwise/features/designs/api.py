from functools import partial
from typing import Any

from anyio import to_thread
from fastapi import APIRouter, Request, Response

from panelwise.core.database.connection import Database
from panelwise.core.database.paging import Page
from panelwise.core.jobs.service import JobView, list_products
from panelwise.core.tables.products import DesignRow
from panelwise.features.designs import service
from panelwise.features.designs.schemas import DesignView, NewDesign, Replacement
from panelwise.features.studies.service import get_study
from panelwise.files.designs import design_rows
from panelwise.web.access import Admin
from panelwise.web.context import Db, Paged
from panelwise.web.job_replies import Wait, accepted, awaited
from panelwise.web.transfers import TableFormat, download_table, gives

router = APIRouter(prefix="/studies/{study}/designs", tags=["Designs"])


@router.post("", status_code=202)
def create_design(
    study: str, body: NewDesign, request: Request, response: Response, db: Db, caller: Admin
) -> JobView:
    if body.start_from:
        caller.check_reaches(body.start_from.study)
    with db.write(caller.name) as session:
        job = service.request_design(session, get_study(session, study, lock=True), body)
    return accepted(request, response, job)


@router.get("")
def list_designs(study: str, db: Db, window: Paged, caller: Admin) -> Page[JobView]:
    with db.read() as session:
        return list_products(session, DesignRow, get_study(session, study).id, window)


@router.get("/{design}", response_model=DesignView, responses=gives("csv", "xlsx"))
async def get_design(
    study: str, design: str, db: Db, caller: Admin, format: TableFormat, wait: Wait = 0
) -> Any:
    """As CSV or xlsx: the design table alone."""
    find = partial(service.get_design, study_id=study, design_id=design)
    document = await awaited(db, find, wait, service.design_document)
    if format == "json":
        return document
    return await to_thread.run_sync(_table, db, study, design, format)


def _table(db: Database, study: str, design: str, ending: str) -> Response:
    with db.read() as session:
        stored = service.load_design(session, study, design)
    header, rows = design_rows(stored.study, service.require_fixed(stored))
    return download_table(header, rows, f"{study}-design.{ending}")


@router.post("/{design}/replacements", status_code=202)
def replace_scenario(
    study: str,
    design: str,
    body: Replacement,
    request: Request,
    response: Response,
    db: Db,
    caller: Admin,
) -> JobView:
    """A new design, in which one scenario is struck out and replaced."""
    with db.write(caller.name) as session:
        job = service.request_replacement(
            session, get_study(session, study, lock=True), design, body
        )
    return accepted(request, response, job, under=f"/studies/{study}/designs")

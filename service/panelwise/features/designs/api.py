from functools import partial
from typing import Any

from anyio import to_thread
from fastapi import APIRouter, Response

from panelwise.core.database.paging import Page
from panelwise.core.jobs.service import JobView, list_products
from panelwise.core.tables.products import DesignRow
from panelwise.features.designs import service
from panelwise.features.designs.schemas import DesignView, Replacement
from panelwise.features.studies.access import MayAnalyse, MayManage, StudyAccess
from panelwise.files.designs import design_rows
from panelwise.web.context import Paged
from panelwise.web.job_replies import Accept, Wait, awaited
from panelwise.web.transfers import TableFormat, download_table, gives

router = APIRouter(prefix="/studies/{study}/designs", tags=["Designs"])


@router.get("")
def list_designs(study: MayAnalyse, window: Paged) -> Page[JobView]:
    with study.read() as (session, row):
        return list_products(session, DesignRow, row.id, window)


@router.get("/{design}", response_model=DesignView, responses=gives("csv", "xlsx"))
async def get_design(study: MayAnalyse, design: str, format: TableFormat, wait: Wait = 0) -> Any:
    """As CSV or xlsx: the design table alone."""
    find = partial(service.get_design, study_id=study.id, design_id=design)
    document = await awaited(study.db, find, wait, service.design_document)
    if format == "json":
        return document
    return await to_thread.run_sync(_table, study, design, format)


def _table(study: StudyAccess, design: str, ending: str) -> Response:
    with study.read() as (session, _):
        stored = service.load_design(session, study.id, design)
    header, rows = design_rows(stored.study, service.require_fixed(stored))
    return download_table(header, rows, f"{study.id}-design.{ending}")


@router.post("/{design}/replacements", status_code=202)
def replace_scenario(study: MayManage, design: str, body: Replacement, accept: Accept) -> JobView:
    """A new design, in which one scenario is struck out and replaced."""
    with study.write() as (session, row):
        job = service.request_replacement(session, row, design, body)
    return accept(job, under=f"/studies/{study.id}/designs")

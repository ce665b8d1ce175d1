from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from panelwise.core.database.paging import EVERYTHING, Page
from panelwise.features.experts import answers, importing, roster, schemas, service
from panelwise.features.experts.download import Download
from panelwise.features.experts.progress import Status, panel_progress
from panelwise.features.experts.unjudged import Unjudged, unjudged_in
from panelwise.features.studies.access import MayAnalyse, MayFollow, MayInvite, MayManage
from panelwise.files.answers import read_answer_table
from panelwise.files.experts import read_experts
from panelwise.web.context import BaseUrl, Paged
from panelwise.web.problems import ERASES
from panelwise.web.transfers import TableFormat, Upload, download, download_table, gives, takes_file
from panelwise.web.turns import IN_TURN

router = APIRouter(prefix="/studies/{study}", tags=["Experts and answers"])


@router.post("/experts", status_code=201)
def add_expert(study: MayInvite, body: schemas.NewExpert, base_url: BaseUrl) -> schemas.ExpertView:
    if body.simulated:
        study.require("manage")
    with study.write() as (session, row):
        added = service.add_expert(session, row, body, study.centre)
        return service.view_of(session, row, added, base_url)


@router.post("/experts/import", **takes_file())
def import_experts(study: MayInvite, file: Upload) -> schemas.Imported:
    """A table with a `name` column. Its other columns become attributes."""
    rows = read_experts(file.table())
    return study.prepared(partial(roster.import_experts, rows=rows, centre=study.centre))


@router.get("/experts", response_model=Page[schemas.ExpertView], responses=gives("csv", "xlsx"))
def list_experts(
    study: MayInvite,
    base_url: BaseUrl,
    window: Paged,
    format: TableFormat,
    search: str = "",
    status: Status | None = None,
) -> Any:
    """As CSV or xlsx: everyone's link, for a mail merge."""
    part = window if format == "json" else EVERYTHING
    with study.read() as (session, row):
        found = service.list_experts(
            session, row, base_url, part, search=search, status=status, centre=study.centre
        )
    if format == "json":
        return found
    return download_table(*roster.link_rows(found.items), f"{study.id}-experts.{format}")


@router.get("/progress")
def get_progress(study: MayFollow) -> schemas.PanelProgress:
    with study.read() as (session, row):
        return panel_progress(session, row, study.centre)


@router.get("/enrolment/qr", response_class=Response, responses=gives("png"))
def enrolment_code(study: MayManage, base_url: BaseUrl) -> Response:
    """The open link as a QR code, large enough for a slide."""
    link = study.view(base_url).enrolment_link
    return download(service.qr_code(link), f"{study.id}-open-link.png")


@router.patch("/experts/{expert}")
def change_expert(
    study: MayInvite, expert: str, body: schemas.ExpertChanges, base_url: BaseUrl
) -> schemas.ExpertView:
    with study.write() as (session, row):
        found = service.locked_expert(session, row, expert, study.centre)
        # Whose answers count is for a lead to say.
        counting = body.model_dump(
            include={"pilot", "excluded", "exclusion_reason"}, exclude_none=True
        )
        if any(getattr(found, name) != value for name, value in counting.items()):
            study.require("manage")
        service.change_expert(session, found, body, study.centre)
        return service.view_of(session, row, found, base_url)


@router.post("/experts/{expert}/link")
def reissue_link(study: MayInvite, expert: str, base_url: BaseUrl) -> schemas.ExpertView:
    """The old link stops working, and the new one goes on where it left off."""
    with study.write() as (session, row):
        found = service.locked_expert(session, row, expert, study.centre)
        service.set_link(session, found, active=True)
        return service.view_of(session, row, found, base_url)


@router.delete("/experts/{expert}/link", status_code=204)
def revoke_link(study: MayInvite, expert: str) -> None:
    with study.write() as (session, row):
        service.set_link(
            session, service.locked_expert(session, row, expert, study.centre), active=False
        )


@router.delete("/experts/{expert}", status_code=204, responses=ERASES)
def erase_expert(study: MayManage, expert: str) -> None:
    """Erase the expert and their answers, from the inputs of models too. It cannot be undone."""
    study.erase_large(partial(service.erase_expert, expert_id=expert))


@router.get("/answers", response_model=Page[dict[str, Any]], responses=gives("csv", "xlsx"))
def list_answers(
    study: MayAnalyse,
    window: Paged,
    format: TableFormat,
    everyone: Annotated[bool, Query(description="Add pilot and excluded experts.")] = False,
    attribute: Annotated[
        tuple[str, ...], Query(description="Add a column for this attribute of the experts.")
    ] = (),
) -> Any:
    """The answers table: whole as CSV or xlsx, and paged as JSON. Only a lead gets comments."""
    with study.read() as (session, row):
        table = Download(session, row, everyone, attribute, nameless=not study.may("manage"))
        if format == "json":
            return table.page(window)
        header, rows = table.whole()
    return download_table(header, rows, f"{study.id}-answers.{format}")


@router.post("/answers", **takes_file())
def import_answers(
    study: MayManage, file: Upload, query: Annotated[schemas.TableOptions, Query()]
) -> schemas.Imported:
    """Import an answers table: all or nothing, and nothing twice."""
    definition = study.row().study
    options = file.options(query)
    codes = options.model_dump(exclude={*schemas.Naming.model_fields})
    table = read_answer_table(definition, file.table(), **codes)
    add = partial(importing.import_answers, answers=table.answers, source=table, naming=options)
    return study.prepared(add, still=definition)


@router.get("/comments")
def list_comments(study: MayManage, window: Paged) -> Page[schemas.CommentView]:
    with study.read() as (session, row):
        return answers.list_comments(session, row, window)


@router.get("/unjudged", dependencies=[IN_TURN])
def get_unjudged(study: MayAnalyse) -> Unjudged:
    """What experts could not judge, and the levels that draw this by more than chance."""
    with study.read() as (session, row):
        return unjudged_in(session, row, nameless=not study.may("manage"))

from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from panelwise.core.database.paging import Page
from panelwise.core.schemas import Seed
from panelwise.features.studies import deleting, drafting, service
from panelwise.features.studies.access import MayAnalyse, MayFollow, MayManage
from panelwise.features.studies.schemas import (
    Copy,
    FieldSettings,
    StudyCheck,
    StudySummary,
    StudyView,
)
from panelwise.files.studies import read_study, write_study
from panelwise.web.access import AnyCaller, Author, Starter
from panelwise.web.context import BaseUrl, Db, Paged
from panelwise.web.problems import ERASES
from panelwise.web.transfers import Upload, download, gives, takes_file
from panelwise_design.strictness import check_rules

router = APIRouter(prefix="/studies", tags=["Studies"])

_EXAMPLE = {
    "id": "admission",
    "title": "Admit or send home",
    "question": "Would you admit this patient?",
    "factors": [
        {"id": "age", "unit": "years", "levels": [40, 60, 80], "direction": "raises"},
        {"id": "fever", "levels": ["No", "Yes"], "direction": "raises"},
    ],
}
_TAKES_STUDY = takes_file({"schema": {"$ref": "#/components/schemas/Study"}, "example": _EXAMPLE})
Rename = Annotated[bool, Query(description="If the id is taken, add a number to it.")]


@router.get("")
def list_studies(db: Db, window: Paged, caller: AnyCaller) -> Page[StudySummary]:
    with db.read() as session:
        return service.list_studies(session, caller, window)


@router.post("", status_code=201, **_TAKES_STUDY)
def create_study(
    db: Db, base_url: BaseUrl, caller: Starter, file: Upload, rename: Rename = False
) -> StudyView:
    """The body is the study, as JSON or YAML."""
    study = read_study(file.data, file.name)
    check_rules(study)
    with db.write(caller.name) as session:
        row = service.started_by(session, service.create_study(session, study, rename), caller)
        return service.view_of(session, row, base_url)


@router.post(
    "/check",
    openapi_extra={"requestBody": {"content": {"application/json": {"example": _EXAMPLE}}}},
)
def check_study(body: dict[str, Any], caller: Author, seed: Seed = 0) -> StudyCheck:
    """A study's faults, or else its size and a scenario that it allows. Nothing is stored."""
    return drafting.check_study(body, seed)


@router.get("/{study}")
def get_study(study: MayFollow, base_url: BaseUrl) -> StudyView:
    """Only a lead gets the open link."""
    view = study.view(base_url)
    return view if study.may("manage") else view.model_copy(update={"enrolment_link": None})


@router.put("/{study}", **_TAKES_STUDY)
def change_study(
    study: MayManage,
    base_url: BaseUrl,
    file: Upload,
    revision: str | None = None,
    corrections: bool = True,
) -> StudyView:
    """Once a round has opened or holds answers, only wording can change, a level's name included.

    Give the `revision` that you read, so as not to overwrite what someone has saved since.
    With `corrections=false`, a new name is another level or answer, which a begun round refuses.
    """
    changed = read_study(file.data, file.name)
    with study.write() as (session, row):
        service.change_study(session, row, changed, revision, corrections)
        return service.view_of(session, row, base_url)


@router.delete("/{study}", status_code=204, responses=ERASES)
def delete_study(study: MayManage, confirm: str | None = None) -> None:
    """If the survey has opened or holds answers, `confirm` must repeat the study's id."""
    study.erase_large(partial(deleting.delete_study, confirm=confirm))


@router.get("/{study}/file", response_class=Response, responses=gives("yaml"))
def study_file(study: MayAnalyse) -> Response:
    return download(write_study(study.row().study), f"{study.id}.yaml")


@router.post("/{study}/close")
def close_survey(study: MayManage) -> StudySummary:
    with study.write() as (session, row):
        service.close_survey(session, row)
        return service.summary_of(row)


@router.patch("/{study}/settings")
def change_settings(study: MayManage, body: FieldSettings, base_url: BaseUrl) -> StudyView:
    with study.write() as (session, row):
        service.change_settings(session, row, body)
        return service.view_of(session, row, base_url)


@router.post("/{study}/copies", status_code=201)
def copy_study(study: MayAnalyse, body: Copy, base_url: BaseUrl, caller: Starter) -> StudyView:
    """A new draft with the same definition, and no designs, experts or answers."""
    with study.write() as (session, row):
        copy = service.started_by(session, service.copy_study(session, row, body), caller)
        return service.view_of(session, copy, base_url)

from functools import partial
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Query

from panelwise.core.database.paging import Page
from panelwise.core.jobs.service import JobView, get_job
from panelwise.features.assessments.published import load_published
from panelwise.features.decisions import candidate, importing, schemas, service
from panelwise.features.decisions.schemas import CandidateInputs
from panelwise.features.decisions.validation import validation_of
from panelwise.features.experts.schemas import Imported
from panelwise.features.studies.access import MayAnalyse, MayAssess, MayManage
from panelwise.web.context import Paged
from panelwise.web.job_replies import Wait, awaited
from panelwise.web.problems import ERASES
from panelwise.web.transfers import Upload, takes_file

router = APIRouter(prefix="/studies/{study}/decisions", tags=["Real decisions"])


@router.get("/settings")
def get_decision_settings(study: MayAssess) -> schemas.RecordingSettings:
    with study.read() as (session, row):
        return service.settings_of(session, row)


@router.patch("/settings")
def change_decision_settings(
    study: MayManage, body: schemas.SettingsChange
) -> schemas.RecordingSettings:
    with study.write() as (session, row):
        return service.change_settings(session, row, body)


@router.post("", status_code=201)
def record_decision(study: MayAssess, body: schemas.NewDecision) -> schemas.DecisionView:
    """Store what was really decided for a case. An assessment stores no case."""
    service.check_enabled(study.row())
    decision = service.scored(load_published(study.db, study.id), body)
    with study.write() as (session, row):
        return service.record(session, row, decision)


@router.post("/import", **takes_file())
def import_decisions(
    study: MayManage, file: Upload, query: Annotated[schemas.TableOptions, Query()]
) -> Imported:
    """Record a table of cases with `decision`, and optionally `saw_assessment` and `month`.

    No other column is stored."""
    service.check_enabled(study.row())
    options = file.options(query)
    table = importing.scored_table(load_published(study.db, study.id), file.table(), options)
    return study.prepared(partial(importing.import_table, table=table, options=options))


@router.get("")
def list_decisions(study: MayManage, window: Paged) -> Page[schemas.DecisionView]:
    """The newest first."""
    with study.read() as (session, row):
        return service.list_decisions(session, row, window)


@router.delete("", status_code=204, responses=ERASES)
def erase_all_decisions(study: MayManage, confirm: str | None = None) -> None:
    """`confirm` is the study's id."""
    with study.erase() as (session, row):
        service.erase_all(session, row, confirm)


@router.get("/validation")
def get_validation(study: MayAnalyse) -> schemas.Validation:
    """Calibration, Brier score, AUC, accuracy and the drift signal."""
    with study.read() as (session, row):
        return validation_of(session, row)


@router.get("/candidate", response_model=schemas.CandidateView)
async def get_candidate(study: MayAnalyse, wait: Wait = 0) -> Any:
    """The model with every decision so far, and what it would change. It is not yet in force."""
    job_id = (await to_thread.run_sync(study.prepared, candidate.current_candidate)).id
    find = partial(get_job, inputs=CandidateInputs, owner_id=study.id, wanted=job_id)
    return await awaited(study.db, find, wait, candidate.candidate_document)


@router.post("/candidate/publish", status_code=201)
def publish_candidate(study: MayManage, body: schemas.Acceptance) -> JobView:
    """The candidate becomes a model of the study, and assessments use it."""
    with study.write() as (session, row):
        return JobView.model_validate(candidate.publish_candidate(session, row, body.candidate))


@router.delete("/{decision}", status_code=204, responses=ERASES)
def erase_decision(study: MayAssess, decision: str) -> None:
    """Only an admin and whoever recorded a decision know its id."""
    with study.erase() as (session, row):
        service.erase(session, row, decision)

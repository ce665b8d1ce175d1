from functools import partial
from typing import Any

from anyio import to_thread
from fastapi import APIRouter

from panelwise.core.database.paging import Page
from panelwise.core.jobs.service import JobView, get_job
from panelwise.features.assessments.published import load_published
from panelwise.features.decisions import candidate, schemas, service
from panelwise.features.decisions.schemas import CandidateInputs
from panelwise.features.decisions.validation import validation_of
from panelwise.features.studies.service import get_study
from panelwise.web.access import Admin, Clinician
from panelwise.web.context import Db, Paged
from panelwise.web.job_replies import Wait, awaited
from panelwise.web.problems import ERASES

router = APIRouter(prefix="/studies/{study}/decisions", tags=["Real decisions"])


@router.get("/settings")
def get_decision_settings(study: str, db: Db, caller: Clinician) -> schemas.RecordingSettings:
    with db.read() as session:
        return service.settings_of(session, get_study(session, study))


@router.patch("/settings")
def change_decision_settings(
    study: str, body: schemas.SettingsChange, db: Db, caller: Admin
) -> schemas.RecordingSettings:
    with db.write(caller.name) as session:
        return service.change_settings(session, get_study(session, study, lock=True), body)


@router.post("", status_code=201)
def record_decision(
    study: str, body: schemas.NewDecision, db: Db, caller: Clinician
) -> schemas.DecisionView:
    """Store what was really decided for a case. This is the only call that stores a case."""
    with db.read() as session:
        service.check_enabled(get_study(session, study))
    decision = service.scored(load_published(db, study), body)
    with db.write(caller.name) as session:
        return service.record(session, get_study(session, study, lock=True), decision)


@router.get("")
def list_decisions(study: str, db: Db, window: Paged, caller: Admin) -> Page[schemas.DecisionView]:
    """The newest first."""
    with db.read() as session:
        return service.list_decisions(session, get_study(session, study), window)


@router.delete("", status_code=204, responses=ERASES)
def erase_all_decisions(study: str, db: Db, caller: Admin, confirm: str | None = None) -> None:
    """`confirm` is the study's id."""
    with db.erase(caller.name) as session:
        service.erase_all(session, get_study(session, study, lock=True), confirm)


@router.get("/validation")
def get_validation(study: str, db: Db, caller: Admin) -> schemas.Validation:
    """Calibration, Brier score, AUC, accuracy and the drift signal."""
    with db.read() as session:
        return validation_of(session, get_study(session, study))


@router.get("/candidate", response_model=schemas.CandidateView)
async def get_candidate(study: str, db: Db, caller: Admin, wait: Wait = 0) -> Any:
    """The model with every decision so far, and what it would change. It is not yet in force."""

    def current() -> str:
        with db.write(caller.name) as session:
            return candidate.current_candidate(session, get_study(session, study, lock=True)).id

    job_id = await to_thread.run_sync(current)
    find = partial(get_job, inputs=CandidateInputs, owner_id=study, wanted=job_id)
    return await awaited(db, find, wait, candidate.candidate_document)


@router.post("/candidate/publish", status_code=201)
def publish_candidate(study: str, body: schemas.Acceptance, db: Db, caller: Admin) -> JobView:
    """The candidate becomes a model of the study, and assessments use it."""
    with db.write(caller.name) as session:
        row = get_study(session, study, lock=True)
        return JobView.model_validate(candidate.publish_candidate(session, row, body.candidate))


@router.delete("/{decision}", status_code=204, responses=ERASES)
def erase_decision(study: str, decision: str, db: Db, caller: Clinician) -> None:
    """Only an admin and whoever recorded a decision know its id."""
    with db.erase(caller.name) as session:
        service.erase(session, get_study(session, study, lock=True), decision)

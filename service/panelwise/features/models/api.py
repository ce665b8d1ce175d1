from typing import Any

from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import object_session

from panelwise.core.database.paging import Page
from panelwise.core.database.types import Document
from panelwise.core.jobs.service import JobView, get_job, job_document, list_products
from panelwise.core.tables.products import ModelRow
from panelwise.features.models import schemas, service
from panelwise.features.models.adaptive import overlooked_adaptivity
from panelwise.features.models.inputs import ComparisonInputs, SuggestionInputs
from panelwise.features.models.panel import panel_report
from panelwise.features.studies.schemas import StudySummary
from panelwise.features.studies.service import get_study, summary_of
from panelwise.files.models import read_model, write_model
from panelwise.files.weights import read_weights
from panelwise.web.access import Admin
from panelwise.web.context import Db, Paged
from panelwise.web.job_replies import Wait, accepted, awaited
from panelwise.web.transfers import Upload, download, gives, takes_file
from panelwise.web.turns import IN_TURN
from panelwise_analysis.fitting.imported import import_model
from panelwise_analysis.panel.report import PanelReport

router = APIRouter(prefix="/studies/{study}", tags=["Models"])


@router.post("/models", status_code=202)
def create_model(
    study: str,
    request: Request,
    response: Response,
    db: Db,
    caller: Admin,
    body: schemas.NewModel | None = None,
) -> JobView:
    """Fit a model to the answers as they stand now."""
    new = body or schemas.NewModel()
    if new.prior:
        caller.check_reaches(new.prior.study)
    with db.write(caller.name) as session:
        job = service.request_fit(session, get_study(session, study, lock=True), new)
    return accepted(request, response, job)


@router.post("/models/import", status_code=201, **takes_file())
def add_model(study: str, db: Db, caller: Admin, file: Upload) -> JobView:
    """A table of published weights, or a `model.json`."""
    with db.read() as session:
        definition = get_study(session, study).study
    if file.name.lower().endswith(".json") or file.data.lstrip().startswith(b"{"):
        model = read_model(file.data)
    else:
        model = import_model(definition, read_weights(definition, file.table()))
    with db.write(caller.name) as session:
        row = get_study(session, study, lock=True)
        return JobView.model_validate(service.add_model(session, row, model))


@router.get("/models")
def list_models(study: str, db: Db, window: Paged, caller: Admin) -> Page[JobView]:
    with db.read() as session:
        return list_products(session, ModelRow, get_study(session, study).id, window)


@router.get("/models/{model}", response_model=schemas.ModelView, response_model_exclude_unset=True)
async def get_model(study: str, model: str, db: Db, caller: Admin, wait: Wait = 0) -> Any:
    return await awaited(db, lambda s: service.get_model(s, study, model), wait, _document)


def _document(model: ModelRow) -> Document:
    document, session = job_document(model), object_session(model)
    if not (model.result and session):
        return document
    row = get_study(session, model.study_id)
    if overlooked_adaptivity(session, row.study, model):
        document |= service.load_model(session, row, model.id).model_dump(mode="json")
    return document | {"imported": model.fit is None}


@router.get("/models/{model}/file", response_class=Response, responses=gives("json"))
def model_file(study: str, model: str, db: Db, caller: Admin) -> Response:
    """`model.json`, which `panelwise assess` takes."""
    with db.read() as session:
        found = service.load_model(session, get_study(session, study), model)
    return download(write_model(found), f"{study}-model.json")


@router.get("/models/{model}/panel", dependencies=[IN_TURN])
def get_panel(study: str, model: str, db: Db, caller: Admin) -> PanelReport:
    """Agreement, and each expert's leniency, consistency and influence. Flags exclude nobody."""
    with db.read() as session:
        return panel_report(session, get_study(session, study), model)


@router.post("/comparisons", status_code=202)
def compare_models(
    study: str,
    body: schemas.NewComparison,
    request: Request,
    response: Response,
    db: Db,
    caller: Admin,
) -> JobView:
    """Compare kinds of model by ρ², BIC and log-loss on held-out experts."""
    with db.write(caller.name) as session:
        job = service.request_comparison(session, get_study(session, study, lock=True), body)
    return accepted(request, response, job)


@router.get("/comparisons/{comparison}", response_model=schemas.ComparisonView)
async def get_comparison(study: str, comparison: str, db: Db, caller: Admin, wait: Wait = 0) -> Any:
    return await awaited(db, lambda s: get_job(s, ComparisonInputs, study, comparison), wait)


@router.post("/suggestions", status_code=202)
def suggest_terms(
    study: str,
    body: schemas.NewSuggestions,
    request: Request,
    response: Response,
    db: Db,
    caller: Admin,
) -> JobView:
    """Look for interactions and curvature. Try one with a fit's `interactions` or `codings`."""
    with db.write(caller.name) as session:
        job = service.request_suggestions(session, get_study(session, study, lock=True), body)
    return accepted(request, response, job)


@router.get("/suggestions/{suggestions}", response_model=schemas.SuggestionsView)
async def get_suggestions(
    study: str, suggestions: str, db: Db, caller: Admin, wait: Wait = 0
) -> Any:
    return await awaited(db, lambda s: get_job(s, SuggestionInputs, study, suggestions), wait)


@router.post("/publish")
def publish(study: str, body: schemas.Publication, db: Db, caller: Admin) -> StudySummary:
    """Assessments now use this model. Publishing an earlier one goes back to it."""
    with db.write(caller.name) as session:
        row = get_study(session, study, lock=True)
        service.publish(session, row, body.model)
        return summary_of(row)


@router.delete("/publish", status_code=204)
def withdraw(study: str, db: Db, caller: Admin) -> None:
    """Stop assessments until a model is published again."""
    with db.write(caller.name) as session:
        service.withdraw(session, get_study(session, study, lock=True))

from functools import partial
from typing import Any

from fastapi import APIRouter, Response
from sqlalchemy.orm import object_session

from panelwise.core.database.paging import Page
from panelwise.core.database.types import Document
from panelwise.core.jobs.service import JobView, get_job, job_document
from panelwise.core.tables.products import ModelRow
from panelwise.features.models import publishing, schemas, service
from panelwise.features.models.adaptive import overlooked_adaptivity
from panelwise.features.models.panel import panel_report
from panelwise.features.studies.access import MayAnalyse, MayManage
from panelwise.features.studies.schemas import Asking
from panelwise.features.studies.service import get_study, summary_of
from panelwise.files.models import read_model, write_model
from panelwise.files.weights import read_weights
from panelwise.presentation.reports.check import check_of
from panelwise.web.context import Paged
from panelwise.web.job_replies import Accept, Wait, awaited
from panelwise.web.transfers import File, Upload, download, gives, takes_file
from panelwise.web.turns import IN_TURN
from panelwise_analysis.fitting.imported import import_model
from panelwise_analysis.panel.report import PanelReport
from panelwise_design import InputError, Problem, Study, Weights
from panelwise_design.study import MAIN_QUESTION

router = APIRouter(prefix="/studies/{study}", tags=["Models"])


@router.post("/models", status_code=202)
def create_model(
    study: MayAnalyse, accept: Accept, body: schemas.NewModel | None = None
) -> JobView:
    """Fit a model to the answers as they stand now."""
    new = body or schemas.NewModel()
    if new.prior:
        study.caller.require("analyse", new.prior.study)
    return accept(study.prepared(partial(service.request_fit, new=new)))


@router.post("/models/import", status_code=201, **takes_file(also=["covariance"]))
def add_model(study: MayAnalyse, file: Upload, question: Asking = MAIN_QUESTION) -> JobView:
    """A table of published weights, optionally with their `covariance`, or a `model.json`."""
    definition = study.row().study.asking(file.fields.get("question") or question)
    if file.name.lower().endswith(".json") or file.data.lstrip().startswith(b"{"):
        if file.others:
            raise InputError("a model.json has its own uncertainty. Leave this out.", "covariance")
        model = read_model(file.data)
    else:
        model = import_model(definition, _weights(definition, file))
    with study.write() as (session, row):
        return JobView.model_validate(service.add_model(session, row, model))


def _weights(study: Study, file: File) -> Weights:
    weights = read_weights(study, table := file.table())
    for name, other in file.others.items():
        if name != "covariance":
            raise InputError("the only other file that is read is 'covariance'.", name)
        try:
            weights = read_weights(study, table, other.table())
        except InputError as error:
            problems = (
                p if p.field == name else Problem(f"{name}, {p.field}".rstrip(", "), p.message)
                for p in error.problems
            )
            raise InputError(problems=problems) from None
    return weights


@router.get("/models")
def list_models(
    study: MayAnalyse, window: Paged, question: Asking = MAIN_QUESTION
) -> Page[JobView]:
    with study.read() as (session, row):
        return service.list_models(session, row, question, window)


@router.get("/models/{model}", response_model=schemas.ModelView, response_model_exclude_unset=True)
async def get_model(study: MayAnalyse, model: str, wait: Wait = 0) -> Any:
    find = partial(service.get_model, study_id=study.id, model_id=model)
    return await awaited(study.db, find, wait, _document)


def _document(model: ModelRow) -> Document:
    document, session = job_document(model), object_session(model)
    if not (model.result and session):
        return document
    row = get_study(session, model.study_id)
    found = service.load_model(session, row, model.id)
    if overlooked_adaptivity(session, model):
        document |= found.model_dump(mode="json")
    return document | {"imported": found.imported, "check": check_of(found)}


@router.get("/models/{model}/file", response_class=Response, responses=gives("json"))
def model_file(study: MayAnalyse, model: str) -> Response:
    """`model.json`, which `panelwise assess` takes. It holds the further questions' models."""
    with study.read() as (session, row):
        found = publishing.with_further(session, row, model)
    return download(write_model(found), f"{study.id}-model.json")


@router.get("/models/{model}/panel", dependencies=[IN_TURN])
def get_panel(study: MayAnalyse, model: str) -> PanelReport:
    """Agreement, and each expert's leniency, consistency and influence. Flags exclude nobody."""
    with study.read() as (session, row):
        return panel_report(session, row, model)


@router.post("/comparisons", status_code=202)
def compare_models(study: MayAnalyse, body: schemas.NewComparison, accept: Accept) -> JobView:
    """Compare kinds of model by ρ², BIC and log-loss on held-out experts."""
    return accept(study.prepared(partial(service.request_comparison, new=body)))


@router.get("/comparisons/{comparison}", response_model=schemas.ComparisonView)
async def get_comparison(study: MayAnalyse, comparison: str, wait: Wait = 0) -> Any:
    find = partial(get_job, inputs=schemas.ComparisonInputs, owner_id=study.id, wanted=comparison)
    return await awaited(study.db, find, wait)


@router.post("/suggestions", status_code=202)
def suggest_terms(study: MayAnalyse, body: schemas.NewSuggestions, accept: Accept) -> JobView:
    """Look for interactions and curvature. Try one with a fit's `interactions` or `codings`."""
    return accept(study.prepared(partial(service.request_suggestions, new=body)))


@router.get("/suggestions/{suggestions}", response_model=schemas.SuggestionsView)
async def get_suggestions(study: MayAnalyse, suggestions: str, wait: Wait = 0) -> Any:
    find = partial(get_job, inputs=schemas.SuggestionInputs, owner_id=study.id, wanted=suggestions)
    return await awaited(study.db, find, wait)


@router.post("/publish")
def publish(study: MayManage, body: schemas.Publication) -> schemas.Published:
    """Assessments now use this model. Publishing an earlier one goes back to it."""
    with study.write() as (session, row):
        publishing.publish(session, row, body.model)
        check = check_of(service.load_model(session, row, body.model))
        return schemas.Published(**dict(summary_of(row)), check=check)


@router.delete("/publish", status_code=204)
def withdraw(study: MayManage, question: Asking = MAIN_QUESTION) -> None:
    """Stop assessments until a model is published again, or leave out one further question."""
    with study.write() as (session, row):
        publishing.withdraw(session, row, question)

from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from panelwise.features.designs.service import load_design
from panelwise.features.exchange import schemas, service
from panelwise.features.experts.schemas import Naming
from panelwise.features.studies.access import MayAnalyse, MayManage
from panelwise.files.designs import read_design, read_stated_prior
from panelwise.files.drafts import draft_study
from panelwise.files.survey_tools.responses import read_responses
from panelwise.presentation.survey_tools.exports import TOOLS
from panelwise.web.access import Starter
from panelwise.web.transfers import Upload, download, gives, takes_file
from panelwise_design.designs import check_allowed
from panelwise_design.efficiency import Efficiency

router = APIRouter(tags=["Other tools"])

_DESIGN = "/studies/{study}/designs/{design}"


@router.post("/study-drafts", **takes_file())
def draft(
    caller: Starter,
    file: Upload,
    positive: Annotated[str | None, Query(description="The answer that counts as yes.")] = None,
) -> schemas.StudyDraft:
    """A first study from a table of answers. Nothing is stored."""
    made = draft_study(file.table(), positive=file.fields.get("positive", positive))
    return schemas.StudyDraft(study=made.study, notes=list(made.notes), yaml=made.text())


@router.post("/studies/{study}/designs/import", status_code=201, **takes_file())
def import_design(study: MayManage, file: Upload) -> schemas.ImportedDesign:
    """A design table, or an Ngene file. Our search starts too, under the file's priors."""
    definition = study.row().study
    table = file.table()
    given, stated = read_design(definition, table), read_stated_prior(definition, table)
    with study.write(still=definition) as (session, row):
        return service.import_design(session, row, given, stated.weights if stated else None)


@router.get(f"{_DESIGN}/efficiency")
def efficiency(study: MayAnalyse, design: str, against: str) -> Efficiency:
    """This design as `given`, and the design `against` as `ours`, under the latter's prior."""
    with study.db.read() as session:
        both = [load_design(session, study.id, name) for name in (design, against)]
    return service.efficiency(*both)


@router.get(f"{_DESIGN}/export", response_class=Response, responses=gives("csv", "txt"))
def export_survey(study: MayManage, design: str, tool: Literal["redcap", "qualtrics"]) -> Response:
    """A REDCap data dictionary, or a Qualtrics import file."""
    with study.read() as (session, row):
        definition = row.study
        numbered = service.asked_design(load_design(session, study.id, design), definition)
    check_allowed(definition, numbered.design.levels)
    content = TOOLS[tool].write(definition, numbered.design, numbered.numbers)
    return download(content, f"{definition.id}-{tool}{TOOLS[tool].ending}")


@router.post(f"{_DESIGN}/answers", **takes_file())
def import_export(
    study: MayManage, design: str, file: Upload, query: Annotated[schemas.ExportOptions, Query()]
) -> schemas.ImportedExport:
    """An export of Qualtrics, REDCap or LimeSurvey: all or nothing, and nothing twice."""
    options = file.options(query)
    with study.read() as (session, row):
        definition = row.study
        numbered = service.asked_design(load_design(session, study.id, design), definition)
    reading = options.model_dump(exclude={*Naming.model_fields})
    found = read_responses(definition, numbered, file.table(), **reading)
    store = partial(service.store_export, found=found, naming=options)
    return study.prepared(store, still=definition)

"""Cases are neither stored nor logged."""

from typing import Any

import numpy as np
import orjson
from anyio import to_thread
from fastapi import APIRouter, Request, Response

from panelwise.core.schemas import View
from panelwise.features.assessments.published import load_published, published
from panelwise.features.studies.access import MayAssess
from panelwise.presentation.assessments.cases import case_schema
from panelwise.presentation.assessments.shapes import AssessmentRecord, Record, SettledRecord
from panelwise.web.batches import (
    ModelCase,
    ModelCases,
    batch_reply,
    json_reply,
    parsed,
    takes_case,
    takes_cases,
)

router = APIRouter(prefix="/studies/{study}", tags=["Assessments"])


class Assessment(AssessmentRecord):
    model: str


class SettledAssessment(SettledRecord):
    model: str


class Assessments(View):
    model: str
    assessments: list[Record]


# These routes read and write their own JSON: the framework's way costs more than the assessment.
@router.post("/assessments", response_model=Assessment | SettledAssessment, **takes_case(ModelCase))
async def assess(study: MayAssess, request: Request) -> Response:
    models, body = await published(study.db, study.id), parsed(ModelCase, await request.body())
    model = models.asking(body.question)
    recorder, group = model.recorder, body.group_or(model.by_default(study.group))
    values = recorder.reader.one(body.case)
    # A known yes/no case takes less time than the hop to a thread. Others can take seconds.
    if values.ndim == 2 and not np.isnan(values).any() and not (recorder.further or group):
        (record,) = recorder.records(recorder.assessor.assess(values))
    else:
        record = await to_thread.run_sync(lambda: recorder.for_group(group).assess(body.case))
    return json_reply(orjson.dumps({**record, "model": model.id}))


@router.post("/assessments/batch", response_model=Assessments, **takes_cases(ModelCases))
async def assess_batch(study: MayAssess, request: Request) -> Response:
    models = await published(study.db, study.id)

    def work(body: ModelCases) -> dict[str, object]:
        model = models.asking(body.question)
        recorder = model.recorder.for_group(body.group_or(model.by_default(study.group)))
        records = recorder.assess_many(body.cases)
        # A record takes far less memory once it is JSON.
        written = [orjson.Fragment(orjson.dumps(record)) for record in records]
        return {"model": model.id, "assessments": written}

    return await batch_reply(request, ModelCases, work)


@router.get("/case-schema")
def get_case_schema(study: MayAssess) -> dict[str, Any]:
    """The JSON Schema of a case for the published model."""
    return case_schema(load_published(study.db, study.id).model.study)

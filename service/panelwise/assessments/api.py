"""Cases are neither stored nor logged."""

from typing import Any

import orjson
from anyio import to_thread
from fastapi import APIRouter, Request, Response
from pydantic import Field

from panelwise.assessments.cases import case_schema
from panelwise.assessments.published import load_published, published
from panelwise.assessments.shapes import AssessmentRecord
from panelwise.schemas import Body, View, example, validated
from panelwise.web.access import Clinician
from panelwise.web.context import Db, database_of
from panelwise_design import InputError

MOST_CASES = 10_000

router = APIRouter(prefix="/studies/{study}", tags=["Assessments"])


class OneCase(Body):
    model_config = example(case={"age": 72, "fever": "Yes"})

    case: Any = Field(description="As `GET /studies/{study}/case-schema` describes it.")


class ManyCases(Body):
    model_config = example(cases=[{"age": 72, "fever": "Yes"}, {"age": 45, "fever": None}])

    cases: list[Any] = Field(max_length=MOST_CASES)


class Assessment(AssessmentRecord):
    model: str


class Assessments(View):
    model: str
    assessments: list[AssessmentRecord]


def _takes(body: type[Body]) -> dict[str, Any]:
    content = {"application/json": {"schema": body.model_json_schema()}}
    return {"requestBody": {"required": True, "content": content}}


def _parsed(data: bytes) -> Any:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        raise InputError("this is not valid JSON.", "body") from None


def _json(document: object) -> Response:
    return Response(orjson.dumps(document), media_type="application/json")


# These routes read and write their own JSON: the framework's way costs more than the assessment.
@router.post("/assessments", response_model=Assessment, openapi_extra=_takes(OneCase))
async def assess(study: str, request: Request, caller: Clinician) -> Response:
    model = await published(database_of(request), study)
    body = validated(OneCase, _parsed(await request.body()))
    return _json(model.recorder.assess(body.case) | {"model": model.id})


@router.post(
    "/assessments/batch",
    response_model=Assessments,
    openapi_extra=_takes(ManyCases),
    max_body_size=20_000_000,
)
async def assess_batch(study: str, request: Request, caller: Clinician) -> Response:
    model, data = await published(database_of(request), study), await request.body()

    def work() -> Response:
        cases = validated(ManyCases, _parsed(data)).cases
        return _json({"model": model.id, "assessments": model.recorder.assess_many(cases)})

    return await to_thread.run_sync(work)


@router.get("/case-schema")
def get_case_schema(study: str, db: Db, caller: Clinician) -> dict[str, Any]:
    """The JSON Schema of a case for the published model."""
    return case_schema(load_published(db, study).model.study)

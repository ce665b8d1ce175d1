"""JSON bodies that a route reads itself, once it knows the caller: cases, alone or in a batch."""

from collections.abc import Callable
from typing import Any, TypeVar

import orjson
from fastapi import Request, Response
from pydantic import Field

from panelwise.core.schemas import Body, example, validated
from panelwise.web.turns import HEAVY
from panelwise_design import InputError
from panelwise_design.parts import Name

B = TypeVar("B", bound=Body)

BATCH_BYTES = 20_000_000
BATCH_VALUES = 1_000_000
MOST_CASES = 10_000


class OneCase(Body):
    model_config = example(case={"age": 72, "fever": "Yes"})

    case: Any = Field(
        description="A value or null for each factor of the model, or each cue of the rule."
    )


class ManyCases(Body):
    model_config = example(cases=[{"age": 72, "fever": "Yes"}, {"age": 45, "fever": "No"}])

    cases: list[Any] = Field(max_length=MOST_CASES)


class ForGroup(Body):
    group: Name | None = Field(
        default=None,
        description="A centre or specialty, whose figures then lead, beside `everyone`. Default: "
        "the caller's own, if they have one. null: everyone.",
    )

    def group_or(self, default: str | None) -> str | None:
        return self.group if "group" in self.model_fields_set else default


class GroupCase(OneCase, ForGroup):
    pass


class _OfModel(ForGroup):
    question: Name | None = Field(
        default=None, description="The id of one question. Default: the main one, with `also`."
    )


class ModelCase(OneCase, _OfModel):
    pass


class ModelCases(ManyCases, _OfModel):
    pass


def takes_case(body: type[Body]) -> dict[str, Any]:
    """The options of such a route: `@router.post(path, **takes_case(OneCase))`."""
    content = {"application/json": {"schema": body.model_json_schema()}}
    return {"openapi_extra": {"requestBody": {"required": True, "content": content}}}


def takes_cases(body: type[ManyCases]) -> dict[str, Any]:
    return takes_case(body) | {"max_body_size": BATCH_BYTES}


def parsed(kind: type[B], data: bytes) -> B:
    # Counted before parsing, since three bytes of JSON can become a hundred in memory.
    if len(data) > BATCH_VALUES and sum(map(data.count, (b",", b"[", b"{"))) > BATCH_VALUES:
        raise InputError(f"this holds more than {BATCH_VALUES:,} values. Send it in parts.", "body")
    try:
        return validated(kind, orjson.loads(data))
    except orjson.JSONDecodeError:
        raise InputError("this is not valid JSON.", "body") from None


def json_reply(content: bytes) -> Response:
    return Response(content, media_type="application/json")


async def batch_reply(request: Request, kind: type[B], work: Callable[[B], object]) -> Response:
    """Parsing, the work on the cases and writing its result happen in turn, off the event loop."""
    data = await request.body()

    def reply() -> Response:
        return json_reply(orjson.dumps(work(parsed(kind, data))))

    return await HEAVY.run(reply)

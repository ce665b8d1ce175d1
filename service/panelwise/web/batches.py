"""JSON bodies that a route reads itself, once it knows the caller: cases, alone or in a batch."""

from collections.abc import Callable
from typing import Any, TypeVar

import orjson
from anyio import to_thread
from fastapi import Request, Response
from pydantic import Field

from panelwise.core.schemas import Body, example, validated
from panelwise.web.turns import turns
from panelwise_design import InputError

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


def _takes(body: type[Body]) -> dict[str, Any]:
    content = {"application/json": {"schema": body.model_json_schema()}}
    return {"openapi_extra": {"requestBody": {"required": True, "content": content}}}


TAKES_CASE = _takes(OneCase)
"""The options of such a route: `@router.post(path, **TAKES_CASE)`."""
TAKES_CASES: dict[str, Any] = _takes(ManyCases) | {"max_body_size": BATCH_BYTES}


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


async def batch_reply(request: Request, work: Callable[[list[Any]], object]) -> Response:
    """Parsing, the work on the cases and writing its result happen in turn, off the event loop."""
    data = await request.body()

    def reply() -> Response:
        return json_reply(orjson.dumps(work(parsed(ManyCases, data).cases)))

    async with turns():
        return await to_thread.run_sync(reply)

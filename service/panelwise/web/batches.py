"""JSON bodies that a route reads itself, once it knows the caller: cases, alone or in a batch."""

from collections.abc import Callable
from typing import Any, TypeVar

import orjson
from anyio import to_thread
from fastapi import Request, Response

from panelwise.core.schemas import Body, validated
from panelwise.web.turns import turns
from panelwise_design import InputError

B = TypeVar("B", bound=Body)

BATCH_BYTES = 20_000_000
BATCH_VALUES = 1_000_000


def takes_json(body: type[Body]) -> dict[str, Any]:
    """The options of such a route: `@router.post(path, **takes_json(OneCase))`."""
    content = {"application/json": {"schema": body.model_json_schema()}}
    return {"openapi_extra": {"requestBody": {"required": True, "content": content}}}


def takes_batch(body: type[Body]) -> dict[str, Any]:
    return takes_json(body) | {"max_body_size": BATCH_BYTES}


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
    """Parsing, the work and writing its result all happen in turn and off the event loop."""
    data = await request.body()
    async with turns():
        return json_reply(await to_thread.run_sync(lambda: orjson.dumps(work(parsed(kind, data)))))

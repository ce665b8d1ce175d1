"""A creating call that is repeated with its `Idempotency-Key` gets the first reply again."""

import hashlib
import re
from contextlib import suppress
from functools import cache
from typing import Any

import anyio
import orjson
from anyio.to_thread import run_sync
from fastapi import FastAPI, Request, Response
from fastapi.routing import iter_route_contexts
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from panelwise.core.access.receipts import ReceiptFor
from panelwise.core.database.connection import UNAVAILABLE
from panelwise.core.errors import ConflictError, NoCredentialError
from panelwise.web.access import identify
from panelwise.web.context import database_of
from panelwise.web.problems import reply_to
from panelwise_design import InputError

HEADER = "Idempotency-Key"
WAIT_SECONDS = 30.0
"""How long a repeat waits for the first call to end."""
_SHORTEST_KEY = 16
_CREATED = (201, 202)


def describe_header(post: dict[str, Any]) -> None:
    """Add the header to an operation of the OpenAPI document, if it creates something."""
    if {"key": []} in post.get("security", ()) and any(
        str(status) in post["responses"] for status in _CREATED
    ):
        post.setdefault("parameters", []).append(
            {
                "name": HEADER,
                "in": "header",
                "description": "Random, such as a UUID. For a day, the same request with the same "
                "key gets the first reply and creates nothing more.",
                "schema": {"type": "string", "minLength": _SHORTEST_KEY},
            }
        )


class Repeats:
    def __init__(self, app: ASGIApp):
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope.get("method") == "POST" and HEADER in Headers(scope=scope) and _creates(scope):
            request = Request(scope, receive)
            try:
                app = await self._once(request)
            except NoCredentialError:
                pass  # The route's own guard knows whether it takes another kind of credential.
            except (InputError, *UNAVAILABLE) as error:
                app = await reply_to(request, error)
        await app(scope, receive, send)

    async def _once(self, request: Request) -> Response:
        caller, key = await identify(request), request.headers[HEADER]
        if len(key) < _SHORTEST_KEY:
            raise InputError(f"give {_SHORTEST_KEY} random characters or more.", HEADER)
        secret = f"{caller.user_id or caller.key_id} {request.scope['path']} {key}"
        receipt, content = ReceiptFor(database_of(request), secret), _Content(request)
        deadline = anyio.current_time() + WAIT_SECONDS
        while not await run_sync(receipt.claim):
            if kept := await run_sync(receipt.reply):
                fingerprint, status, headers, body = orjson.loads(kept)
                if fingerprint != await content.fingerprint():
                    raise InputError("this was used for another request. Give a new one.", HEADER)
                return Response(body, status, headers)
            if anyio.current_time() > deadline:
                raise ConflictError(
                    "This was sent before, and is still running or was cut off. "
                    "Look whether it has been done before you send it again."
                )
            await anyio.sleep(0.2)
        return await self._first(request, receipt, content)

    async def _first(self, request: Request, receipt: ReceiptFor, content: "_Content") -> Response:
        sent: list[Message] = []

        async def hold(message: Message) -> None:
            sent.append(message)

        try:
            await self._app(request.scope, content.receive, hold)
        finally:
            if not sent or sent[0]["status"] not in _CREATED:
                with suppress(*UNAVAILABLE):
                    await run_sync(receipt.release)
        status, headers = sent[0]["status"], dict(Headers(raw=sent[0]["headers"]))
        body = b"".join(message["body"] for message in sent[1:])
        if status in _CREATED:
            kept = orjson.dumps([await content.fingerprint(), status, headers, body.decode()])
            # The work is done, and must not be reported as failed for want of a receipt.
            with suppress(*UNAVAILABLE):
                await run_sync(receipt.keep, kept)
        return Response(body, status, headers)


class _Content:
    """Hashes a request as it is read, without a form's boundary, which differs each time."""

    def __init__(self, request: Request):
        self._receive, self._hash = request.receive, hashlib.sha256(request.scope["query_string"])
        boundary = request.headers.get("content-type", "").partition("boundary=")[2]
        self._boundary = boundary.strip('"').encode()
        self._held, self._more = b"", True

    async def receive(self) -> Message:
        message = await self._receive()
        self._more = message.get("more_body", False)
        data = (self._held + message.get("body", b"")).replace(self._boundary, b"")
        # The end may be the start of a boundary.
        cut = max(len(data) - len(self._boundary), 0) if self._more else len(data)
        self._hash.update(data[:cut])
        self._held = data[cut:]
        return message

    async def fingerprint(self) -> str:
        while self._more:
            await self.receive()
        return self._hash.hexdigest()


def _creates(scope: Scope) -> bool:
    path = scope["path"].removeprefix(scope.get("root_path", ""))
    return any(pattern.match(path) for pattern in _creating_paths(scope["app"]))


@cache
def _creating_paths(app: FastAPI) -> list[re.Pattern[str]]:
    routes = iter_route_contexts(app.routes)
    return [route.path_regex for route in routes if getattr(route, "status_code", 0) in _CREATED]

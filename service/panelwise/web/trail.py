"""What leaves the server gets a line in the audit trail: each download, and each read-out below."""

from anyio import to_thread
from fastapi import Request
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from panelwise.core.access.audit import audit
from panelwise.web.context import database_of

READ_OUTS = {
    "/answers": "the answers",
    "/comments": "the comments",
    "/decisions": "the real decisions",
    "/experts": "the experts and their links",
    "/field": "the experts and their links",
    "/field/comments": "the comments",
    "/field/experts/{expert}": "an expert's record and link",
    "/models/{model}/panel": "the findings on each expert",
    "/results/panel": "the findings on each expert",
}
"""The calls and pages that show single experts or patients, by what follows `/studies/{study}`."""


class Trail:
    """The line is stored before the reply is sent, so nothing goes out that was not noted."""

    def __init__(self, app: ASGIApp):
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def note_and_send(message: Message) -> None:
            if message.get("status") == 200 and (action := _action(scope, message)):
                await to_thread.run_sync(_note, Request(scope), action)
            await send(message)

        await self._app(scope, receive, note_and_send if scope.get("method") == "GET" else send)


def _action(scope: Scope, reply: Message) -> str | None:
    """Made of our own words and ids. The query is left out, since a search may hold a name."""
    if "caller" not in scope.get("state", ()):
        return None
    if attachment := Headers(raw=reply["headers"]).get("content-disposition"):
        return "downloaded " + attachment.split('"')[1]
    shown = READ_OUTS.get(scope["route"].path.partition("/studies/{study}")[2])
    return shown and f"read {shown}"


def _note(request: Request, action: str) -> None:
    with database_of(request).write(request.state.caller.name) as session:
        audit(session, action, request.path_params.get("study"))

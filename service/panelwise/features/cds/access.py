"""Who may call the CDS Hooks routes, and from where."""

from typing import Annotated, NamedTuple

from anyio import to_thread
from fastapi import Depends, Request
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from panelwise.core.errors import NoCredentialError
from panelwise.features.cds.tokens import accept_token
from panelwise.web.access import Bearer, bearer_token, identify
from panelwise.web.context import database_of, settings_of

PATH = "/cds-services"


def own_url(request: Request) -> str:
    """Never from the Host header: with that, a token meant for another service would pass."""
    if public := settings_of(request).public_url:
        return public
    host, port = request.scope.get("server") or ("", None)
    host = f"[{host}]" if ":" in host else host
    return f"http://{host}" if port in (80, None) else f"http://{host}:{port}"


class Calling(NamedTuple):
    study: str | None
    """The one that the caller is held to, if any."""
    group: str | None


class _Client(Bearer):
    async def __call__(self, request: Request) -> Calling:
        # A cookie never counts, which is why any origin may call.
        if not (token := bearer_token(request)):
            raise NoCredentialError("Send a signed JWT, or an API key, as a bearer token.")
        if "." not in token:
            caller = await identify(request)
            if study := request.path_params.get("study"):
                caller.require("assess", study)
            return Calling(next(iter(caller.seats), None), caller.key_group)
        audience = own_url(request) + request.scope["path"].removeprefix(settings_of(request).root)
        group = await to_thread.run_sync(accept_token, database_of(request), token, audience)
        return Calling(None, group)


Client = Annotated[
    Calling, Depends(_Client("record", "A JWT from an allowed issuer, or an API key."))
]


class OpenToBrowsers:
    """CORS for the CDS Hooks routes alone."""

    def __init__(self, app: ASGIApp):
        self._app = app
        self._open = CORSMiddleware(
            app, allow_origins=["*"], allow_methods=["GET", "POST"], allow_headers=["*"]
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        ours = scope.get("path", "").startswith(scope.get("root_path", "") + PATH)
        await (self._open if ours else self._app)(scope, receive, send)

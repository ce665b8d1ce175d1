"""The busiest route, reached without the framework's routing, which costs more than its work."""

import re

from fastapi import Request
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from panelwise.core.database.connection import UNAVAILABLE
from panelwise.features.assessments.api import assess
from panelwise.web.access import assessor
from panelwise.web.problems import reply_to
from panelwise_design import InputError

_PATH = re.compile(r"/api/v1/studies/(?P<study>[\w-]+)/assessments")


class Shortcut:
    """Calls the same guard, route and error handler as the framework would."""

    def __init__(self, app: ASGIApp):
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        posted = scope.get("method") == "POST"
        found = posted and _PATH.fullmatch(scope["path"], len(scope.get("root_path", "")))
        if not found:
            await self._app(scope, receive, send)
            return
        scope["path_params"] = found.groupdict()
        request = Request(scope, receive)
        try:
            response = await assess(found["study"], request, await assessor(request))
        except (InputError, HTTPException, *UNAVAILABLE) as error:
            response = await reply_to(request, error)
        await response(scope, receive, send)

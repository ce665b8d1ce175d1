"""Errors as RFC 9457 problem details for programs, and as a page for people."""

import logging
from collections.abc import Callable, Iterable, Mapping
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse, Response
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from panelwise.core import errors
from panelwise.core.access.rate_limit import MINUTES
from panelwise.core.database.connection import UNAVAILABLE
from panelwise.presentation.language import LANGUAGES, N_, translator
from panelwise.web.context import settings_of
from panelwise.web.pages import html
from panelwise_design import InputError, Problem
from panelwise_design.shape_errors import in_words, place

MEDIA_TYPE = "application/problem+json"

_MOST_PROBLEMS = 100
_STATUS: dict[type[Exception], int] = {
    errors.ErasureUnfinishedError: 202,
    errors.NoCredentialError: 401,
    errors.NotAllowedError: 403,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.MissingDataError: 412,
    errors.TooManyAttemptsError: 429,
    errors.ProviderAwayError: 503,
}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": str(60 * MINUTES)},
    503: {"Retry-After": "5"},
}
_HEADINGS = {
    403: N_("You cannot open this page"),
    404: N_("There is no such page"),
    409: N_("This page is not available now"),
}
_OTHER_HEADING = N_("This page cannot be shown")
# In place of the framework's own words, which are HTTP's reason phrases and its parsers' errors.
_NO_ROUTE = {
    404: N_("Nothing is at this address. Check that it is complete."),
    405: N_("This address does not take this kind of request."),
}
_UNREADABLE = N_("What was sent cannot be read. Send it again.")

PROBLEM = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/ProblemDetails"}}}
ERASES: dict[int | str, dict[str, Any]] = {
    202: {
        "description": "Erased, but the database's files hold traces for now. `detail` says more.",
        "content": PROBLEM,
    }
}
"""The further reply of a route that erases, for the OpenAPI document."""

log = logging.getLogger(__name__)


class ProblemDetails(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    errors: list[Problem]


def problem(
    status: int,
    detail: str,
    problems: Iterable[Problem] = (),
    headers: Mapping[str, str] | None = None,
) -> Response:
    body = ProblemDetails(
        title=HTTPStatus(status).phrase,
        status=status,
        detail=_encodable(detail),
        errors=[Problem(_encodable(p.field), _encodable(p.message)) for p in problems],
    )
    headers = {**_HEADERS.get(status, {}), **(headers or {})}
    return Response(body.model_dump_json(), status, headers, MEDIA_TYPE)


def status_of(error: InputError) -> int:
    return _STATUS.get(type(error), 422)


def _encodable(text: str) -> str:
    """A message may quote half a surrogate pair, which JSON allows and UTF-8 does not."""
    return text.encode(errors="replace").decode()


def handle_errors(app: FastAPI) -> None:
    for kind in (InputError, RequestValidationError, HTTPException, *UNAVAILABLE, Exception):
        app.add_exception_handler(kind, reply_to)


async def reply_to(request: Request, error: Exception) -> Response:
    """A message that a language's file has is given in that language, whoever raised it."""
    language = _language_of(request)
    _ = translator(language).gettext
    problems: list[Problem] = []
    headers = None
    if isinstance(error, RequestValidationError):
        status = 422
        problems = [_request_problem(own, _) for own in error.errors()[:_MOST_PROBLEMS]]
    elif isinstance(error, InputError):
        status = status_of(error)
        problems = [Problem(own.field, own.message and _(own.message)) for own in error.problems]
    elif isinstance(error, HTTPException):
        status, detail, headers = error.status_code, error.detail, error.headers
        if status < 500:
            detail = _(_NO_ROUTE.get(status, _UNREADABLE))
    elif isinstance(error, UNAVAILABLE):
        log.warning("The database is unavailable: %s", getattr(error, "orig", error))
        status = 503
        detail = _("The database is away or its disk is full. Try again in a moment.")
    else:
        status = 500
        detail = _("This failed through a fault in Panelwise. The log has the details.")
    if problems:
        detail = "\n".join(map(str, problems))

    root = settings_of(request).root
    path = request.scope["path"].removeprefix(root)
    if path.startswith(("/api/", "/cds-services", "/health")) or request.method != "GET":
        return problem(status, detail, problems, headers)
    if status == 401:
        wanted = f"{path}?{request.url.query}".removesuffix("?")
        return RedirectResponse(f"{root}/sign-in?next={quote(wanted)}", 303)
    messages = [p.message for p in problems] or [detail]
    title = _(_HEADINGS.get(status, _OTHER_HEADING))
    return html(request, "problem.html", status, language=language, title=title, lines=messages)


def _language_of(request: Request) -> str:
    """That which the route has put in `request.state`, or else that of the page that calls."""
    asked = getattr(request.state, "language", None) or request.headers.get("accept-language")
    return asked if asked in LANGUAGES else "en"


def _request_problem(error: Mapping[str, Any], gettext: Callable[[str], str]) -> Problem:
    field = "body" if error["type"] == "json_invalid" else place(error["loc"][1:])
    return Problem(field or error["loc"][0], in_words(error, gettext))

"""Errors as RFC 9457 problem details for programs, and as a page for people."""

import logging
from collections.abc import Iterable, Mapping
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
from panelwise.presentation.language import N_, translator
from panelwise.web.context import settings_of
from panelwise.web.language import browser_language, error_page_language, said, script_language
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
    language: str = "en",
) -> Response:
    problems = [Problem(p.field, said(p.message, status, language)) for p in problems]
    detail = "\n".join(map(str, problems)) or said(detail, status, language)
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
    problems: Iterable[Problem] = ()
    detail, headers, lead = "", None, []
    if isinstance(error, RequestValidationError):
        error = InputError(problems=map(_request_problem, error.errors()[:_MOST_PROBLEMS]))
        lead = [N_("The address holds a value that cannot be used.")]
    if isinstance(error, InputError):
        status, problems = status_of(error), error.problems
    elif isinstance(error, HTTPException):
        status, detail, headers = error.status_code, error.detail, error.headers
        if status < 500:
            detail = _NO_ROUTE.get(status, _UNREADABLE)
    elif isinstance(error, UNAVAILABLE):
        log.warning("The database is unavailable: %s", getattr(error, "orig", error))
        status = 503
        detail = N_("The database is away or its disk is full. Try again in a moment.")
    else:
        status = 500
        detail = N_("This failed through a fault in Panelwise. The log has the details.")

    root = settings_of(request).root
    path = request.scope["path"].removeprefix(root)
    by_script = request.method != "GET" or request.headers.get("accept") == "application/json"
    if path.startswith(("/api/", "/cds-services", "/health")) or by_script:
        return problem(status, detail, problems, headers, script_language(request.headers))
    if status == 401:
        wanted = f"{path}?{request.url.query}".removesuffix("?")
        return RedirectResponse(f"{root}/sign-in?next={quote(wanted)}", 303)
    # Asking a database that is away would only double the wait.
    language = (
        browser_language(request) if status == 503 else await error_page_language(request, path)
    )
    messages = lead + [p.message for p in problems] or [detail]
    lines = [said(text, status, language) for text in messages]
    title = translator(language).gettext(_HEADINGS.get(status, _OTHER_HEADING))
    return html(request, "problem.html", status, language=language, title=title, lines=lines)


def _request_problem(error: Mapping[str, Any]) -> Problem:
    field = "body" if error["type"] == "json_invalid" else place(error["loc"][1:])
    return Problem(field or error["loc"][0], in_words(error))

"""Render a page for a request."""

from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from panelwise.presentation.templating import render
from panelwise.web.context import settings_of


def page_router() -> APIRouter:
    return APIRouter(include_in_schema=False, default_response_class=HTMLResponse)


def html(request: Request, template: str, /, status: int = 200, **context: Any) -> HTMLResponse:
    """The template gets `viewer`: the caller whom the route's guard let in, or None."""
    viewer = getattr(request.state, "caller", None)
    text = render(template, root=settings_of(request).root, viewer=viewer, **context)
    return HTMLResponse(text, status)


def redirect(request: Request, address: str) -> RedirectResponse:
    return RedirectResponse(settings_of(request).root + address, 303)

"""Render a page for a request."""

from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from panelwise.presentation.templating import render
from panelwise.web.context import settings_of


def page_router() -> APIRouter:
    return APIRouter(include_in_schema=False, default_response_class=HTMLResponse)


def html(request: Request, template: str, /, status: int = 200, **context: Any) -> HTMLResponse:
    """The template gets `mail_on`, and `viewer`: the caller whom the guard let in, or None."""
    viewer = getattr(request.state, "caller", None)
    settings = settings_of(request)
    mail_on = bool(settings.smtp_url)
    text = render(template, root=settings.root, viewer=viewer, mail_on=mail_on, **context)
    return HTMLResponse(text, status)


def redirect(request: Request, address: str) -> RedirectResponse:
    return RedirectResponse(settings_of(request).root + address, 303)

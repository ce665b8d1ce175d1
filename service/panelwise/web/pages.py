"""Render a page for a request."""

from functools import partial
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from panelwise.presentation.templating import render
from panelwise.web.context import settings_of


def page_router() -> APIRouter:
    return APIRouter(include_in_schema=False, default_response_class=HTMLResponse)


def html(request: Request, template: str, /, status: int = 200, **context: Any) -> HTMLResponse:
    """The template gets `mail_on`, `sign_on`, and `viewer`: whom the guard let in, or None.

    With a viewer it gets `may` too, which tells their permissions on the page's study or table.
    """
    if viewer := getattr(request.state, "caller", None):
        study, table = map(request.path_params.get, ("study", "table"))
        context["may"] = partial(viewer.may, study=study, table=table)
    settings = settings_of(request)
    context |= {"mail_on": bool(settings.smtp_url), "sign_on": bool(settings.oidc_issuer)}
    text = render(template, root=settings.root, viewer=viewer, **context)
    return HTMLResponse(text, status)


def redirect(request: Request, address: str) -> RedirectResponse:
    return RedirectResponse(settings_of(request).root + address, 303)

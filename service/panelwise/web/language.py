"""The language of a reply that has no study at hand, and a refusal in that language."""

from contextlib import suppress

from anyio import to_thread
from fastapi import Request
from starlette.datastructures import Headers

from panelwise.core.access.languages import common_language, language_of, runs_studies
from panelwise.core.access.permissions import Caller
from panelwise.core.database.connection import UNAVAILABLE
from panelwise.core.errors import NoCredentialError
from panelwise.core.tables.studies import StudyRow
from panelwise.presentation.language import LANGUAGES, translator
from panelwise.web.access import identify
from panelwise.web.context import database_of
from panelwise_design.phrases import Phrase


def browser_language(request: Request) -> str:
    wanted = (part.strip()[:2] for part in request.headers.get("accept-language", "").split(","))
    return next((code for code in wanted if code in LANGUAGES), "en")


def script_language(headers: Headers) -> str:
    """That of the page whose script makes this call, and names just one."""
    code = headers.get("accept-language", "")
    return code if code in LANGUAGES else "en"


def link_language(request: Request) -> str:
    """For a link whose study is not known. Many browsers name English only because they came so."""
    if (wanted := browser_language(request)) == "en":
        # The survey's page must load even so, since it keeps asking for its screen.
        with suppress(*UNAVAILABLE), database_of(request).read() as session:
            return common_language(session) or wanted
    return wanted


def own_language(request: Request, caller: Caller, study: str | None = None) -> str:
    """That of the study, unless the caller is an outsider, who must learn nothing of it."""
    with database_of(request).read() as session:
        inside = study and caller.may("assess", study)
        found = common_language(session, StudyRow.id == study) if inside else None
        return found or language_of(session, caller) or browser_language(request)


async def error_page_language(request: Request, path: str) -> str:
    with suppress(NoCredentialError, *UNAVAILABLE):
        caller = await identify(request)
        if runs_studies(caller) and getattr(request.state, "permission", None) != "assess":
            return "en"
        study = path.split("/")[2] if path.startswith("/studies/") else None
        return await to_thread.run_sync(own_language, request, caller, study)
    return browser_language(request)


def said(message: str, status: int, language: str) -> str:
    """A message that only programs and admins were to meet gives way to what its status means."""
    words = translator(language)
    _ = words.gettext
    if isinstance(message, Phrase):
        return words.phrase(message)
    if language == "en" or (message and _(message) != message):
        return message and _(message)
    return {
        401: _("Your session has ended."),
        403: _("You do not have access to this."),
        404: _("This does not exist, or not any more."),
        409: _("This cannot be done now. Reload the page and try again."),
        413: _("This is too much to send at once."),
    }.get(status, _("this value cannot be used here."))

"""The language of a reply that has no study at hand, and a refusal in that language."""

from contextlib import suppress

from anyio import to_thread
from fastapi import Request
from sqlalchemy import ColumnElement, select
from starlette.datastructures import Headers

from panelwise.core.access.permissions import Caller
from panelwise.core.database.connection import UNAVAILABLE, Database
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


def _runs_studies(caller: Caller) -> bool:
    return caller.may("start") or caller.studies("follow") != []


def common_language(database: Database, *which: ColumnElement[bool]) -> str | None:
    """That of these studies, if there are any and they all have the same."""
    query = select(StudyRow.document["language"].as_string()).where(*which).distinct()
    with database.read() as session:
        languages = {code or "en" for code in session.scalars(query)}
    return languages.pop() if len(languages) == 1 else None


def link_language(request: Request, common: str | None) -> str:
    """For a link whose study is not known. Many browsers name English only because they came so."""
    wanted = browser_language(request)
    return (common or wanted) if wanted == "en" else wanted


def own_language(request: Request, caller: Caller) -> str:
    """Outside a study. A clinician gets that of their studies, if they all have the same."""
    if _runs_studies(caller):
        return "en"
    which = [StudyRow.model_id.is_not(None)]
    if (own := caller.studies("assess")) is not None:
        which += [StudyRow.id.in_(own)]
    return common_language(database_of(request), *which) or browser_language(request)


async def error_page_language(request: Request, path: str) -> str:
    """The study's, where a clinician meets the error. An outsider learns nothing of the study."""
    study = path.split("/")[2] if path.startswith("/studies/") else None
    with suppress(NoCredentialError, *UNAVAILABLE):
        caller = await identify(request)
        for_clinicians = getattr(request.state, "permission", None) == "assess"
        if _runs_studies(caller) and not for_clinicians:
            return "en"
        found = None
        if study and caller.may("assess", study):
            found = await to_thread.run_sync(
                common_language, database_of(request), StudyRow.id == study
            )
        return found or await to_thread.run_sync(own_language, request, caller)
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

"""Signing in, and managing users and keys."""

from urllib.parse import quote

from fastapi import Request, Response

from panelwise.core.access import audit
from panelwise.features.accounts import browser, keys, users
from panelwise.features.studies.service import study_titles
from panelwise.web.access import Admin, SignedIn
from panelwise.web.context import BaseUrl, Db, Paged
from panelwise.web.language import browser_language, own_language, said
from panelwise.web.pages import html, page_router
from panelwise.web.problems import status_of
from panelwise_design import InputError

router = page_router()


def own_address(asked: str) -> str:
    """Where to go after signing in: always a page of this installation."""
    # Quoting disarms the backslashes and tabs that a browser would turn into a second slash.
    path, mark, query = asked.partition("?")
    local = path.startswith("/") and not path.startswith("//") and ".." not in path
    return quote(path) + mark + quote(query, safe="=&%+") if local else "/studies"


def _public(request: Request, template: str, status: int = 200, **context: object) -> Response:
    """Nobody is known yet, and so no study."""
    return html(request, template, status, language=browser_language(request), **context)


@router.get("/sign-in")
def sign_in_page(request: Request, db: Db, next: str = "") -> Response:
    with db.read() as session:
        empty = not users.has_users(session)
    return _public(request, "accounts/sign_in.html", empty=empty, next=own_address(next))


@router.get(browser.RETURN)
async def return_page(request: Request, base_url: BaseUrl) -> Response:
    page = _public(request, "accounts/returned.html", refusal=None)
    try:
        await browser.Browser(request, page, base_url).return_from_provider()
    except InputError as error:
        status = status_of(error)
        refusal = said(error.problems[0].message, status, browser_language(request))
        return _public(request, "accounts/returned.html", status, refusal=refusal)
    return page


@router.get("/forgotten")
def forgotten_page(request: Request, asked: bool = False) -> Response:
    return _public(request, "accounts/forgotten.html", asked=asked)


@router.get("/welcome")
def welcome_page(request: Request) -> Response:
    return _public(request, "accounts/welcome.html")


@router.get("/account")
def own_page(request: Request, db: Db, caller: SignedIn) -> Response:
    with db.read() as session:
        connected = users.get_user(session, caller.user_id or "").subject is not None
    return html(
        request, "accounts/own.html", language=own_language(request, caller), connected=connected
    )


@router.get("/accounts")
def users_page(request: Request, db: Db, window: Paged, caller: Admin) -> Response:
    with db.read() as session:
        found = users.list_users(session, window)
    return html(request, "accounts/users.html", users=found, ticket_days=users.TICKET_DAYS)


@router.get("/accounts/keys")
def keys_page(request: Request, db: Db, window: Paged, caller: Admin) -> Response:
    with db.read() as session:
        found, studies = keys.list_keys(session, window), study_titles(session, caller)
    return html(request, "accounts/keys.html", keys=found, studies=studies)


@router.get("/accounts/events")
def events_page(
    request: Request, db: Db, window: Paged, caller: Admin, search: str = ""
) -> Response:
    with db.read() as session:
        events = audit.list_events(session, window, search)
    return html(request, "accounts/events.html", events=events, search=search)

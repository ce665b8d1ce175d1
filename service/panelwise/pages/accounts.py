"""Signing in, and managing users and keys."""

from urllib.parse import quote

from fastapi import Request, Response

from panelwise.core.access import audit
from panelwise.features.accounts import keys, users
from panelwise.features.studies.service import study_titles
from panelwise.web.access import Admin, SignedIn
from panelwise.web.context import Db, Paged
from panelwise.web.pages import html, page_router

router = page_router()


def own_address(asked: str) -> str:
    """Where to go after signing in: always a page of this installation."""
    # Quoting disarms the backslashes and tabs that a browser would turn into a second slash.
    local = asked.startswith("/") and not asked.startswith("//") and ".." not in asked
    return quote(asked) if local else "/studies"


@router.get("/sign-in")
def sign_in_page(request: Request, db: Db, next: str = "") -> Response:
    with db.read() as session:
        empty = not users.has_users(session)
    return html(request, "accounts/sign_in.html", empty=empty, next=own_address(next))


@router.get("/welcome")
def welcome_page(request: Request) -> Response:
    return html(request, "accounts/welcome.html")


@router.get("/account")
def own_page(request: Request, caller: SignedIn) -> Response:
    return html(request, "accounts/own.html")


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

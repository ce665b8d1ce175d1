"""Signing in, and managing users and keys."""

from urllib.parse import quote

from fastapi import Request, Response

from panelwise.accounts import users
from panelwise.web.context import Db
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

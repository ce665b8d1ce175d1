"""What a browser carries: the cookie of its session, and that of its trip to the provider."""

import anyio
from anyio import to_thread
from fastapi import Request, Response
from sqlalchemy.orm import Session

from panelwise.core.errors import NotAllowedError, NotFoundError
from panelwise.core.settings import Settings
from panelwise.core.tables.accounts import User
from panelwise.features.accounts import sign_in
from panelwise.features.accounts.sign_on import Attempt, admit
from panelwise.web.access import COOKIE
from panelwise.web.context import database_of, settings_of
from panelwise_design.phrases import Phrase

RETURN = "/sign-in/return"
_ATTEMPT_SECONDS = 15 * 60
# A provider that hangs must not take the threads that serve everyone else.
_AT_THE_PROVIDER = anyio.CapacityLimiter(8)


def start_session(request: Request, response: Response, session: Session, user: User) -> None:
    token = sign_in.start_session(session, user, settings_of(request).session_hours)
    _set_cookie(request, response, COOKIE, token)


def sign_on_settings(request: Request) -> Settings:
    if not (settings := settings_of(request)).oidc_issuer:
        raise NotFoundError("This installation has no single sign-on.")
    return settings


async def leave_for_provider(
    request: Request, response: Response, base_url: str, ticket: str = ""
) -> str:
    """The address to go to. It says nothing of the page, or the case, that the user wants."""
    # An installation without single sign-on does not load the client.
    from panelwise.features.accounts.provider import address_of

    attempt, back = Attempt(ticket), base_url + RETURN
    address = await to_thread.run_sync(
        address_of, settings_of(request), attempt, back, limiter=_AT_THE_PROVIDER
    )
    kept = f"{attempt.ticket}.{attempt.secret}"
    _set_cookie(request, response, _cookie_of(attempt.state), kept, RETURN, _ATTEMPT_SECONDS)
    return address


async def return_from_provider(request: Request, response: Response, base_url: str) -> None:
    """Signs the browser in, if it is the one that left and the person has an account."""
    settings, query = sign_on_settings(request), request.query_params
    from panelwise.features.accounts.provider import identity_of

    state = query.get("state", "")
    ticket, _, secret = request.cookies.get(_cookie_of(state), "").partition(".")
    attempt = Attempt(ticket, secret)
    if not secret or attempt.state != state:
        raise NotAllowedError(
            Phrase("This sign-in took too long, or began in another browser. Try again.")
        )
    if "code" not in query:
        raise NotAllowedError(Phrase("Your organisation's sign-on did not let you through."))
    given = (settings, attempt, base_url + RETURN, query["code"], query.get("iss"))
    who = await to_thread.run_sync(identity_of, *given, limiter=_AT_THE_PROVIDER)

    def enter() -> None:
        with database_of(request).write() as session:
            if user := admit(session, settings, who, ticket):
                start_session(request, response, session, user)
        if user is None:
            raise NotAllowedError(
                Phrase("Your organisation no longer gives you a role in Panelwise.")
            )

    await to_thread.run_sync(enter)
    response.delete_cookie(_cookie_of(state), path=settings.root + RETURN)


def _cookie_of(state: str) -> str:
    """One for each attempt, so that two tabs can sign in at once."""
    return f"panelwise_sign_on_{state[:12]}"


def _set_cookie(
    request: Request,
    response: Response,
    name: str,
    value: str,
    path: str = "",
    seconds: int | None = None,
) -> None:
    settings = settings_of(request)
    response.set_cookie(
        name,
        value,
        max_age=seconds,
        path=settings.root + path or "/",
        httponly=True,
        samesite="lax",
        secure=(settings.public_url or request.url.scheme).startswith("https"),
    )

"""What a browser carries: the cookie of its session, and that of its trip to the provider."""

from dataclasses import dataclass
from typing import Annotated

import anyio
from anyio import to_thread
from fastapi import Depends, Request, Response
from sqlalchemy.orm import Session

from panelwise.core.errors import NotAllowedError, NotFoundError
from panelwise.core.settings import Settings
from panelwise.core.tables.accounts import User
from panelwise.features.accounts import sign_in
from panelwise.features.accounts.sign_on import Attempt, admit
from panelwise.web.access import COOKIE
from panelwise.web.context import BaseUrl, database_of, settings_of
from panelwise_design.phrases import Phrase

RETURN = "/sign-in/return"
_ATTEMPT_SECONDS = 15 * 60
# A provider that hangs must not take the threads that serve everyone else.
_AT_THE_PROVIDER = anyio.CapacityLimiter(8)


@dataclass(frozen=True)
class Browser:
    """The one that sent this request, and gets this response."""

    request: Request
    response: Response
    base_url: BaseUrl

    def start_session(self, session: Session, user: User) -> None:
        hours = settings_of(self.request).session_hours
        self._set_cookie(COOKIE, sign_in.start_session(session, user, hours))

    def sign_on_settings(self) -> Settings:
        if not (settings := settings_of(self.request)).oidc_issuer:
            raise NotFoundError("This installation has no single sign-on.")
        return settings

    async def leave_for_provider(self, ticket: str) -> str:
        """The address to go to. It says nothing of the page, or the case, that the user wants."""
        # An installation without single sign-on does not load the client.
        from panelwise.features.accounts.provider import address_of

        attempt = Attempt(ticket)
        given = (settings_of(self.request), attempt, self.base_url + RETURN)
        address = await to_thread.run_sync(address_of, *given, limiter=_AT_THE_PROVIDER)
        kept = f"{attempt.ticket}.{attempt.secret}"
        self._set_cookie(_cookie_of(attempt.state), kept, RETURN, _ATTEMPT_SECONDS)
        return address

    async def return_from_provider(self) -> None:
        """Signs the browser in, if it is the one that left and the person has an account."""
        settings, query = self.sign_on_settings(), self.request.query_params
        from panelwise.features.accounts.provider import identity_of

        state = query.get("state", "")
        ticket, _, secret = self.request.cookies.get(_cookie_of(state), "").partition(".")
        attempt = Attempt(ticket, secret)
        if not secret or attempt.state != state:
            raise NotAllowedError(
                Phrase("This sign-in took too long, or began in another browser. Try again.")
            )
        if "code" not in query:
            raise NotAllowedError(Phrase("Your organisation's sign-on did not let you through."))
        given = (settings, attempt, self.base_url + RETURN, query["code"], query.get("iss"))
        who = await to_thread.run_sync(identity_of, *given, limiter=_AT_THE_PROVIDER)

        def enter() -> None:
            with database_of(self.request).write() as session:
                if user := admit(session, settings, who, ticket):
                    self.start_session(session, user)
            if user is None:
                raise NotAllowedError(
                    Phrase("Your organisation no longer gives you a role in Panelwise.")
                )

        await to_thread.run_sync(enter)
        self.response.delete_cookie(_cookie_of(state), path=settings.root + RETURN)

    def _set_cookie(self, name: str, value: str, path: str = "", age: int | None = None) -> None:
        settings = settings_of(self.request)
        self.response.set_cookie(
            name,
            value,
            max_age=age,
            path=settings.root + path or "/",
            httponly=True,
            samesite="lax",
            secure=(settings.public_url or self.request.url.scheme).startswith("https"),
        )


OwnBrowser = Annotated[Browser, Depends()]


def _cookie_of(state: str) -> str:
    """One for each attempt, so that two tabs can sign in at once."""
    return f"panelwise_sign_on_{state[:12]}"

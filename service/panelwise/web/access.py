"""Who may call a route. Each route names one of the types at the end of this file."""

from typing import Annotated

from fastapi import Depends, Request
from fastapi.openapi.models import HTTPBearer
from fastapi.security.base import SecurityBase

from panelwise.core.access.callers import caller_of_cookie, caller_of_key
from panelwise.core.access.permissions import Caller, Permission
from panelwise.core.errors import NoCredentialError, NotAllowedError
from panelwise.web.context import database_of
from panelwise_design.phrases import Phrase

COOKIE = "panelwise_session"


def bearer_token(request: Request) -> str | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


async def identify(request: Request, afresh: bool = False) -> Caller:
    """The caller behind the key, or else the session cookie."""
    if (token := bearer_token(request)) is not None:
        lookup = caller_of_key
    elif token := request.cookies.get(COOKIE):
        lookup = caller_of_cookie
    else:
        raise NoCredentialError("Sign in, or send an API key as 'Authorization: Bearer KEY'.")
    database = database_of(request)
    if afresh:
        database.recent.forget((lookup, token))
    caller = await database.recent.get((lookup, token), lambda: lookup(database, token))
    request.state.caller = caller
    return caller


class Bearer(SecurityBase):
    """A dependency that the OpenAPI document shows as needing a bearer token."""

    def __init__(self, name: str, description: str):
        self.scheme_name = name
        self.model = HTTPBearer(description=description)


class KeyOrCookie(Bearer):
    """Lets in those with the permission, on the route's `{study}` or `{table}` if it has one."""

    def __init__(self, permission: Permission | None):
        super().__init__(
            "key", "An API key, from the Accounts page or the command 'panelwise key create'."
        )
        self._permission = permission

    async def admit(self, request: Request) -> Caller:
        request.state.permission = self._permission
        caller = await identify(request)
        about = request.path_params.get("study"), request.path_params.get("table")
        if self._permission and not caller.may(self._permission, *about):
            # They may have started the study a moment ago, through another process.
            caller = await identify(request, afresh=True)
            caller.require(self._permission, *about)
        return caller


class _Guard(KeyOrCookie):
    async def __call__(self, request: Request) -> Caller:
        return await self.admit(request)


class _LinkToken(Bearer):
    async def __call__(self, request: Request) -> str:
        token = bearer_token(request)
        if not token or not token.isidentifier():
            raise NoCredentialError(
                Phrase("This link is not complete. Open it again from your invitation.")
            )
        return token


class _AuthorGuard(KeyOrCookie):
    async def __call__(self, request: Request) -> Caller:
        caller = await identify(request)
        return caller if caller.studies("manage") else await self.admit(request)


async def _signed_in(request: Request) -> Caller:
    caller = await identify(request)
    if caller.user_id is None:
        raise NotAllowedError("This is for a signed-in user, not for a key.")
    return caller


Admin = Annotated[Caller, Depends(_Guard("administer"))]
"""Of the whole installation. `features/studies/access.py` has the guards for one study."""
Starter = Annotated[Caller, Depends(_Guard("start"))]
"""Whoever may start a study, or upload a table of cases."""
Author = Annotated[Caller, Depends(_AuthorGuard("start"))]
"""Whoever may start a study or leads one, for what the editor asks without storing it."""
TableOwner = Annotated[Caller, Depends(_Guard("manage"))]
"""Whoever uploaded `{table}`, and admins."""
AnyCaller = Annotated[Caller, Depends(_Guard(None))]
"""Any user or key, for a route that itself asks what they may see."""
SignedIn = Annotated[Caller, Depends(_signed_in)]
LinkToken = Annotated[str, Depends(_LinkToken("link", "What follows the # in a survey link."))]
"""An expert's or an enrolment link's token, not yet checked. Cookies never count here."""

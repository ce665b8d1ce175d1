"""Who may call a route. Each route names one of the types at the end of this file."""

from typing import Annotated

from fastapi import Depends, Request
from fastapi.openapi.models import HTTPBearer
from fastapi.security.base import SecurityBase

from panelwise.core.access.callers import Caller, caller_of_cookie, caller_of_key
from panelwise.core.errors import NoCredentialError, NotAllowedError
from panelwise.web.context import database_of

COOKIE = "panelwise_session"


def bearer_token(request: Request) -> str | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


async def identify(request: Request) -> Caller:
    """The caller behind the key, or else the session cookie."""
    if (token := bearer_token(request)) is not None:
        lookup = caller_of_key
    elif token := request.cookies.get(COOKIE):
        lookup = caller_of_cookie
    else:
        raise NoCredentialError("Sign in, or send an API key as 'Authorization: Bearer KEY'.")
    database = database_of(request)
    caller = await database.recent.get((lookup, token), lambda: lookup(database, token))
    request.state.caller = caller
    return caller


class Bearer(SecurityBase):
    """A dependency that the OpenAPI document shows as needing a bearer token."""

    def __init__(self, name: str, description: str):
        self.scheme_name = name
        self.model = HTTPBearer(description=description)


class _Guard(Bearer):
    def __init__(self, *, admin: bool, study_key_passes: bool = False):
        super().__init__("key", "An API key, from the Accounts page or `panelwise key create`.")
        self._admin, self._study_key_passes = admin, study_key_passes

    async def __call__(self, request: Request) -> Caller:
        caller = await identify(request)
        if self._admin and not caller.is_admin:
            raise NotAllowedError("Only an admin may do this.")
        study = request.path_params.get("study")
        if study or not self._study_key_passes:
            caller.check_reaches(study)
        return caller


class _LinkToken(Bearer):
    async def __call__(self, request: Request) -> str:
        token = bearer_token(request)
        if not token or not token.isidentifier():
            raise NoCredentialError(
                "This link is not complete. Open it again from your invitation."
            )
        return token


class _FullAdminGuard(_Guard):
    async def __call__(self, request: Request) -> Caller:
        caller = await super().__call__(request)
        caller.check_reaches(None)
        return caller


async def _signed_in(request: Request) -> Caller:
    caller = await identify(request)
    if caller.user_id is None:
        raise NotAllowedError("This is for a signed-in user, not for a key.")
    return caller


Admin = Annotated[Caller, Depends(_Guard(admin=True))]
"""An admin or an admin key. A key for one study passes only where `{study}` is that study."""
FullAdmin = Annotated[Caller, Depends(_FullAdminGuard(admin=True))]
"""As `Admin`, but never a key for one study: for a route that reaches beyond `{study}`."""
Clinician = Annotated[Caller, Depends(_Guard(admin=False))]
"""Anyone who may assess: any user or key, with the same rule for a key for one study."""
AnyCaller = Annotated[Caller, Depends(_Guard(admin=False, study_key_passes=True))]
"""As `Clinician`, for a route without `{study}` that itself heeds `caller.study_id`."""
SignedIn = Annotated[Caller, Depends(_signed_in)]
LinkToken = Annotated[str, Depends(_LinkToken("link", "What follows the # in a survey link."))]
"""An expert's or an enrolment link's token, not yet checked. Cookies never count here."""

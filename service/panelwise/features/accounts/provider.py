"""Speaking to an OpenID Connect provider: the code flow, with PKCE, state and nonce.

Nothing is kept between calls, so a provider's new keys or addresses count at once.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import (
    BaseApp,
    FrameworkIntegration,
    OAuth2Mixin,
    OpenIDMixin,
)
from authlib.integrations.httpx_client import OAuth2Client
from joserfc.errors import JoseError

from panelwise.core.errors import NotAllowedError, ProviderAwayError
from panelwise.core.settings import Settings
from panelwise.features.accounts.sign_on import Attempt, Identity, claim_at

_SECONDS = 10
_CLOCK_SKEW_SECONDS = 60

log = logging.getLogger(__name__)


class _Client(OAuth2Mixin[httpx2.Response], OpenIDMixin, BaseApp[httpx2.Response]):
    client_cls = OAuth2Client


def address_of(settings: Settings, attempt: Attempt, back: str) -> str:
    """Where the browser goes to sign in. The provider sends it `back`."""
    with _client(settings) as client:
        asked = {"state": attempt.state, "nonce": attempt.nonce, "code_verifier": attempt.verifier}
        return str(client.create_authorization_url(back, **asked)["url"])


def identity_of(
    settings: Settings, attempt: Attempt, back: str, code: str, sender: str | None
) -> Identity:
    """Whom the code stands for. `sender` is the issuer that came with it, if any (RFC 9207)."""
    with _client(settings) as client:
        issuer = client.server_metadata["issuer"]
        if sender not in (None, issuer):
            raise ValueError("the code came from another issuer")
        token = client.fetch_access_token(back, code=code, code_verifier=attempt.verifier)
        signed = client.parse_id_token(token, attempt.nonce, leeway=_CLOCK_SKEW_SECONDS)
        if not (signed and signed["sub"] and isinstance(signed["sub"], str)):
            raise ValueError("there is no ID token with a subject")
        claims: dict[str, Any] = {k: v for k, v in signed.items() if v is not None}
        wanted = [settings.oidc_name_claim or "email_verified", settings.oidc_role_claim]
        lacking = any(claim_at(claims, name) is None for name in wanted if name)
        if lacking and "userinfo_endpoint" in client.server_metadata:
            more = dict(client.userinfo(token={**token, "userinfo": signed}))
            if "email" in claims and more.get("email") != claims["email"]:
                # It would vouch for another address than the one that counts.
                more.pop("email_verified", None)
            claims = more | claims
        return Identity(issuer, signed["sub"], claims)


@contextmanager
def _client(settings: Settings) -> Iterator[_Client]:
    """The operator's log gets the cause of a failure, and the user what to do about it."""
    assert settings.oidc_issuer
    assert settings.oidc_client_secret
    client = _Client(
        FrameworkIntegration("panelwise"),
        client_id=settings.oidc_client_id,
        client_secret=settings.oidc_client_secret.get_secret_value(),
        server_metadata_url=f"{settings.oidc_issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={
            "scope": settings.oidc_scope,
            "code_challenge_method": "S256",
            "timeout": _SECONDS,
        },
    )
    try:
        methods = client.load_server_metadata().get("token_endpoint_auth_methods_supported")
        if methods and "client_secret_basic" not in methods:
            client.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"
        yield client
    except httpx2.HTTPError as error:
        log.warning("The sign-on provider cannot be reached: %r", error)
        raise ProviderAwayError(
            "Your organisation's sign-on cannot be reached. Try again in a moment."
        ) from None
    except (AuthlibBaseError, JoseError, ValueError, RuntimeError) as error:
        log.warning("The sign-on provider's reply was refused: %r", str(error))
        raise NotAllowedError(
            "The reply of your organisation's sign-on could not be accepted. Try again. If that "
            "fails too, tell your IT department: the log of Panelwise has the cause."
        ) from None

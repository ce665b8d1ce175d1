"""Check a record system's JWT, with configured keys only. `jku` and the like are never followed."""

import json
from datetime import UTC, datetime, timedelta
from typing import Any

import jwt
from sqlalchemy import delete, exc, select

from panelwise.core.access.tokens import digest
from panelwise.core.database.connection import Database
from panelwise.core.database.types import now
from panelwise.core.errors import NoCredentialError
from panelwise.core.tables.cds import Issuer, UsedToken
from panelwise.features.cds.issuers import algorithms

_LEEWAY = timedelta(seconds=60)
_LONGEST = timedelta(hours=1)


def accept_token(database: Database, token: str, audience: str) -> str | None:
    """Passes once for each token that an allowed issuer signed for exactly this address, and gives
    that issuer's group."""
    try:
        claims = _verified(database, token, audience)
    except jwt.InvalidAudienceError:
        raise NoCredentialError(f"The token's aud must be {audience}.") from None
    except (jwt.PyJWTError, TypeError, OverflowError) as error:
        raise NoCredentialError(f"The token is refused: {error}.") from None
    if not isinstance(claims["exp"], int | float) or claims["exp"] > (now() + _LONGEST).timestamp():
        raise NoCredentialError("The token must expire within an hour.")
    used = UsedToken(
        digest=digest(json.dumps([claims["iss"], claims["jti"]])),
        # Kept for longer than any process, whose clock may lag, would still accept the token.
        expires_at=datetime.fromtimestamp(claims["exp"], UTC) + 5 * _LEEWAY,
    )
    try:
        with database.write() as session:
            session.execute(delete(UsedToken).where(UsedToken.expires_at < now()))
            session.add(used)
            return session.scalar(select(Issuer.group).where(Issuer.iss == claims["iss"]))
    except exc.IntegrityError:
        raise NoCredentialError("This token was used before. Sign each call anew.") from None


def _verified(database: Database, token: str, audience: str) -> dict[str, Any]:
    header = jwt.get_unverified_header(token)
    iss = jwt.decode(token, options={"verify_signature": False}).get("iss")
    keys = None
    if isinstance(iss, str) and iss.isprintable():
        with database.read() as session:
            keys = session.scalar(select(Issuer.keys).where(Issuer.iss == iss))
    if not keys or (key := keys.get(header.get("kid", ""))) is None:
        raise NoCredentialError("The token's iss and kid are not those of an allowed issuer.")
    if str(header.get("typ")).upper() != "JWT":
        raise NoCredentialError("The token's typ must be JWT.")
    allowed = algorithms(key)
    return jwt.decode(
        token,
        jwt.PyJWK(key, allowed[0]).key,
        algorithms=allowed,
        audience=audience,
        leeway=_LEEWAY,
        options={"require": ["iss", "aud", "exp", "iat", "jti"]},
    )

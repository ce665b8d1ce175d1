"""The record systems that an admin has allowed, and their public keys."""

from typing import Any

import jwt
from sqlalchemy import select
from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.database.paging import EVERYTHING, Page, Window, page
from panelwise.core.errors import NotFoundError
from panelwise.core.tables.cds import Issuer
from panelwise.features.cds.schemas import IssuerView, NewIssuer
from panelwise.files.models import read_json
from panelwise_design import InputError

_CURVES = {"P-256": "ES256", "P-384": "ES384", "P-521": "ES512"}
_RSA = ("RS384", "RS256", "RS512", "PS256", "PS384", "PS512")
_PUBLIC = ("kty", "kid", "alg", "crv", "x", "y", "n", "e")
_MOST_KEYS = 20


def algorithms(key: dict[str, str]) -> list[str]:
    """What this key may sign with. Never `none`, and never a shared secret."""
    by_kind = {"RSA": _RSA, "EC": (_CURVES.get(key.get("crv", "")),)}
    return [a for a in by_kind.get(key.get("kty", ""), ()) if a and key.get("alg", a) == a]


def _checked_keys(jwks: dict[str, Any] | str) -> dict[str, dict[str, str]]:
    try:
        document = read_json(jwks.encode(errors="replace")) if isinstance(jwks, str) else jwks
    except InputError:
        document = None
    given = document.get("keys", [document]) if isinstance(document, dict) else None
    if not isinstance(given, list) or not 0 < len(given) <= _MOST_KEYS:
        message = f'give a JWK Set, {{"keys": […]}}, with 1 to {_MOST_KEYS} keys, not its address.'
        raise InputError(message, "jwks")
    keys = [_checked_key(key) for key in given if not _is_for_encryption(key)]
    if not keys or len({key["kid"] for key in keys}) < len(keys):
        raise InputError("give keys for signing, each with a kid of its own.", "jwks")
    return {key["kid"]: key for key in keys}


def _is_for_encryption(key: object) -> bool:
    return isinstance(key, dict) and key.get("use") == "enc"


def _checked_key(given: object) -> dict[str, str]:
    if not isinstance(given, dict) or "d" in given or "k" in given:
        raise InputError(
            "give public keys only. A secret that was pasted must be replaced.", "jwks"
        )
    key = {name: given[name] for name in _PUBLIC if isinstance(given.get(name), str)}
    try:
        public = jwt.PyJWK(key, algorithms(key)[0]).key
        strong = public.key_size >= (2048 if key["kty"] == "RSA" else 256)
    except (jwt.PyJWTError, IndexError, ValueError):
        strong = False
    if not strong or not key.get("kid") or not all(map(str.isprintable, key.values())):
        message = "each key needs a kid, and must be EC, or RSA of at least 2048 bits."
        raise InputError(message, "jwks")
    return key


def put_issuer(session: Session, new: NewIssuer) -> IssuerView:
    """An issuer that is there gets these keys in place of its old ones."""
    issuer = session.scalar(select(Issuer).where(Issuer.iss == new.iss)) or Issuer(iss=new.iss)
    issuer.keys = _checked_keys(new.jwks)
    if "group" in new.model_fields_set:
        issuer.group = new.group
    session.add(issuer)
    session.flush()
    audit(session, f"set the keys of record system {issuer.id}")
    return IssuerView.model_validate(issuer)


def list_issuers(session: Session, window: Window = EVERYTHING) -> Page[IssuerView]:
    return page(session, select(Issuer).order_by(Issuer.iss), window, IssuerView.model_validate)


def delete_issuer(session: Session, issuer_id: str) -> None:
    if (issuer := session.get(Issuer, issuer_id)) is None:
        raise NotFoundError("There is no such issuer.", "issuer")
    session.delete(issuer)
    audit(session, f"removed record system {issuer_id}")

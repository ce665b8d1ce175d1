"""Single sign-on: which account is that of the person whom the provider has signed in.

An account is tied to the provider's issuer and subject, which never pass to another person. A name
may, so it counts only once: for an account that nobody has come into yet.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.access.tokens import digest, new_token
from panelwise.core.errors import NotAllowedError
from panelwise.core.schemas import validated
from panelwise.core.settings import Settings
from panelwise.core.tables.accounts import Role, SignIn, User
from panelwise.features.accounts import users
from panelwise.features.accounts.schemas import NewUser
from panelwise.features.accounts.sign_in import invited_user

_WIDEST_FIRST: tuple[Role, ...] = ("admin", "researcher", "clinician", "member")


@dataclass(frozen=True)
class Attempt:
    """One trip to the provider. The browser keeps it in a cookie, and the server keeps nothing."""

    ticket: str = ""
    """A one-time link's token, if the person is to be tied to that link's account."""
    secret: str = field(default_factory=lambda: new_token("pwo"))

    @property
    def state(self) -> str:
        return digest(f"state {self.secret}")

    @property
    def nonce(self) -> str:
        return digest(f"nonce {self.secret}")

    @property
    def verifier(self) -> str:
        return digest(f"verifier {self.secret}")


@dataclass(frozen=True)
class Identity:
    issuer: str
    subject: str
    claims: Mapping[str, Any]


def claim_at(claims: Any, name: str) -> Any:
    """A name with dots may be a claim's own, as a URL is, or a path into one."""
    if not isinstance(claims, Mapping):
        return None
    first, dot, rest = name.partition(".")
    return claims.get(name) if name in claims or not dot else claim_at(claims.get(first), rest)


def admit(session: Session, settings: Settings, who: Identity, ticket: str) -> User | None:
    """Their account. None if the role that the provider gave is gone, which must be committed."""
    own = select(User).where(User.issuer == who.issuer, User.subject == who.subject)
    user = session.scalar(own.with_for_update())
    if ticket:
        invited = invited_user(session, ticket)
        if user not in (None, invited):
            raise NotAllowedError("You have another account here already. Sign in to that one.")
        user = _tie(session, invited, who)
    elif user is None:
        user = _tie(session, _first_account(session, settings, who), who)
    if user.disabled:
        raise NotAllowedError("Your account is disabled. Ask an admin of Panelwise.")
    session.info["actor"] = user.username
    if user.role_from_claim and settings.oidc_role_claim:
        role = _claimed_role(settings, who)
        if user.role != (role or "member"):
            user.role = role or "member"
            audit(session, f"became {user.role} by single sign-on")
        if role is None:
            users.end_sessions(session, user)
            return None
    return user


def _first_account(session: Session, settings: Settings, who: Identity) -> User:
    """The one that an admin has added for them, or a new one if the provider gives them a role."""
    name = _vouched_name(settings, who)
    named = select(User).where(User.username == (name or who.subject)).with_for_update()
    if user := session.scalar(named):
        if not user.unclaimed:
            raise NotAllowedError(
                f"The account '{user.username}' is in use, and is not connected to you. If it is "
                "yours, sign in with its password and connect it, or ask an admin for a link."
            )
        return user
    if name is None:
        raise NotAllowedError(
            "You have no account here, and your organisation's sign-on does not vouch for your "
            "name. Ask an admin of Panelwise for a link."
        )
    if (role := _claimed_role(settings, who)) is None:
        raise NotAllowedError(f"There is no account for {name}. Ask an admin of Panelwise for one.")
    session.info["actor"] = name
    user = users.add_user(session, validated(NewUser, {"username": name, "role": role}))
    user.role_from_claim = True
    return user


def _vouched_name(settings: Settings, who: Identity) -> str | None:
    """A verified address, or the claim that the operator says people cannot set for themselves."""
    claim = settings.oidc_name_claim or "email"
    name = claim_at(who.claims, claim)
    verified = who.claims.get("email_verified", settings.oidc_name_claim is not None)
    if not isinstance(name, str) or (claim == "email" and verified not in (True, "true")):
        return None
    # Names are compared folded and stripped. That must not turn one person's into another's.
    passes_for_another = any(not c.isascii() and c.casefold().isascii() for c in name)
    return None if passes_for_another or name != name.strip() else name.casefold() or None


def _claimed_role(settings: Settings, who: Identity) -> Role | None:
    given = settings.oidc_role_claim and claim_at(who.claims, settings.oidc_role_claim)
    values = given if isinstance(given, list) else [given]
    roles = {role for value, role in settings.oidc_roles.items() if value in values}
    return next((role for role in _WIDEST_FIRST if role in roles), None)


def _tie(session: Session, user: User, who: Identity) -> User:
    """Every other way in ends, so that whoever leaves the organisation is out."""
    user.issuer, user.subject, user.password_hash = who.issuer, who.subject, None
    users.end_tickets(session, user)
    session.execute(delete(SignIn).where(SignIn.user_id == user.id))
    session.info["actor"] = user.username
    audit(session, "connected their account to single sign-on")
    return user

"""Managing users, and the one-time links by which they get in."""

from datetime import timedelta

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.access.tokens import digest, new_token
from panelwise.core.database.paging import Page, Window, page
from panelwise.core.database.types import now
from panelwise.core.errors import ConflictError, NotFoundError
from panelwise.core.schemas import apply_changes
from panelwise.core.tables.accounts import Role, SignIn, Ticket, User
from panelwise.core.tables.mail import Letter
from panelwise.features.accounts.schemas import (
    Invitation,
    NewUser,
    UserChanges,
    UserStatus,
    UserView,
)

TICKET_DAYS = 3


def find_user(session: Session, username: str) -> User | None:
    return session.scalar(select(User).where(User.username == username))


def get_user(session: Session, user_id: str) -> User:
    user = session.get(User, user_id)
    if user is None:
        raise NotFoundError(f"There is no user '{user_id}'.", "user")
    return user


def named_user(session: Session, named: str) -> User:
    """By id, or else by name."""
    user = session.get(User, named) or find_user(session, named.casefold())
    if user is None:
        raise NotFoundError(f"there is no user '{named}'. An admin adds accounts.", "user")
    return user


def has_users(session: Session) -> bool:
    return session.scalar(select(User.id).limit(1)) is not None


def count_clinicians(session: Session) -> int:
    """Those of the installation, who assess in every published study."""
    clinicians = select(func.count()).where(User.role == "clinician", ~User.disabled)
    return session.execute(clinicians).scalar_one()


def list_users(session: Session, window: Window) -> Page[UserStatus]:
    def view(user: User, sessions: int) -> UserStatus:
        own = {"has_password": user.password_hash is not None, "sessions": sessions}
        own["single_sign_on"] = user.subject is not None
        return UserStatus.model_validate(vars(user) | own | {"mail": latest_letter(session, user)})

    live = select(func.count()).where(SignIn.user_id == User.id, SignIn.expires_at > now())
    return page(session, select(User, live.scalar_subquery()).order_by(User.username), window, view)


def latest_letter(session: Session, user: User) -> Letter | None:
    own = select(Letter).where(Letter.user_id == user.id)
    return session.scalar(own.order_by(Letter.created_at.desc()).limit(1))


def _usual_role(session: Session) -> Role:
    """A clinician reaches every published study, which is no default for two departments."""
    kept_apart = select(User.id).where(User.role.in_(["member", "researcher"]))
    return "member" if session.scalar(kept_apart.limit(1)) else "clinician"


def add_user(session: Session, new: NewUser) -> User:
    if find_user(session, new.username):
        raise ConflictError(f"'{new.username}' is taken. Choose another name.", "username")
    user = User(username=new.username, role=new.role or _usual_role(session), email=new.email)
    session.add(user)
    session.flush()
    audit(session, f"added {user.role} {new.username}")
    return user


def change_user(session: Session, user: User, changes: UserChanges) -> UserView:
    active_admins = select(User.id).where(User.role == "admin", ~User.disabled).with_for_update()
    last_admin = session.scalars(active_admins).all() == [user.id]
    if last_admin and (changes.disabled or changes.role not in (None, "admin")):
        raise ConflictError("This is the only admin. Add another admin first.")
    if changes.email is not None and changes.email != (user.email or ""):
        # A link may have gone to the wrong mailbox.
        end_tickets(session, user)
    for field in apply_changes(user, changes):
        audit(session, f"set {field} of {user.username} to {getattr(user, field)}")
    if changes.role:
        user.role_from_claim = False
    if user.disabled:
        end_sessions(session, user)
    return UserView.model_validate(user)


def end_sessions(session: Session, user: User) -> None:
    session.execute(delete(SignIn).where(SignIn.user_id == user.id))
    audit(session, f"signed {user.username} out everywhere")


def invite(session: Session, user: User, base_url: str) -> Invitation:
    link = issue_ticket(session, user, base_url)
    return Invitation(**UserView.model_validate(user).model_dump(), link=link)


def reset_password(session: Session, user: User, base_url: str) -> Invitation:
    """The old way in ends now, since a reset may mean that another has used it."""
    user.password_hash = user.issuer = user.subject = None
    end_sessions(session, user)
    audit(session, f"reset the password of {user.username}")
    return invite(session, user, base_url)


def issue_ticket(
    session: Session, user: User | None, base_url: str, sets_password: bool = True
) -> str:
    """A link that replaces the user's earlier ones. Without a user it makes the first admin."""
    end_tickets(session, user)
    return add_ticket(session, user, base_url, timedelta(days=TICKET_DAYS), sets_password)


def add_ticket(
    session: Session, user: User | None, base_url: str, lasts: timedelta, sets_password: bool = True
) -> str:
    token, ends = new_token("pwt"), now() + lasts
    own = {"user_id": user and user.id, "sets_password": sets_password}
    session.add(Ticket(digest=digest(token), expires_at=ends, **own))
    return f"{base_url}/welcome#{token}"


def end_tickets(session: Session, user: User | None) -> None:
    """Also the one that a waiting letter would make."""
    if user and (letter := latest_letter(session, user)) and letter.status == "waiting":
        letter.end("withdrawn")
    session.execute(delete(Ticket).where(Ticket.user_id == (user and user.id)))

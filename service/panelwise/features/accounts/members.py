"""A study's team: who has which role in it."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.access.permissions import Caller
from panelwise.core.database.paging import EVERYTHING, Page, Window, page
from panelwise.core.errors import ConflictError, NotFoundError
from panelwise.core.tables.accounts import Member, User
from panelwise.features.accounts.schemas import MemberView, NewMember
from panelwise.features.accounts.users import named_user
from panelwise_design import InputError


def _view(member: Member, user: User) -> MemberView:
    return MemberView(
        user=user.id,
        username=user.username,
        role=member.role,
        group=member.centre,
        disabled=user.disabled,
    )


def list_members(session: Session, study_id: str, window: Window = EVERYTHING) -> Page[MemberView]:
    query = select(Member, User).join(User).where(Member.study_id == study_id)
    return page(session, query.order_by(User.username), window, _view)


def set_member(session: Session, study_id: str, new: NewMember, by: Caller | None) -> MemberView:
    """A user has one role in a study, so this replaces any other. The study is locked."""
    if new.role == "site_lead" and new.group is None:
        raise InputError("name the centre whose experts this site lead invites.", "group")
    if new.role not in ("site_lead", "clinician") and new.group is not None:
        raise InputError("only a site lead or a clinician has a group. Leave this out.", "group")
    user = named_user(session, new.user)
    if new.role != "lead":
        _keep_a_lead(session, study_id, user, by)
    member = Member(study_id=study_id, user_id=user.id, role=new.role, centre=new.group)
    session.merge(member)
    role = new.role.replace("_", " ") + (f" at {new.group}" if new.group else "")
    audit(session, f"made {user.username} {role}", study_id)
    return _view(member, user)


def remove_member(session: Session, study_id: str, named: str, by: Caller | None) -> None:
    user = named_user(session, named)
    if (member := session.get(Member, (study_id, user.id))) is None:
        raise NotFoundError(f"'{user.username}' has no role in this study.", "user")
    _keep_a_lead(session, study_id, user, by)
    session.delete(member)
    audit(session, f"took {user.username} off the team", study_id)


def _keep_a_lead(session: Session, study_id: str, leaving: User, by: Caller | None) -> None:
    """A team cannot lock itself out. An admin, or the command line, can always name a new lead."""
    leads = select(User.id).join(Member).where(Member.study_id == study_id, Member.role == "lead")
    last = session.scalars(leads.where(~User.disabled)).all() == [leaving.id]
    if last and by and not by.may("administer"):
        raise ConflictError("This is the study's only lead. Add another lead first.")

from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from panelwise.core.access import audit
from panelwise.core.database.paging import Page
from panelwise.core.tables.accounts import User
from panelwise.features.accounts import keys, members, schemas, sign_in, users
from panelwise.features.studies.access import MayManage
from panelwise.web.access import COOKIE, Admin, SignedIn
from panelwise.web.context import Address, BaseUrl, Db, Paged, settings_of

router = APIRouter(tags=["Accounts"])


def _start_session(request: Request, response: Response, session: Session, user: User) -> None:
    settings = settings_of(request)
    response.set_cookie(
        COOKIE,
        sign_in.start_session(session, user, settings.session_hours),
        path=settings.root or "/",
        httponly=True,
        samesite="lax",
        secure=(settings.public_url or request.url.scheme).startswith("https"),
    )


@router.post("/session", status_code=204)
def create_session(
    body: schemas.Credentials, request: Request, response: Response, db: Db, address: Address
) -> None:
    """Sign a browser in."""
    user_id = sign_in.check_password(db, body, address)
    with db.write(body.username) as session:
        _start_session(request, response, session, users.get_user(session, user_id))


@router.delete("/session", status_code=204)
def delete_session(request: Request, response: Response, db: Db, caller: SignedIn) -> None:
    with db.write(caller.name) as session:
        sign_in.end_session(session, request.cookies[COOKIE])
    response.delete_cookie(COOKIE, path=settings_of(request).root or "/")


@router.put("/session/password", status_code=204)
def change_password(
    body: schemas.PasswordChange,
    request: Request,
    response: Response,
    db: Db,
    address: Address,
    caller: SignedIn,
) -> None:
    """Change your own password. Your other sessions end."""
    current = schemas.Credentials(username=caller.name, password=body.current_password)
    user_id = sign_in.check_password(db, current, address)
    with db.write(caller.name) as session:
        user = users.get_user(session, user_id)
        sign_in.set_password(session, user, body.password)
        _start_session(request, response, session, user)


@router.post("/tickets/describe")
def describe_ticket(body: schemas.TicketToken, db: Db) -> schemas.TicketView:
    """What a one-time link is for."""
    with db.read() as session:
        return sign_in.describe_ticket(session, body.token)


@router.post("/tickets/use", status_code=204)
def use_ticket(body: schemas.TicketUse, request: Request, response: Response, db: Db) -> None:
    """Spend a one-time link, and sign in."""
    with db.write() as session:
        _start_session(request, response, session, sign_in.use_ticket(session, body))


@router.get("/users")
def list_users(db: Db, window: Paged, caller: Admin) -> Page[schemas.UserStatus]:
    with db.read() as session:
        return users.list_users(session, window)


@router.post("/users", status_code=201)
def add_user(body: schemas.NewUser, db: Db, base_url: BaseUrl, caller: Admin) -> schemas.Invitation:
    with db.write(caller.name) as session:
        return users.invite(session, users.add_user(session, body), base_url)


@router.patch("/users/{user}")
def change_user(user: str, body: schemas.UserChanges, db: Db, caller: Admin) -> schemas.UserView:
    with db.write(caller.name) as session:
        return users.change_user(session, users.get_user(session, user), body)


@router.post("/users/{user}/reset")
def reset_password(user: str, db: Db, base_url: BaseUrl, caller: Admin) -> schemas.Invitation:
    """End the user's password and sessions, and give a link to set a new one."""
    with db.write(caller.name) as session:
        return users.reset_password(session, users.get_user(session, user), base_url)


@router.delete("/users/{user}/sessions", status_code=204)
def end_sessions(user: str, db: Db, caller: Admin) -> None:
    with db.write(caller.name) as session:
        users.end_sessions(session, users.get_user(session, user))


@router.get("/studies/{study}/members")
def list_members(study: MayManage, window: Paged) -> Page[schemas.MemberView]:
    with study.read() as (session, row):
        return members.list_members(session, row.id, window)


@router.post("/studies/{study}/members", status_code=201)
def set_member(study: MayManage, body: schemas.NewMember) -> schemas.MemberView:
    """Give a user a role in this study, in place of any that they had there."""
    with study.write() as (session, row):
        return members.set_member(session, row.id, body, study.caller)


@router.delete("/studies/{study}/members/{user}", status_code=204)
def remove_member(study: MayManage, user: str) -> None:
    with study.write() as (session, row):
        members.remove_member(session, row.id, user, study.caller)


@router.get("/keys")
def list_keys(db: Db, window: Paged, caller: Admin) -> Page[schemas.KeyView]:
    with db.read() as session:
        return keys.list_keys(session, window)


@router.post("/keys", status_code=201)
def create_key(body: schemas.NewKey, db: Db, caller: Admin) -> schemas.CreatedKey:
    with db.write(caller.name) as session:
        return keys.create_key(session, body)


@router.delete("/keys/{key}", status_code=204)
def revoke_key(key: str, db: Db, caller: Admin) -> None:
    with db.write(caller.name) as session:
        keys.revoke_key(session, key)


@router.get("/events")
def list_events(db: Db, window: Paged, caller: Admin, search: str = "") -> Page[audit.EventView]:
    """Who did what and when, newest first."""
    with db.read() as session:
        return audit.list_events(session, window, search)


@router.get("/studies/{study}/events")
def list_study_events(study: MayManage, window: Paged, search: str = "") -> Page[audit.EventView]:
    """The lines of the audit trail that are about this study."""
    with study.read() as (session, row):
        return audit.list_events(session, window, search, row.id)

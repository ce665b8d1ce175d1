from anyio import to_thread
from fastapi import APIRouter, Request, Response

from panelwise.core.access import audit
from panelwise.core.database.paging import Page
from panelwise.features.accounts import keys, members, password_mail, schemas, sign_in, users
from panelwise.features.accounts.browser import OwnBrowser
from panelwise.features.studies.access import MayManage
from panelwise.web.access import COOKIE, Admin, SignedIn
from panelwise.web.context import Address, BaseUrl, Db, Paged, settings_of

router = APIRouter(tags=["Accounts"])


@router.post("/session", status_code=204)
def create_session(
    body: schemas.Credentials, browser: OwnBrowser, db: Db, address: Address
) -> None:
    """Sign a browser in."""
    user_id = sign_in.check_password(db, body, address)
    with db.write(body.username) as session:
        browser.start_session(session, users.get_user(session, user_id))


@router.delete("/session", status_code=204)
def delete_session(request: Request, response: Response, db: Db, caller: SignedIn) -> None:
    with db.write(caller.name) as session:
        sign_in.end_session(session, request.cookies[COOKIE])
    response.delete_cookie(COOKIE, path=settings_of(request).root or "/")


@router.put("/session/password", status_code=204)
def change_password(
    body: schemas.PasswordChange, browser: OwnBrowser, db: Db, address: Address, caller: SignedIn
) -> None:
    """Change your own password. Your other sessions end."""
    user_id = sign_in.check_own_password(db, caller.name, body.current_password, address)
    with db.write(caller.name) as session:
        user = users.get_user(session, user_id)
        sign_in.set_password(session, user, body.password)
        browser.start_session(session, user)


@router.post("/sign-on")
async def begin_sign_on(
    browser: OwnBrowser, db: Db, body: schemas.SignOn | None = None
) -> schemas.ProviderAddress:
    """Where a browser goes for single sign-on. A one-time link connects its account on the way."""
    browser.sign_on_settings()

    def checked(token: str) -> str:
        with db.read() as session:
            sign_in.describe_ticket(session, token)
        return token

    ticket = await to_thread.run_sync(checked, body.token) if body and body.token else ""
    return schemas.ProviderAddress(address=await browser.leave_for_provider(ticket))


@router.post("/session/sign-on")
async def connect_sign_on(
    body: schemas.CurrentPassword, browser: OwnBrowser, db: Db, address: Address, caller: SignedIn
) -> schemas.ProviderAddress:
    """Move your own account to single sign-on. Its password ends once you are back."""
    browser.sign_on_settings()

    def own_ticket() -> str:
        user_id = sign_in.check_own_password(db, caller.name, body.current_password, address)
        with db.write(caller.name) as session:
            return users.issue_ticket(session, users.get_user(session, user_id), "")

    ticket = (await to_thread.run_sync(own_ticket)).partition("#")[2]
    return schemas.ProviderAddress(address=await browser.leave_for_provider(ticket))


@router.post("/tickets/describe")
def describe_ticket(body: schemas.TicketToken, db: Db) -> schemas.TicketView:
    """What a one-time link is for."""
    with db.read() as session:
        return sign_in.describe_ticket(session, body.token)


@router.post("/tickets/use", status_code=204)
def use_ticket(body: schemas.TicketUse, browser: OwnBrowser, db: Db) -> None:
    """Spend a one-time link, and sign in."""
    with db.write() as session:
        browser.start_session(session, sign_in.use_ticket(session, body))


@router.post("/password-links", status_code=204)
def forget_password(body: schemas.Forgotten, request: Request, db: Db, address: Address) -> None:
    """Mail a link to set a new password. The reply is the same if there is no such account."""
    settings_of(request).require_mail()
    password_mail.forgot(db, body.username, address)


@router.get("/users")
def list_users(db: Db, window: Paged, caller: Admin) -> Page[schemas.UserStatus]:
    with db.read() as session:
        return users.list_users(session, window)


@router.post("/users", status_code=201)
def add_user(
    body: schemas.NewUser, request: Request, db: Db, base_url: BaseUrl, caller: Admin
) -> schemas.Invitation:
    with db.write(caller.name) as session:
        invitation = users.invite(session, users.add_user(session, body), base_url)
        return password_mail.mailed(session, settings_of(request), invitation)


@router.patch("/users/{user}")
def change_user(user: str, body: schemas.UserChanges, db: Db, caller: Admin) -> schemas.UserView:
    with db.write(caller.name) as session:
        return users.change_user(session, users.get_user(session, user), body)


@router.post("/users/{user}/reset")
def reset_password(
    user: str, request: Request, db: Db, base_url: BaseUrl, caller: Admin
) -> schemas.Invitation:
    """End the user's password or single sign-on, and sessions. Gives a link to come in again."""
    with db.write(caller.name) as session:
        invitation = users.reset_password(session, users.get_user(session, user), base_url)
        return password_mail.mailed(session, settings_of(request), invitation)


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

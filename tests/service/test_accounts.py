from datetime import timedelta

import pytest
from sqlalchemy import select, update

from panelwise.core.database.schema import metadata
from panelwise.core.database.types import now
from panelwise.core.tables.accounts import SignIn
from panelwise.features.accounts import users
from tests.drills import until
from tests.installation import PASSWORD, SMALL, Api


@pytest.fixture
def visitor(client):
    return Api(client, None)


def test_the_first_admin_needs_the_printed_link_which_works_once(visitor, database):
    with database.write() as session:
        token = users.issue_ticket(session, None, "").partition("#")[2]
    chosen = {"username": "First", "password": PASSWORD}
    visitor.post("/tickets/use", chosen | {"token": "guess"}, expect=401)
    visitor.post("/tickets/use", chosen | {"token": token, "password": "short"}, expect=422)
    cookie = visitor.send("POST", "/tickets/use", chosen | {"token": token}).headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert visitor.get("/users")["items"][0]["username"] == "first"
    visitor.post("/tickets/use", chosen | {"token": token, "username": "second"}, expect=401)


def test_no_key_password_or_session_is_stored_readably(api, signed_in, database):
    cookie = signed_in().client.cookies["panelwise_session"]
    with database.read() as session:
        everything = str([session.execute(select(t)).all() for t in metadata().sorted_tables])
    assert not [secret for secret in (api.key, PASSWORD, cookie) if secret in everything]


def test_a_revoked_key_stops_at_once(api):
    created = api.post("/keys", {"scope": "admin"})
    api.using(created["key"]).get("/studies")
    api.delete(f"/keys/{created['id']}")
    api.using(created["key"]).get("/studies", expect=401)


def test_a_key_for_one_study_sees_no_other(api):
    for study in ("ward", "other"):
        api.post("/studies", SMALL | {"id": study})
    limited = api.using(api.post("/keys", {"scope": "admin", "study": "ward"})["key"])
    assert [study["id"] for study in limited.get("/studies")["items"]] == ["ward"]
    limited.post("/studies/ward/models", {"prior": {"study": "other"}}, expect=403)
    limited.post("/keys", {"scope": "admin"}, expect=403)


def test_a_session_ends_by_signing_out_by_an_admin_and_by_time(api, signed_in, database):
    user = signed_in("clinician")
    credentials = {"username": "Clinician", "password": PASSWORD}
    account = api.get("/users")["items"][0]["id"]

    def expire():
        with database.write() as session:
            session.execute(update(SignIn).values(expires_at=now() - timedelta(seconds=1)))
        database.recent.clear()

    for end in (
        lambda: user.delete("/session"),
        lambda: api.delete(f"/users/{account}/sessions"),
        expire,
    ):
        user.get("/studies")
        cookie = {"Cookie": f"panelwise_session={user.client.cookies['panelwise_session']}"}
        end()
        user.get("/studies", headers=cookie, expect=401)
        user.post("/session", credentials)


def test_a_reset_ends_the_old_password(api, signed_in):
    user = signed_in("clinician")
    link = api.post(f"/users/{api.get('/users')['items'][0]['id']}/reset")["link"]
    user.get("/studies", expect=401)
    user.post("/session", {"username": "clinician", "password": PASSWORD}, expect=401)
    user.post("/tickets/use", {"token": link.partition("#")[2], "password": PASSWORD[::-1]})
    user.put("/session/password", {"current_password": PASSWORD[::-1], "password": PASSWORD * 2})
    user.post("/session", {"username": "clinician", "password": PASSWORD * 2})


def test_the_only_admin_cannot_be_removed(api, signed_in):
    signed_in("admin")
    api.patch(f"/users/{api.get('/users')['items'][0]['id']}", {"disabled": True}, expect=409)


def test_guessing_is_limited_for_one_name_and_not_for_its_neighbours(visitor, signed_in):
    signed_in("clinician")
    for status in [401] * 10 + [429]:
        visitor.post("/session", {"username": "admin", "password": "guess"}, expect=status)
    visitor.post("/session", {"username": "clinician", "password": PASSWORD})


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "http://elsewhere.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://testserver"}, 201),
        ({"Sec-Fetch-Site": "same-origin"}, 201),
    ],
)
def test_a_cookie_counts_only_from_our_own_pages(signed_in, headers, status):
    signed_in().post("/studies", SMALL, headers=headers, expect=status)


def test_the_trail_says_who_did_what(api, signed_in):
    signed_in(username="organiser").post("/studies", SMALL)
    latest = api.get("/events")["items"][0]
    assert (latest["actor"], latest["action"], latest["study"]) == (
        "organiser",
        "created the study",
        "ward",
    )


def test_a_key_shows_when_it_was_last_used_and_noting_that_holds_up_no_call(api, database):
    made = api.post("/keys", {"scope": "assess"})

    def last_used():
        return next(k for k in api.get("/keys")["items"] if k["id"] == made["id"])["last_used_at"]

    assert last_used() is None
    with database.write():
        api.using(made["key"]).get("/studies")
    until(last_used)
    first = last_used()
    database.recent.clear()
    api.using(made["key"]).get("/studies")
    assert last_used() == first

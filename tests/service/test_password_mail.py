"""Password links by mail."""

from panelwise.cli import main
from tests.installation import PASSWORD
from tests.mailbox import PUBLIC_URL, link_in

ADDRESS = "ward@example.org"


def token_of(link):
    return {"token": link.partition("#")[2]}


def mailed(api, mail):
    api.run_jobs()
    return token_of(link_in(mail.letters[-1], "welcome"))


def test_a_new_user_is_mailed_a_link_and_the_first_link_used_ends_the_other(api, mail):
    new = api.post("/users", {"username": "ward", "email": ADDRESS}, headers={"Host": "x.example"})
    own = mailed(api, mail)
    assert new["mailed_to"] == ADDRESS
    assert link_in(mail.to(ADDRESS)[0], "welcome").startswith(PUBLIC_URL)
    api.post("/tickets/describe", token_of(new["link"]))
    api.post("/tickets/use", own | {"password": PASSWORD})
    for spent in (own, token_of(new["link"])):
        api.post("/tickets/describe", spent, expect=401)
    assert api.post("/users", {"username": "no-address"})["mailed_to"] is None


def test_a_link_is_not_mailed_once_it_is_of_no_use_and_ends_with_its_address(api, mail):
    new = api.post("/users", {"username": ADDRESS})
    api.post("/tickets/use", token_of(new["link"]) | {"password": PASSWORD})
    api.run_jobs()
    assert mail.letters == []
    api.post(f"/users/{new['id']}/reset")
    astray = mailed(api, mail)
    api.patch(f"/users/{new['id']}", {"email": "right@example.org"})
    api.post("/tickets/describe", astray, expect=401)
    mail.refusing = {"right@example.org": "550 No such user"}
    api.post(f"/users/{new['id']}/reset")
    api.run_jobs()
    assert "No such user" in api.get("/users")["items"][0]["mail"]["error"]


def test_asking_for_a_link_tells_nothing_ends_nothing_and_cannot_flood_a_mailbox(
    api, mail, signed_in
):
    signed_in("clinician", "ward")
    signed_in("clinician", "left@example.org")
    left, user = api.get("/users")["items"]
    api.patch(f"/users/{user['id']}", {"email": ADDRESS})
    api.patch(f"/users/{left['id']}", {"disabled": True})
    visitor = api.using(None)
    for name in ("nobody", "left@example.org", ADDRESS.upper(), "ward", "ward", "ward"):
        assert visitor.send("POST", "/password-links", {"username": name}).status_code == 204
        api.run_jobs()
    visitor.post("/password-links", {"username": "ward"}, expect=429)
    assert [letter.recipients for letter in mail.letters] == [[ADDRESS]]
    old = {"username": "ward", "password": PASSWORD}
    visitor.post("/session", old)
    visitor.post("/tickets/use", mailed(api, mail) | {"password": "another long password"})
    visitor.post("/session", old, expect=401)


def test_the_command_line_mails_its_link_too(api, mail, database_url, monkeypatch):
    for name, value in (mail.env | {"PANELWISE_DATABASE_URL": database_url}).items():
        monkeypatch.setenv(name, value)
    assert main(["user", "add", "ward", "--email", ADDRESS]) == 0
    assert api.post("/tickets/describe", mailed(api, mail))["username"] == "ward"

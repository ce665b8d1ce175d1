"""Roles in one study. test_access.py has who is let in where; this has what they then get."""

import io
import re
import zipfile
from urllib.parse import urlsplit

import pytest
from fastapi.routing import iter_route_contexts

from panelwise.cli import main
from tests.analysis.rule_cases import ward_csv
from tests.installation import CASE, SMALL
from tests.service.test_access import LET_IN, known_routes
from tests.web.reading import page_text, tree

WARD = "/studies/ward"


@pytest.fixture
def member(api, signed_in):
    """Signs in a user who has one role in the study, and nothing else."""

    def seated(role, **more):
        user = signed_in("member", role)
        api.post(f"{WARD}/members", {"user": role, "role": role} | more)
        return user

    return seated


def ids(user, path="/studies"):
    return [item["id"] for item in user.get(path)["items"]]


def test_two_departments_see_only_their_own(api, signed_in):
    assert api.post("/users", {"username": "before teams"})["role"] == "clinician"
    surgery, medicine = signed_in("researcher", "surgery"), signed_in("researcher", "medicine")
    assert api.post("/users", {"username": "beside teams"})["role"] == "member"
    once = {"Idempotency-Key": "the same click, sent twice"}
    for _ in range(2):
        surgery.post("/studies?rename=true", SMALL, headers=once)
    medicine.post("/studies", SMALL | {"id": "clinic"})
    weights = "term,estimate\nconstant,-3\nage,0.05\nfever=Yes,1\nsupport=Some,0\nsupport=Full,0\n"
    model = surgery.post(f"{WARD}/models/import", content=weights)
    surgery.post(f"{WARD}/publish", {"model": model["id"]})
    table = surgery.post("/case-tables?outcome=admitted&positive=yes", content=ward_csv())["id"]

    assert (ids(surgery), ids(medicine), ids(api)) == (["ward"], ["clinic"], ["clinic", "ward"])
    assert [ids(user, "/case-tables") for user in (surgery, medicine, api)] == [
        [table],
        [],
        [table],
    ]
    assert {event["study"] for event in medicine.get("/studies/clinic/events")["items"]} == {
        "clinic"
    }
    for page in ("/studies", "/new-study", "/studies/clinic/score", "/studies/clinic/design/new"):
        assert not re.search(r"\bward[/\"]", medicine.client.get(page).text)
    medicine.post("/studies/clinic/models", {"prior": {"study": "ward"}}, expect=403)
    borrowing = {"scenarios": 8, "start_from": {"study": "ward"}}
    medicine.post("/studies/clinic/designs", borrowing, expect=403)
    medicine.get("/studies/clinic/score?source=ward", expect=403)
    medicine.get(f"/studies/clinic/models/{model['id']}", expect=404)
    assert medicine.get(WARD, expect=403) == medicine.get("/studies/nowhere", expect=403)

    # A clinician of the installation still assesses everywhere, but borrows no model.
    clinician = signed_in("clinician")
    medicine.post("/studies/clinic/members", {"user": "clinician", "role": "analyst"})
    assert ids(clinician) == ["clinic", "ward"]
    clinician.post(f"{WARD}/assessments", {"case": CASE})
    assert "2 accounts have the role of clinician" in surgery.client.get(f"{WARD}/team").text
    assert "(ward)" not in clinician.client.get("/studies/clinic/score").text


def test_a_copy_and_an_archive_are_led_by_whoever_brings_them_in(api, signed_in):
    first, second = signed_in("researcher", "first"), signed_in("researcher", "second")
    first.post("/studies", SMALL)
    first.post(f"{WARD}/members", {"user": "second", "role": "analyst"})
    copy = second.post(f"{WARD}/copies", {})["id"]
    archive = first.send("GET", f"{WARD}/archive").content
    first.delete(WARD)
    assert second.post("/archives", content=archive)["id"] == "ward"

    for study in (copy, "ward"):
        team = second.get(f"/studies/{study}/members")["items"]
        assert [(m["username"], m["role"]) for m in team] == [("second", "lead")]
    assert ids(first) == []
    assert [event["actor"] for event in second.get(f"{WARD}/events")["items"]] == ["second"]


def test_a_role_is_given_changed_and_taken_away(api, member, signed_in):
    api.post("/studies", SMALL)
    lead, other = member("lead"), signed_in("member", "other")
    members = f"{WARD}/members"
    for body, status, field in [
        ({"user": "nobody", "role": "lead"}, 404, "user"),
        ({"user": "other", "role": "admin"}, 422, "role"),
        ({"user": "other", "role": "site_lead"}, 422, "group"),
        ({"user": "other", "role": "analyst", "group": "North"}, 422, "group"),
    ]:
        assert lead.post(members, body, expect=status)["errors"][0]["field"] == field
    lead.delete(f"{members}/other", expect=404)
    lead.delete(f"{members}/lead", expect=409)
    lead.post(members, {"user": "lead", "role": "analyst"}, expect=409)

    given = lead.post(members, {"user": "Other", "role": "site lead", "group": "North"})
    assert (given["role"], given["group"]) == ("site_lead", "North")
    assert other.client.get(WARD).headers["location"] == f"{WARD}/field"
    lead.post(members, {"user": given["user"], "role": "analyst"})
    assert [m["group"] for m in lead.get(members)["items"]] == [None, None]
    other.get(f"{WARD}/experts", expect=403)
    lead.delete(f"{members}/{given['user']}")
    other.get(WARD, expect=403)
    assert [event["action"] for event in lead.get(f"{WARD}/events")["items"]][:3] == [
        "took other off the team",
        "made other analyst",
        "made other site lead at North",
    ]
    api.delete(f"{members}/lead")


def test_the_command_line_gives_roles_and_a_running_server_heeds_them_at_once(
    api, signed_in, database_url, monkeypatch, capsys
):
    monkeypatch.setenv("PANELWISE_DATABASE_URL", database_url)
    api.post("/studies", SMALL)
    user = signed_in("member", "north")
    user.get(f"{WARD}/experts", expect=403)
    assert main(["member", "add", "ward", "north", "--role", "site_lead", "--group", "North"]) == 0
    user.get(f"{WARD}/experts")
    assert capsys.readouterr().out.split()[-3:] == ["north", "site_lead", "North"]
    assert main(["member", "remove", "ward", "north"]) == 0
    assert api.get(f"{WARD}/members")["total"] == 0
    assert main(["member", "list", "nowhere"]) == 2
    assert main(["user", "add", "south"]) == 0
    assert [user["role"] for user in api.get("/users")["items"]] == ["member", "member"]


def test_a_site_lead_reaches_only_the_experts_of_their_centre(api, member):
    api.open_study()
    own = api.invite(name="expert-a", attributes={"Site": "north "})
    far = api.invite(name="expert-far", attributes={"Site": "South", "email": "far@example.org"})
    api.invite(name="expert-nowhere")
    api.using(far["token"]).answer_all()
    north, experts = member("site_lead", group="North"), f"{WARD}/experts"

    assert north.invite(name="expert-b")["attributes"] == {"Site": "North"}
    north.post(experts, {"name": "expert-c", "attributes": {"site": "South"}}, expect=403)
    north.post(experts, {"name": "expert-c", "simulated": True}, expect=403)
    north.post(f"{experts}/import", content="name,site\nexpert-c,\nexpert-d,South\n", expect=403)
    # Neither an id nor an address tells of, or changes, someone elsewhere.
    table = f"id,name,email,answered\n{far['id']},expert-e,far@example.org,0\n"
    assert north.post(f"{experts}/import", content=table) == {"added": 1, "already_present": 0}
    names = [expert["name"] for expert in north.get(experts)["items"]]
    assert names == ["expert-a", "expert-b", "expert-e"]
    assert north.get(experts, params={"search": "South"})["total"] == 0
    assert far["token"] not in north.send("GET", f"{experts}?format=csv").text
    assert [north.get(f"{WARD}/progress")[key] for key in ("experts", "answers")] == [3, 0]

    for method, tail in [("PATCH", ""), ("POST", "/link"), ("DELETE", "/link")]:
        north.send(method, f"{experts}/{far['id']}{tail}", {}, expect=404)
        north.send(method, f"{experts}/{own['id']}{tail}", {})
    assert north.client.get(f"{WARD}/field/experts/{far['id']}").status_code == 404
    for change in ({"attributes": {"centre": "South"}}, {"excluded": True}, {"pilot": True}):
        north.patch(f"{experts}/{own['id']}", change, expect=403)
    kept = north.patch(f"{experts}/{own['id']}", {"attributes": {}, "pilot": False})
    assert kept["attributes"] == {"Site": "North"}
    assert api.get(experts, params={"search": "expert-far"})["items"][0]["token"] == far["token"]


def crawl(user):
    """Every page that links lead to, by its address. No link may lead to a refusal."""
    found, waiting = {}, ["/studies"]
    while waiting:
        if (address := waiting.pop()) in found:
            continue
        reply = found[address] = user.client.get(address, follow_redirects=True)
        assert reply.status_code not in (401, 403, 404, 500), address
        if reply.headers["content-type"].startswith("text/html"):
            links = tree(reply.content).xpath("//a/@href | //img/@src")
            waiting += [urlsplit(link).path for link in links if link.startswith("/")]
    return found


def calls_offered(pages, app):
    """The permission of each call that a form on these pages makes."""
    routes, known = list(iter_route_contexts(app.routes)), known_routes()
    for reply in pages.values():
        for method, path in re.findall(r'data-api="(\w+) ([^"?]+)', reply.text):
            matching = (r for r in routes if method in (r.methods or ()))
            route = next(r for r in matching if r.path_regex.match(f"/api/v1{path}"))
            yield f"{method} {path}", known[method, route.path]


def readable(reply):
    if not zipfile.is_zipfile(content := io.BytesIO(reply.content)):
        return reply.text
    with zipfile.ZipFile(content) as files:
        return " ".join(files.read(name).decode(errors="replace") for name in files.namelist())


def test_pages_offer_each_role_only_what_it_may_use_and_tell_an_analyst_no_names(
    api, member, shared_app, mail
):
    api.open_study()
    api.add_answers(experts=6)
    secrets = ["Zqname", "Zqfar", "zq-ward@example.org", "Zqnote", "Zqsigned", "pwe_", "pwj_"]
    for n, expert in enumerate(api.get(f"{WARD}/experts")["items"]):
        attributes = {
            "centre": "North",
            "contact": secrets[2],
            "note": f"Zqnote {n}",
            "unit name": "A",
        }
        api.patch(
            f"{WARD}/experts/{expert['id']}", {"name": f"Zqname{n}", "attributes": attributes}
        )
    far = api.invite(name="Zqfar", attributes={"centre": "South"})
    survey = api.using(far["token"])
    scenario = survey.get("/survey/next")["scenario"]["id"]
    survey.put(f"/survey/answers/{scenario}", {"answer": "yes", "comment": "Yours, Zqsigned"})
    pilot = api.using(api.invite(pilot=True)["token"])
    scenario = pilot.get("/survey/next")["scenario"]["id"]
    pilot.put(f"/survey/answers/{scenario}", {"cannot_judge": "other", "comment": "Zqsigned"})
    reason = {"excluded": True, "exclusion_reason": f"As Zqname0, {secrets[2]}"}
    api.patch(f"{WARD}/experts/{far['id']}", reason)
    api.patch(f"{WARD}/settings", {"enrolment": True})

    analyst = member("analyst")
    model = analyst.job(f"{WARD}/models", {"estimator": "ml"})["id"]
    api.post(f"{WARD}/publish", {"model": model})
    published = analyst.job(f"{WARD}/rules", {"method": "maxval"})["id"]
    draft = analyst.post(f"{WARD}/trees", {"title": "Nobody", "tree": None})["id"]
    api.post(f"{WARD}/rules/{published}/publish")
    analyst.delete(f"{WARD}/rules/{published}", expect=403)

    users = {"analyst": analyst, "lead": member("lead"), "clinician of it": member("clinician")}
    users["site_lead"] = member("site_lead", group="North")
    seen = {role: crawl(user) for role, user in users.items()}
    for role, pages in seen.items():
        refused = {
            call for call, who in calls_offered(pages, shared_app) if role not in LET_IN[who]
        }
        assert not refused, role

    calls = [
        "",
        "/unjudged",
        "/rounds",
        "/answers?everyone=true&format=csv",
        "/export",
        "/groups?group=contact",
    ]
    calls += ["/answers?attribute=contact", "/answers?attribute=Note", f"/models/{model}/panel"]
    for role in ("analyst", "lead"):
        seen[role] |= {call: users[role].client.get(f"/api/v1{WARD}{call}") for call in calls}
    told = {role: " ".join(map(readable, pages.values())) for role, pages in seen.items()}
    known = {role: [secret for secret in secrets if secret in told[role]] for role in told}
    assert known == {
        "lead": secrets,
        "analyst": [],
        "site_lead": ["Zqname", "zq-ward@example.org", "Zqnote"],
        "clinician of it": [],
    }
    assert "Expert 1" in page_text(seen["analyst"][f"{WARD}/results/panel"].text)
    assert "As [name], [address]" in told["analyst"]
    row = analyst.get(f"{WARD}/answers?attribute=centre&attribute=unit name")["items"][0]
    assert (row["centre"], row["unit name"]) == ("North", "A")
    analyst.delete(f"{WARD}/rules/{draft}")

"""Every route, with every kind of caller. A new route needs a line in routes.txt."""

import re
from pathlib import Path

from fastapi.routing import iter_route_contexts

from panelwise.web.access import COOKIE
from tests.installation import SMALL, bearer

TEAM = {"lead", "analyst", "site_lead", "clinician of it"}
RESEARCHERS = {"researcher", "researcher and analyst"}
USERS = TEAM | RESEARCHERS | {"admin", "clinician", "lead of another"}
ADMINS = {"admin", "admin key"}
LEADS = ADMINS | {"admin key for it", "lead"}
ANALYSTS = LEADS | {"analyst", "researcher and analyst"}
ASSESSORS = ANALYSTS | TEAM | {"clinician", "assess key", "assess key for it"}
ACCOUNTS = ASSESSORS | USERS | {"admin key for another", "assess key for another"}
LET_IN = {
    "anyone": ACCOUNTS | {"nobody", "wrong key", "expert", "open link"},
    "expert": {"expert"},
    "open link": {"open link"},
    # These also take a token signed by a configured issuer, which test_cds_hooks.py has.
    "any key": ACCOUNTS - USERS,
    "key for the study": ASSESSORS - USERS,
    "any account or key": ACCOUNTS,
    "assess": ASSESSORS,
    "follow": ANALYSTS | {"site_lead"},
    "analyse": ANALYSTS,
    "invite": LEADS | {"site_lead"},
    "manage": LEADS,
    "start": ADMINS | RESEARCHERS,
    "start or lead": LEADS | RESEARCHERS | {"admin key for another", "lead of another"},
    "start and analyse": ADMINS | {"researcher and analyst"},
    "owner of the table": ADMINS | {"researcher"},
    "administer": ADMINS,
    "signed in": USERS,
}
SEATS = {
    "lead": ("ward", {"role": "lead"}),
    "analyst": ("ward", {"role": "analyst"}),
    "site_lead": ("ward", {"role": "site_lead", "group": "North"}),
    "clinician of it": ("ward", {"role": "clinician"}),
    "researcher and analyst": ("ward", {"role": "analyst"}),
    "lead of another": ("other", {"role": "lead"}),
}
# A link's token is looked up once the body is known to be well formed.
BODIES = {
    "/api/v1/survey/answers/{id}": {"answer": "yes"},
    "/api/v1/survey/consent": {"version": "1"},
    "/api/v1/survey/about": {"attributes": {}},
    "/api/v1/enrolment": {"name": "expert-b"},
}


def known_routes():
    routes = {}
    for line in Path(__file__).with_name("routes.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            who = line.strip("[]")
        elif line and not line.startswith("#"):
            line = line.replace("/S", "/studies/{study}").replace("/T", "/case-tables/{table}")
            method, *paths = line.split()
            routes |= {(method, path): who for path in paths}
    return routes


def add_table(owner):
    cases = "age,admitted\n" + "".join(
        f"{40 + n % 7},{'yes' if n % 2 else 'no'}\n" for n in range(20)
    )
    return owner.post("/case-tables?outcome=admitted&positive=yes", content=cases)["id"]


def test_every_route_is_known(shared_app):
    served = {
        (method, route.path)
        for route in iter_route_contexts(shared_app.routes)
        for method in (route.methods or {"MOUNT"}) - {"HEAD"}
    }
    assert served == set(known_routes())


def test_each_route_lets_in_its_callers_and_no_others(api, client, signed_in):
    api.open_study()
    api.add_answers(experts=3)
    model = api.job("/studies/ward/models", {"estimator": "ml"})
    api.post("/studies/ward/publish", {"model": model["id"]})
    api.post("/studies", SMALL | {"id": "other"})
    api.post("/studies/ward/close")
    shared = api.patch("/studies/ward/settings", {"enrolment": True, "show_own_weights": True})
    callers = {
        "nobody": {},
        "wrong key": bearer("pwk_0123456789"),
        "expert": bearer(api.invite()["token"]),
        "open link": bearer(shared["enrolment_link"].partition("#")[2]),
    }
    for scope in ("admin", "assess"):
        for suffix, study in {"": None, " for it": "ward", " for another": "other"}.items():
            key = api.post("/keys", {"scope": scope, "study": study})["key"]
            callers[f"{scope} key{suffix}"] = bearer(key)
    users = {}
    for name in USERS:
        role = name if name in ("admin", "clinician") else "member"
        users[name] = signed_in("researcher" if name in RESEARCHERS else role, name)
        callers[name] = {"Cookie": f"panelwise_session={users[name].client.cookies[COOKIE]}"}
    for name, (study, seat) in SEATS.items():
        api.post(f"/studies/{study}/members", {"user": name} | seat)
    assert set(callers) == LET_IN["anyone"]

    table, wrong = add_table(users["researcher"]), []
    for (method, path), who in known_routes().items():
        for caller, headers in callers.items():
            address = path.replace("{study}", "ward")
            if (method, path) == ("DELETE", "/api/v1/case-tables/{table}"):
                address = address.replace("{table}", add_table(users["researcher"]))
            address = re.sub(r"\{\w+\}", "missing", address.replace("{table}", table))
            verb = method.replace("MOUNT", "GET")
            reply = client.request(verb, address, headers=headers, json=BODIES.get(path))
            to_sign_in = "/sign-in?" in reply.headers.get("location", "")
            let_in = not (reply.status_code in (401, 403) or to_sign_in)
            if let_in != (caller in LET_IN[who]):
                wrong.append(f"{caller}: {method} {path} gave {reply.status_code}")
            assert "default-src 'none'" in reply.headers["content-security-policy"]
            assert reply.headers["referrer-policy"] == "no-referrer"
    assert not wrong, "\n".join(wrong)

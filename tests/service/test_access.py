"""Every route, with every kind of caller. A new route needs a line in routes.txt."""

import re
from pathlib import Path

from fastapi.routing import iter_route_contexts

from tests.installation import SMALL, bearer

USERS = {"admin", "clinician"}
ADMINS = {"admin", "admin key"}
OF_THE_STUDY = ADMINS | {"admin key for it"}
ASSESSORS = OF_THE_STUDY | {"clinician", "assess key", "assess key for it"}
ACCOUNTS = ASSESSORS | {"admin key for another", "assess key for another"}
LET_IN = {
    "anyone": ACCOUNTS | {"nobody", "wrong key", "expert", "open link"},
    "expert": {"expert"},
    "open link": {"open link"},
    # These also take a token signed by a configured issuer, which test_cds_hooks.py has.
    "any key": ACCOUNTS - USERS,
    "key for the study": ASSESSORS - USERS,
    "any account or key": ACCOUNTS,
    "assess": ASSESSORS,
    "analyse": OF_THE_STUDY,
    "invite": OF_THE_STUDY,
    "manage": OF_THE_STUDY,
    "administer": ADMINS,
    "signed in": USERS,
}
# A link's token is looked up once the body is known to be well formed.
BODIES = {
    "/api/v1/survey/answers/{id}": {"answer": "yes"},
    "/api/v1/survey/consent": {"version": "1"},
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
    api.post("/studies/ward/publish", {"model": api.job("/studies/ward/models")["id"]})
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
    for role in ("admin", "clinician"):
        cookie = signed_in(role).client.cookies["panelwise_session"]
        callers[role] = {"Cookie": f"panelwise_session={cookie}"}
    assert set(callers) == LET_IN["anyone"]

    wrong = []
    for (method, path), who in known_routes().items():
        address = re.sub(r"\{\w+\}", "missing", path.replace("{study}", "ward"))
        for caller, headers in callers.items():
            verb = method.replace("MOUNT", "GET")
            reply = client.request(verb, address, headers=headers, json=BODIES.get(path))
            to_sign_in = "/sign-in?" in reply.headers.get("location", "")
            let_in = not (reply.status_code in (401, 403) or to_sign_in)
            if let_in != (caller in LET_IN[who]):
                wrong.append(f"{caller}: {method} {path} gave {reply.status_code}")
            assert "default-src 'none'" in reply.headers["content-security-policy"]
            assert reply.headers["referrer-policy"] == "no-referrer"
    assert not wrong, "\n".join(wrong)

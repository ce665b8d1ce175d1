"""The audit trail holds a line for whatever leaves the server about experts or patients."""

import re

from sqlalchemy import select

from panelwise.core.tables.accounts import Event
from tests.installation import CASE, bearer
from tests.service.test_access import known_routes

PRIVATE = ("private-name", "private-comment", "71.25")


def test_every_route_that_gives_out_private_data_or_a_file_leaves_one_line(api, database):
    design = api.open_study()
    expert = api.invite(name="private-name")
    own = api.using(expert["token"])
    first = own.get("/survey/next")["scenario"]["id"]
    own.put(f"/survey/answers/{first}", {"answer": "yes", "comment": "private-comment"})
    own.answer_all()
    api.add_answers(experts=4)
    model = api.job("/studies/ward/models", {"estimator": "ml"})
    api.post("/studies/ward/publish", {"model": model["id"]})
    api.patch("/studies/ward/decisions/settings", {"enabled": True})
    decision = {"case": CASE | {"age": 71.25}, "decision": "no", "saw_assessment": False}
    api.post("/studies/ward/decisions", decision)
    ids = {"study": "ward", "design": design["id"], "expert": expert["id"], "model": model["id"]}
    private = (*PRIVATE, expert["token"], expert["id"])

    def trail():
        with database.read() as session:
            return session.scalars(select(Event).order_by(Event.at)).all()

    noted = {}
    for method, path in known_routes():
        if method != "GET" or path.endswith(("/plan", "/precision", "/openapi.json")):
            continue
        address = re.sub(r"\{(\w+)\}", lambda part: ids.get(part[1], "missing"), path)
        for query in ("", "?format=csv&search=private") if "/api/" in path else ("",):
            before = len(trail())
            reply = api.client.get(address + query, headers=bearer(api.key))
            lines = trail()[before:]
            if not reply.is_success:
                assert not lines, path
            elif "content-disposition" in reply.headers or any(p in reply.text for p in private):
                assert [line.study_id for line in lines] == ["ward"], path
                assert lines[0].actor.startswith("key ")
            noted[address.partition("/ward")[2] + query] = [line.action for line in lines]

    assert noted["/answers"] == ["read the answers"]
    assert noted["/answers?format=csv&search=private"] == ["downloaded ward-answers.csv"]
    assert noted["/archive"] == ["downloaded ward-archive.zip"]
    assert noted["/export"] == ["downloaded ward-for-sharing.zip"]
    assert noted["/progress"] == noted["/assess"] == []
    assert not [line.action for line in trail() if "private" in line.action]

import csv
import io
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from panelwise.features.survey import enrolment
from panelwise.presentation.templating import STATIC
from tests.installation import SMALL
from tests.support import study_document


def table(api, study="ward", **params):
    reply = api.send(
        "GET", f"/studies/{study}/answers", headers={"Accept": "text/csv"}, params=params
    )
    return list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))


def expert(api, **fields):
    return api.using(api.invite(**fields)["token"])


def profiles(scenarios):
    return [tuple(scenario["factors"].values()) for scenario in scenarios]


def test_everyone_gets_the_designs_scenarios_in_an_order_of_their_own(api):
    design = api.open_study()
    first, second = (profiles(expert(api).answer_all()) for _ in range(2))
    designed = [(row["age"], row["fever"], row["support"]) for row in design["scenarios"]]
    assert sorted(first) == sorted(second) == sorted(designed)
    assert first != second


def test_the_link_carries_its_token_in_the_fragment_only(api):
    api.open_study()
    invited = api.invite()
    assert invited["link"] == f"http://testserver/survey#{invited['token']}"


def test_a_reload_shows_the_same_scenario(api):
    api.open_study()
    me = expert(api)
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(me.get, ["/survey/next"] * 4))
    assert all(reply == replies[0] for reply in replies)
    assert (replies[0]["answered"], replies[0]["total"]) == (0, 8)


def test_answering_again_changes_the_one_answer_and_keeps_its_time(api):
    api.open_study()
    me = expert(api)
    path = f"/survey/answers/{me.get('/survey/next')['scenario']['id']}"
    me.put(path, {"answer": "yes", "seconds": 12.5, "comment": "=hard"})
    assert me.put(path, {"answer": "no", "seconds": 1})["answered"] == 1
    [row] = table(api)
    assert (row["answer"], row["seconds"]) == ("no", "12.5")
    assert [(s["answer"], s["comment"]) for s in me.get("/survey/answers")] == [("no", "=hard")]
    assert api.get("/studies/ward/comments")["items"][0]["comment"] == "=hard"


def test_an_expert_cannot_answer_for_another(api):
    api.open_study()
    showing = expert(api).get("/survey/next")["scenario"]["id"]
    expert(api).put(f"/survey/answers/{showing}", {"answer": "yes"}, expect=404)


def test_an_unknown_answer_is_refused_by_name(api):
    api.open_study()
    me = expert(api)
    showing = me.get("/survey/next")["scenario"]["id"]
    problem = me.put(f"/survey/answers/{showing}", {"answer": "maybe"}, expect=422)
    assert problem["errors"][0]["field"] == "answer"


def test_blocks_are_dealt_evenly_among_those_who_start(api):
    api.open_study(scenarios=4, blocks=3)
    for _ in range(6):
        api.invite(name="never starts")
        expert(api).answer_all()
    assert set(Counter(row["scenario"] for row in table(api)).values()) == {2}


def test_repeats_come_last_as_showings_of_their_own(api):
    api.open_study(repeats=2)
    seen = profiles(expert(api).answer_all())
    assert len(set(seen[:8])) == 8
    assert seen[8:] == [seen[0], seen[2]]


def test_a_closed_survey_takes_no_answer_until_it_is_reopened(api):
    api.open_study()
    me = expert(api)
    path = f"/survey/answers/{me.get('/survey/next')['scenario']['id']}"
    api.post("/studies/ward/close")
    me.put(path, {"answer": "yes"}, expect=409)
    api.post("/studies/ward/open")
    assert me.put(path, {"answer": "yes"})["answered"] == 1


def test_consent_comes_first_and_a_changed_text_is_asked_again(api):
    api.open_study(SMALL | {"consent": "I agree."})
    me = expert(api)
    me.get("/survey/next", expect=409)
    version = me.get("/survey")["study"]["consent_version"]
    me.put("/survey/consent", {"version": version})
    assert me.get("/survey/next")["scenario"]
    [listed] = api.get("/studies/ward/experts")["items"]
    assert listed["consent_version"] == version
    assert listed["consented_at"]
    api.put("/studies/ward", SMALL | {"consent": "I agree to more."})
    assert me.get("/survey")["needs_consent"]
    me.put("/survey/consent", {"version": version}, expect=409)


def test_a_reissued_link_resumes_and_the_old_one_stops(api):
    api.open_study()
    invited = api.invite()
    old = api.using(invited["token"])
    old.put(f"/survey/answers/{old.get('/survey/next')['scenario']['id']}", {"answer": "yes"})
    new = api.using(api.post(f"/studies/ward/experts/{invited['id']}/link")["token"])
    old.get("/survey/next", expect=401)
    assert new.get("/survey/next")["answered"] == 1
    api.delete(f"/studies/ward/experts/{invited['id']}/link")
    new.get("/survey/next", expect=401)


def test_a_session_cookie_never_opens_a_survey(api, signed_in):
    api.open_study()
    signed_in("admin").get("/survey/next", expect=401)


def test_experts_are_not_told_directions_or_constraints(api):
    api.open_study(study_document("nec"), scenarios=24)
    text = api.using(api.invite("nec")["token"]).send("GET", "/survey").text
    assert "raises" not in text
    assert ">= 1500" not in text


def test_pilot_and_excluded_answers_are_kept_but_do_not_count(api):
    api.open_study()
    counted, excluded = api.invite(partner="expert-b"), api.invite()
    for invited in (counted, excluded, api.invite(pilot=True)):
        api.using(invited["token"]).answer_all()
    api.patch(f"/studies/ward/experts/{excluded['id']}", {"excluded": True})
    assert {row["expert"] for row in table(api)} == {counted["id"]}
    assert len(table(api, everyone=True)) == 24


def test_a_preview_stores_nothing(api):
    design = api.open_study()
    assert len(api.get(f"/studies/ward/designs/{design['id']}/preview")["scenarios"]) == 8
    assert api.get("/studies/ward/experts")["total"] == 0
    assert table(api, everyone=True) == []


@pytest.mark.parametrize("method", ["efficient", "adaptive"])
def test_a_pick_one_answer_is_an_option_or_the_opt_out(api, method):
    api.open_study(study_document("triage") | {"opt_out": "Nobody"}, scenarios=12, method=method)
    me = expert(api, study="triage")
    seen = me.answer_all(lambda scenario: "Nobody" if scenario["position"] == 1 else "2")
    assert [option["option"] for option in seen[0]["options"]] == ["1", "2", "3"]
    chosen = [row["option"] for row in table(api, "triage") if row["chosen"] == "1"]
    assert chosen == ["Nobody"] + ["2"] * 11


def test_an_adaptive_survey_shares_its_common_scenarios_and_varies_the_rest(api):
    api.open_study(study_document("nec"), scenarios=6, method="adaptive", common=2)
    seen = [profiles(expert(api, study="nec").answer_all()) for _ in range(3)]
    assert all(len(set(own)) == 6 for own in seen)
    assert len(set.intersection(*map(set, seen))) == 2
    assert len(table(api, "nec")) == 18


def test_a_pilots_answers_do_not_steer_an_adaptive_survey(api):
    def after_pilot(study, answer):
        api.open_study(study_document("nec") | {"id": study}, scenarios=5, method="adaptive")
        expert(api, study=study, pilot=True).answer_all(lambda scenario: answer)
        return profiles(expert(api, study=study).answer_all())

    assert after_pilot("one", "yes") == after_pilot("two", "no")


def test_the_open_link_enrols_until_it_is_switched_off(api):
    api.open_study()
    link = api.patch("/studies/ward/settings", {"enrolment": True})["enrolment_link"]
    visitor = api.using(link.partition("#")[2])
    assert visitor.get("/enrolment")["attributes"] == ["specialty", "centre"]
    enrolled = visitor.post("/enrolment", {"name": "expert-a", "attributes": {"centre": "North"}})
    assert api.using(enrolled["token"]).get("/survey/next")["total"] == 8
    visitor.get("/survey/next", expect=401)
    api.patch("/studies/ward/settings", {"enrolment": False})
    visitor.post("/enrolment", {"name": "expert-b"}, expect=401)


def test_a_hospital_can_enrol_from_one_address_and_a_flood_cannot(api, monkeypatch):
    assert enrolment.FROM_ONE_ADDRESS >= 500, "a congress room"
    monkeypatch.setattr(enrolment, "FROM_ONE_ADDRESS", 60)
    api.post("/studies", SMALL)
    link = api.patch("/studies/ward/settings", {"enrolment": True})["enrolment_link"]
    visitor = api.using(link.partition("#")[2])
    returning = {"name": "expert-a", "device": "a-secret-of-sixteen"}
    assert len({visitor.post("/enrolment", returning)["id"] for _ in range(3)}) == 1
    for number, status in enumerate([201] * 59 + [429]):
        claimed = {"X-Forwarded-For": f"192.0.2.{number}"}
        visitor.post("/enrolment", {"name": f"expert-{number}"}, headers=claimed, expect=status)


def test_a_phone_fetches_a_script_once_and_nothing_beside_the_static_files(client):
    script = client.get("/static/survey.js")
    assert script.content == (STATIC / "survey.js").read_bytes()
    assert "javascript" in script.headers["content-type"]
    assert script.headers["cache-control"] == "no-cache"
    known = {"If-None-Match": script.headers["etag"]}
    assert client.get("/static/survey.js", headers=known).status_code == 304
    assert client.get("/static/editor/response.js", headers=known).status_code == 200
    assert client.post("/static/survey.js").status_code == 405
    for missing in ("", "editor", "none.js", "%2e%2e/templating.py"):
        assert client.get(f"/static/{missing}").status_code == 404

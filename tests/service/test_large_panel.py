"""A large panel's survey learns now and then, not at every step, and leaves room for others."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from panelwise.features.survey import choosing, learning, service
from panelwise.features.survey.schemas import Next
from panelwise_analysis.adaptive import learn
from tests.analysis.nec_panels import nec_study
from tests.drills import until
from tests.installation import SMALL, SMALL_WEIGHTS, bearer, simulated_table


@pytest.fixture
def lessons(monkeypatch):
    """The length of each history that was learnt from and kept."""
    lengths = []

    def noted(study, design, history):
        lengths.append(len(history.choice))
        return learn(study, design, history)

    monkeypatch.setattr(choosing, "learn", noted)
    return lengths


def test_a_belief_lasts_until_it_lacks_a_fiftieth_or_someone_stops_counting(api, lessons):
    def steps(name, count):
        me = api.using(api.invite(name=name)["token"])
        for _ in range(count):
            showing = me.get("/survey/next")["scenario"]["id"]
            me.put(f"/survey/answers/{showing}", {"answer": "yes"})

    api.open_study(method="adaptive", scenarios=12, common=0)
    api.add_answers(experts=70, scenarios=15)
    first, second = api.get("/studies/ward/experts?limit=2")["items"]
    steps("a", 12)
    steps("b", 9)
    assert lessons == [1050]
    steps("c", 2)
    assert lessons == [1050, 1071]
    api.patch(f"/studies/ward/experts/{first['id']}", {"excluded": True})
    steps("d", 1)
    api.delete(f"/studies/ward/experts/{second['id']}")
    steps("e", 1)
    assert lessons[2:] == [1073 - 15, 1074 - 30]
    others = simulated_table(SMALL, SMALL_WEIGHTS, 25, 4, seed=1).replace(b" expert ", b" guest ")
    api.post("/studies/ward/answers", content=others)
    steps("f", 1)
    assert lessons[4:] == [1045 + 100]


def test_no_step_waits_for_another_to_learn_from_a_long_history(api, lessons, monkeypatch):
    def slowly(study, design, history):
        belief = noted(study, design, history)
        assert len(history.choice) < 1000 or go_on.wait(60)
        return belief

    noted, go_on = choosing.learn, threading.Event()
    monkeypatch.setattr(choosing, "learn", slowly)
    monkeypatch.setattr(learning, "_STAND_IN", 100)
    api.open_study(method="adaptive", scenarios=12, common=0)
    api.add_answers(experts=70, scenarios=15)
    first, second, third = (api.using(api.invite(name=name)["token"]) for name in "abc")
    assert first.get("/survey/next")["scenario"]
    with ThreadPoolExecutor(1) as beside:
        renewing = beside.submit(second.get, "/survey/next")
        try:
            until(lambda: len(lessons) == 2)
            assert third.get("/survey/next")["scenario"]
            assert not renewing.done()
        finally:
            go_on.set()
    assert renewing.result()["scenario"]
    assert lessons == [105, 1051]


@pytest.mark.parametrize("door", ["/api/v1/survey/next", "/survey/screen?position=1"])
def test_a_full_room_leaves_threads_for_an_assessment(api, monkeypatch, door):
    api.published_nec()
    api.open_study()
    me, go_on, inside = bearer(api.invite()["token"]), threading.Event(), []

    def held_up(*_):
        inside.append(go_on)
        go_on.wait(60)
        return Next(scenario=None, answered=0, total=8)

    monkeypatch.setattr(service, "stored", held_up)
    with ThreadPoolExecutor(45) as room:
        steps = [room.submit(api.client.get, door, headers=me) for _ in range(45)]
        try:
            until(lambda: len(inside) >= 3)
            api.post("/studies/nec/assessments", {"case": dict.fromkeys(nec_study().factor_ids)})
            assert len(inside) == 3
        finally:
            go_on.set()
    assert all(step.result().status_code == 200 for step in steps)

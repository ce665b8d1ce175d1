"""A large panel's survey learns now and then, not at every step, and leaves room for others."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from panelwise.features.survey import choosing, service
from panelwise.features.survey.schemas import Next
from panelwise_analysis.adaptive import learn
from tests.analysis.nec_panels import nec_study
from tests.drills import until
from tests.installation import SMALL, SMALL_WEIGHTS, simulated_table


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


def test_a_full_room_leaves_threads_for_an_assessment(api, monkeypatch):
    api.published_nec()
    api.open_study()
    me, go_on, inside = api.using(api.invite()["token"]), threading.Event(), []

    def held_up(*_):
        inside.append(go_on)
        go_on.wait(60)
        return Next(scenario=None, answered=0, total=8)

    monkeypatch.setattr(service, "next_scenario", held_up)
    with ThreadPoolExecutor(45) as room:
        steps = [room.submit(me.get, "/survey/next") for _ in range(45)]
        try:
            until(lambda: len(inside) >= 3)
            api.post("/studies/nec/assessments", {"case": dict.fromkeys(nec_study().factor_ids)})
            assert len(inside) == 3
        finally:
            go_on.set()
    assert all(step.result()["total"] == 8 for step in steps)

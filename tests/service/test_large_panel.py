"""An adaptive survey of a large panel learns now and then, and not at every step."""

import pytest

from panelwise.features.survey import choosing
from panelwise_analysis.adaptive import learn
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

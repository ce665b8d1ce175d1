from tests.installation import SMALL


def test_the_plan_says_how_many_experts_reach_a_target(api):
    api.post("/studies", SMALL)

    def plan(**asked):
        return api.get("/studies/ward/plan", params={"scenarios": 10} | asked)

    enough = plan(target=0.04)["needed"]["experts"]
    assert plan(experts=enough)["error"] <= 0.04 < plan(experts=enough - 1)["error"]
    assert api.get("/studies/ward/plan")["scenarios"] == 3 * 2 * 3
    api.get("/studies/ward/plan", params={"target": 5}, expect=422)


def test_precision_grows_with_the_answers(api):
    api.post("/studies", SMALL)
    api.get("/studies/ward/precision", expect=422)
    api.add_answers(experts=4)
    few = api.get("/studies/ward/precision")
    api.add_answers(experts=16)
    assert api.get("/studies/ward/precision")["error"] < few["error"]
    assert all(more["error"] < few["error"] for more in few["more_experts"])

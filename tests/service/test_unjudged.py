"""An expert who cannot judge a scenario."""

import pytest

from panelwise.files.answers import read_answers
from panelwise.files.tables import read_table
from panelwise_design import parse_study
from tests.installation import SMALL

PAGE = "/studies/ward/field/unjudged"
WIDE = SMALL | {"factors": [*SMALL["factors"], {"id": "sex", "levels": ["Man", "Woman"]}]}


def through(expert, reason_for):
    """Go through the survey. Gives each scenario with the reason, if any, that was given."""
    seen = []
    while scenario := expert.get("/survey/next")["scenario"]:
        reason = reason_for(scenario)
        said = {"cannot_judge": reason} if reason else {"answer": scenario["factors"]["fever"]}
        for _ in range(2 if reason else 1):
            expert.put(f"/survey/answers/{scenario['id']}", said)
        seen.append((tuple(scenario["factors"].values()), scenario["position"], reason))
    return seen


@pytest.mark.parametrize("design", [{}, {"blocks": 3}, {"method": "adaptive"}])
def test_another_scenario_takes_its_place_until_a_limit(api, design):
    api.open_study(WIDE, scenarios=6, repeats=1, **design)
    invited = api.invite()
    seen = through(api.using(invited["token"]), lambda own: own["position"] == 1 and "expertise")
    assert [position for _, position, _ in seen] == [1, 1, 1, 1, 2, 3, 4, 5, 6, 7]
    # The repeat would have been of the first, which is not offered again.
    assert len({levels for levels, *_ in seen}) == 9
    assert seen[-1][0] == seen[4][0]
    (expert,) = api.get("/studies/ward/experts")["items"]
    assert (expert["answered"], expert["finished"]) == (6, True)


@pytest.mark.parametrize("method", ["efficient", "adaptive"])
def test_a_survey_ends_when_no_scenario_is_left(api, method):
    two = SMALL | {"factors": SMALL["factors"][1:]}
    api.open_study(two, scenarios=5, method=method)
    seen = through(api.using(api.invite()["token"]), lambda own: "other")
    assert len(seen) == len({levels for levels, *_ in seen}) == 6


def test_an_earlier_answer_can_be_taken_back_but_not_unseen(api):
    api.open_study(WIDE, scenarios=6)
    expert = api.using(api.invite()["token"])
    first = f"/survey/answers/{expert.answer_all()[0]['id']}"
    expert.put(first, {"cannot_judge": "other", "answer": "no"}, expect=422)
    expert.put(first, {"cannot_judge": "other", "seen": {}}, expect=409)
    tally = expert.put(first, {"cannot_judge": "other", "seen": {"answer": "yes"}})
    assert tally == {"answered": 5, "total": 6}
    expert.put(first, {"answer": "no"}, expect=409)
    assert [own["position"] for own in expert.answer_all()] == [1]


def impossible(scenario):
    levels = scenario["factors"]
    return (levels["fever"], levels["support"]) == ("Yes", "Full") and "impossible"


def test_it_is_kept_out_of_fits_travels_and_points_at_what_to_forbid(api, signed_in):
    api.open_study(WIDE, scenarios=12, blocks=3)
    tokens = [api.invite(name=name)["token"] for name in "abc"]
    seen = [step for token in tokens for step in through(api.using(token), impossible)]
    count = sum(bool(reason) for *_, reason in seen)
    table = api.send("GET", "/studies/ward/answers?format=csv").content
    rows = api.get("/studies/ward/answers?limit=100")["items"]
    assert [row["answer"] for row in rows if row["cannot_judge"]] == [None] * count
    assert len(read_answers(parse_study(WIDE), read_table(table))) == len(seen) - count

    api.post("/studies", WIDE | {"id": "copy"})
    assert api.post("/studies/copy/answers", content=table)["added"] == len(seen)
    assert api.post("/studies/copy/answers", content=table)["added"] == 0
    found = api.get("/studies/ward/unjudged")
    assert api.get("/studies/copy/unjudged") == found
    model = api.job("/studies/copy/models", {"estimator": "firth"})
    assert model["fit"]["n"] == len(seen) - count
    report = api.send("GET", f"/studies/copy/models/{model['id']}/report").text
    assert f"could not judge a scenario {count} times" in report

    ((first, *_),) = (finding["combinations"] for finding in found["findings"])
    assert (first["when"], first["unjudged"]) == ("fever == 'Yes' and support == 'Full'", count)
    assert "Fever is Yes and Support at home is Full" in signed_in().client.get(PAGE).text
    api.post("/studies/ward/forbidden", {"when": "fever == 'Yes'"}, expect=422)
    for _ in range(2):
        study = api.post("/studies/ward/forbidden", {"when": first["when"]})
    assert (study["study"]["forbid"], study["state"]) == ([first["when"]], "draft")
    assert api.get("/studies/ward/unjudged")["findings"] == []

    archive = api.send("GET", "/studies/copy/archive").content
    api.delete("/studies/copy?confirm=copy")
    api.post("/archives", content=archive)
    assert api.get("/studies/copy/unjudged") == found


def test_a_set_of_options_that_was_not_judged_is_replaced_and_reads_back(api):
    picks = SMALL | {"options": 2, "opt_out": "Neither"}
    api.open_study(picks, scenarios=6)
    expert = api.using(api.invite()["token"])
    first = expert.get("/survey/next")["scenario"]
    expert.put(f"/survey/answers/{first['id']}", {"cannot_judge": "information"})
    assert first["options"] not in [own["options"] for own in expert.answer_all(lambda _: "1")]
    table = api.send("GET", "/studies/ward/answers?format=csv").content
    assert read_answers(parse_study(picks), read_table(table)).choice.tolist() == [0] * 6
    api.post("/studies", picks | {"id": "copy"})
    api.post("/studies/copy/answers", content=table)
    assert api.get("/studies/copy/unjudged")["reasons"] == {"information": 1}

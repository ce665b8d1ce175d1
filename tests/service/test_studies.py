import copy

import pytest

from panelwise.features.studies.service import create_study
from panelwise.files.studies import read_study
from panelwise_analysis.models.model import parse_model
from panelwise_design import parse_study
from tests.installation import SMALL
from tests.support import study_path


def with_factor(index, **changes):
    document = copy.deepcopy(SMALL)
    document["factors"][index] |= changes
    return document


def test_a_study_comes_in_as_yaml_and_goes_out_the_same(api):
    original = study_path("nec.yaml").read_bytes()
    api.post("/studies", files={"file": ("nec.yaml", original)}, expect=201)
    assert read_study(api.send("GET", "/studies/nec/file").content) == read_study(original)


def test_a_fault_is_a_problem_that_names_its_field(api):
    reply = api.send("POST", "/studies", with_factor(1, coding="linear"), expect=422)
    assert reply.headers["content-type"] == "application/problem+json"
    assert reply.json()["errors"][0]["field"] == "factors[1].coding"


def test_an_id_is_not_taken_twice(api):
    api.post("/studies", SMALL)
    api.post("/studies", SMALL | {"title": "Other"}, expect=409)
    assert api.get("/studies/ward")["title"] == SMALL["title"]


@pytest.mark.parametrize(
    ("changed", "field"),
    [
        (with_factor(0, levels=[40, 60, 90]), "factors[0].levels"),
        (with_factor(0, unit="months"), "factors[0].unit"),
        (SMALL | {"positive": "Send home", "negative": "Admit"}, "positive"),
        (SMALL | {"factors": SMALL["factors"][:2]}, "factors"),
    ],
)
def test_a_study_with_answers_keeps_their_meaning(api, changed, field):
    api.post("/studies", SMALL)
    api.add_answers()
    assert api.put("/studies/ward", changed, expect=409)["errors"][0]["field"] == field


def test_wording_can_change_and_reaches_the_published_model(api):
    api.fitted_study()
    api.put("/studies/ward", SMALL | {"positive": "Keep in"})
    case = {"age": 60, "fever": "Yes", "support": "None"}
    assert "Keep in" in api.post("/studies/ward/assessments", {"case": case})["statement"]


def test_a_design_of_an_earlier_version_cannot_be_opened(api):
    api.post("/studies", SMALL)
    design = api.job("/studies/ward/designs", {"scenarios": 8})
    api.put("/studies/ward", with_factor(0, levels=[30, 60, 90]))
    api.post("/studies/ward/open", {"design": design["id"]}, expect=409)


def test_an_open_survey_keeps_its_design(api):
    api.open_study()
    other = api.job("/studies/ward/designs", {"scenarios": 9})
    api.post("/studies/ward/open", {"design": other["id"]}, expect=409)


def test_a_copy_is_a_draft_without_answers(api):
    api.fitted_study()
    made = api.post("/studies/ward/copies", {"id": "ward-2"})
    assert (made["state"], made["frozen"], made["model"]) == ("draft", False, None)
    assert parse_study(made["study"]).factors == parse_study(SMALL).factors


def test_deleting_a_study_with_answers_needs_its_id(api):
    api.fitted_study()
    api.delete("/studies/ward", expect=409)
    api.delete("/studies/ward", params={"confirm": "ward"})
    api.post("/studies", SMALL)
    assert (
        api.get("/studies/ward/experts")["total"] == api.get("/studies/ward/models")["total"] == 0
    )


def test_lists_are_paged(api):
    for n in range(3):
        api.post("/studies", SMALL | {"id": f"s{n}"})
    page = api.get("/studies", params={"limit": 2, "offset": 1})
    assert ([item["id"] for item in page["items"]], page["total"]) == (["s1", "s0"], 3)


def test_the_editors_fewest_scenarios_can_show_every_level(api):
    document = with_factor(0, levels=list(range(20, 40)))
    assert api.post("/studies/check", document)["fewest_scenarios"] == 20


def test_a_rule_that_forbids_nothing_is_not_saved(api):
    idle = SMALL | {"forbid": ["age == 40 and fever == Yes", "age == 40 and age == 80"]}
    assert api.post("/studies", idle, expect=422)["errors"][0]["field"] == "forbid[1]"
    assert "forbids nothing" in api.post("/studies/check", idle)["problems"][0]["message"]
    api.post("/studies", SMALL)
    api.put("/studies/ward", idle, expect=422)


def test_a_study_that_was_stored_with_such_a_rule_goes_on_working(api, database):
    idle = SMALL | {"forbid": ["age == 40 and age == 80"]}
    with database.write() as session:
        create_study(session, parse_study(idle))
    api.put("/studies/ward", idle | {"title": "Reworded"})
    api.post("/studies/ward/copies", {})
    weights = "term,estimate\nconstant,0\nage,0\nfever=Yes,1\nsupport=Some,1\nsupport=Full,1\n"
    model = api.post("/studies/ward/models/import", content=weights)["id"]
    assert parse_model(api.get(f"/studies/ward/models/{model}/file")).study.forbid
    archive = api.send("GET", "/studies/ward/archive").content
    api.delete("/studies/ward")
    api.post("/archives", content=archive)

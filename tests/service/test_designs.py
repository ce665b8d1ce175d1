import re

import pytest

from tests.installation import SMALL, bearer
from tests.support import study_document

PATH = "/studies/ward/designs"


def levels(design):
    return [(row["age"], row["fever"], row["support"]) for row in design["scenarios"]]


def test_a_seed_repeats_a_design(api):
    api.post("/studies", SMALL)
    one, two = (api.job(PATH, {"scenarios": 8, "seed": 3}) for _ in range(2))
    assert one["scenarios"] == two["scenarios"]
    assert one["report"]["d_error"] == one["summary"]["d_error"] > 0


@pytest.mark.parametrize(
    ("asked", "told"),
    [
        ({"scenarios": 3, "blocks": 1}, "the minimum is 5"),
        ({"scenarios": 14, "blocks": 200}, "the maximum is 2000"),
        ({"scenarios": 50}, "the maximum for this study is 18"),
        ({"scenarios": 19, "method": "adaptive"}, "the maximum for this study is 18"),
        ({"scenarios": 10, "blocks": 2}, "is 18, which is 9 in each block"),
    ],
)
def test_a_size_that_cannot_work_is_refused_at_once_and_leaves_no_design(api, asked, told):
    api.post("/studies", SMALL)
    problem = api.post(PATH, asked, expect=422)
    assert problem["errors"][0]["field"] == "scenarios"
    assert told in problem["detail"]
    assert api.get(PATH)["total"] == 0


def test_a_design_that_fails_says_why_and_opens_no_survey(api):
    failed = api.failed_design()
    assert "foregone conclusions" in failed["error"]
    api.post("/studies/ward/open", {"design": failed["id"]}, expect=409)


def test_a_prior_must_name_the_studys_terms(api):
    api.post("/studies", SMALL)
    terms = ["constant", "age", "fever=Yes", "support=Some", "support=Full"]
    prior = [{"term": term, "estimate": 0.001} for term in terms]
    zero = api.job(PATH, {"scenarios": 8, "prior": prior})
    prior[2]["estimate"] = 1.656
    strong = api.job(PATH, {"scenarios": 8, "prior": prior})
    assert zero["report"]["d_error"] < strong["report"]["d_error"]
    assert (
        "support=Full" in api.post(PATH, {"scenarios": 8, "prior": prior[:4]}, expect=422)["detail"]
    )


def test_struck_out_scenarios_stay_out_and_the_old_design_is_unchanged(api):
    api.post("/studies", SMALL)
    first = api.job(PATH, {"scenarios": 8, "blocks": 1})
    second = api.job(f"{PATH}/{first['id']}/replacements", {"scenario": 2})
    third = api.job(f"{PATH}/{second['id']}/replacements", {"scenario": 2})
    assert not {levels(first)[1], levels(second)[1]} & set(levels(third))
    assert levels(third)[2:] == levels(first)[2:]
    assert api.get(f"{PATH}/{first['id']}") == first


def test_a_design_downloads_as_its_table(api):
    design = api.open_study()
    text = api.send("GET", f"{PATH}/{design['id']}", params={"format": "csv"}).text
    assert len(text.splitlines()) == 9
    assert "scenario,age,fever,support" in text


def test_a_misspelt_setting_is_refused(api):
    api.post("/studies", SMALL)
    assert api.post(PATH, {"scenarios": 8, "block": 2}, expect=422)["errors"][0]["field"] == "block"


def test_a_second_replacement_must_start_from_the_first(api):
    api.post("/studies", SMALL)
    first = api.job(PATH, {"scenarios": 8})
    address = f"{PATH}/{first['id']}/replacements"
    second = api.post(address, {"scenario": 2})
    assert second["id"] in api.post(address, {"scenario": 5}, expect=409)["detail"]
    page = api.client.get(f"/studies/ward/design?design={first['id']}", headers=bearer(api.key))
    assert "Go to the newest" in page.text
    assert "Strike out" not in page.text


@pytest.mark.parametrize(
    ("scenarios", "label"), [(18, "Orthogonal"), (7, "Balanced, not orthogonal")]
)
def test_a_design_is_called_orthogonal_only_if_it_is(api, scenarios, label):
    api.post("/studies", SMALL)
    made = api.job(PATH, {"scenarios": scenarios, "method": "orthogonal"})
    assert (made["report"]["largest_correlation"] == 0) == (label == "Orthogonal")
    page = api.client.get("/studies/ward/design", headers=bearer(api.key)).text
    assert re.search(r"Method</dt>\s*<dd[^>]*>([^<]*)", page)[1] == label


def test_by_default_experts_are_dealt_different_scenarios_around_a_core(api):
    design = api.open_study(study_document("nec") | {"id": "ward"}, blocks=None, repeats=1)
    assert (design["settings"]["blocks"], design["settings"]["common"]) == (20, 3)
    seen = []
    for name in "ab":
        answered = api.using(api.invite(name=name)["token"]).answer_all()
        seen.append({str(scenario["factors"]) for scenario in answered})
        assert (len(answered), len(seen[-1])) == (9, 8)
    assert len(seen[0] & seen[1]) == 3
    page = api.client.get("/studies/ward/design", headers=bearer(api.key)).text
    assert (page.count("Every block"), "103 scenarios in all" in page) == (3, True)
    api.client.get(f"{PATH}/{design['id']}/preview", headers=bearer(api.key)).raise_for_status()

    table = api.send("GET", f"{PATH}/{design['id']}", params={"format": "csv"}).content
    again = api.post(f"{PATH}/import", files={"file": ("design.csv", table)})
    assert api.get(f"{PATH}/{again['id']}")["scenarios"] == design["scenarios"]


@pytest.mark.parametrize(
    ("asked", "blocks", "common"),
    [
        ({"blocks": 1}, 1, None),
        ({"blocks": 2}, 2, None),
        ({"blocks": 2, "common": 4}, 2, 4),
        ({"common": 2}, 3, 2),
        ({"common": 8}, 1, None),
        ({"scenarios": 18}, 1, None),
        ({"method": "orthogonal"}, 1, None),
    ],
)
def test_what_was_asked_for_stands_and_the_rest_suits_the_study(api, asked, blocks, common):
    api.post("/studies", SMALL)
    made = api.job(PATH, {"scenarios": 8} | asked)
    assert (made["settings"]["blocks"], made["settings"]["common"]) == (blocks, common)
    assert len(made["scenarios"]) == blocks * made["settings"]["scenarios"]


def test_a_report_on_varied_scenarios_prints_one_block_and_says_so(api):
    api.open_study(study_document("nec") | {"id": "ward"}, blocks=None)
    for name in "ab":
        api.using(api.invite(name=name)["token"]).answer_all()
    model = api.job("/studies/ward/models", {})
    report = api.send("GET", f"/studies/ward/models/{model['id']}/report").text
    assert "had 3 scenarios in common, and held 103 different ones" in report
    assert (report.count("(block "), "the first of 20 blocks" in report) == (8, True)

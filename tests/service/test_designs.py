import re

import pytest

from tests.installation import SMALL, bearer

PATH = "/studies/ward/designs"


def levels(design):
    return [(row["age"], row["fever"], row["support"]) for row in design["scenarios"]]


def test_a_seed_repeats_a_design(api):
    api.post("/studies", SMALL)
    one, two = (api.job(PATH, {"scenarios": 8, "seed": 3}) for _ in range(2))
    assert one["scenarios"] == two["scenarios"]
    assert one["report"]["d_error"] == one["summary"]["d_error"] > 0


def test_a_design_that_cannot_estimate_the_model_fails_and_says_why(api):
    api.post("/studies", SMALL)
    failed = api.job(PATH, {"scenarios": 3}, status="failed")
    assert "5" in failed["error"]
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
    first = api.job(PATH, {"scenarios": 8})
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

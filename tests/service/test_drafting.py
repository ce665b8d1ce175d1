import pytest

from tests.installation import SMALL


def test_a_check_lists_faults_by_field_and_stores_nothing(api):
    checked = api.post("/studies/check", SMALL | {"forbid": ["age == 41"]})
    assert [problem["field"] for problem in checked["problems"]] == ["forbid[0]"]
    assert api.post("/studies/check", SMALL)["weights"] == 5
    assert api.get("/studies")["total"] == 0


def test_the_previewed_scenario_is_one_that_the_rules_allow(api):
    study = SMALL | {"forbid": ["(age < 80 or fever == Yes) and support != 'Some'"]}
    drawn = [api.post(f"/studies/check?seed={n}", study)["scenario"][0] for n in range(12)]
    assert len({tuple(levels) for levels in drawn}) > 1
    assert all(support == 1 or (age, fever) == (2, 0) for age, fever, support in drawn)


def test_rules_are_put_in_words_and_as_far_as_possible_in_menus(api):
    expected = {
        "50 < age <= 60 and support in [None, 'Full']": (
            "50\xa0years is below Age and Age is at most 60\xa0years and "
            "Support at home is one of None, Full",
            [("age", ">", ["50"]), ("age", "<=", ["60"]), ("support", "in", ["None", "Full"])],
        ),
        "age == 40 and (fever == Yes or not support == Some)": (
            "Age is 40\xa0years and (Fever is Yes or not (Support at home is Some))",
            None,
        ),
    }
    for rule in api.post("/studies/check", SMALL | {"forbid": list(expected)})["constraints"]:
        conditions = rule["conditions"] and [tuple(c.values()) for c in rule["conditions"]]
        assert (rule["words"], conditions) == expected.pop(rule["text"])
    assert not expected


def test_an_id_is_made_free_only_when_asked(api):
    api.post("/studies", SMALL)
    api.post("/studies", SMALL, expect=409)
    assert api.post("/studies?rename=true", SMALL)["study"]["id"] == "ward-2"
    assert api.post("/studies/ward/copies", {})["id"] == "ward-3"
    api.post("/studies/ward/copies", {"id": "ward-2"}, expect=409)


@pytest.mark.parametrize("stale", [True, False])
def test_a_save_does_not_overwrite_what_was_saved_since_it_was_read(api, stale):
    first = api.post("/studies", SMALL)["revision"]
    second = api.put("/studies/ward", SMALL | {"title": "Theirs"})["revision"]
    path = f"/studies/ward?revision={first if stale else second}"
    api.put(path, SMALL | {"title": "Mine"}, expect=409 if stale else 200)
    assert api.get("/studies/ward")["title"] == ("Theirs" if stale else "Mine")

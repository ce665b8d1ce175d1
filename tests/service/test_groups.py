import pytest

from tests.installation import SMALL, SMALL_WEIGHTS, new_key


@pytest.fixture
def grouped(api):
    """Six experts in the north, six in the south, two in a small centre and one in none."""
    api.post("/studies", SMALL)
    api.add_answers(experts=15, scenarios=30)
    centres = ["North <b>"] * 5 + ["north <B>"] + ["South"] * 6 + ["Tiny"] * 2
    for expert, centre in zip(api.get("/studies/ward/experts")["items"], centres, strict=False):
        api.patch(
            f"/studies/ward/experts/{expert['id']}",
            {"attributes": {"centre": centre, "age": expert["id"]}},
        )


def test_groups_are_compared_and_none_under_five_is_named(api, grouped, signed_in):
    found = api.get("/studies/ward/groups", params={"group": "centre"})
    assert [(g["name"], g["experts"]) for g in found["groups"]] == [("North <b>", 6), ("South", 6)]
    assert (found["left_out"], found["simulated"]) == (3, True)
    page = signed_in().client.get("/studies/ward/groups").text
    assert "North &lt;b&gt;" in page
    assert "North <b>" not in page
    assert "Tiny" not in page + str(found)
    problem = api.get("/studies/ward/groups", params={"group": "center"}, expect=422)
    assert "Did you mean 'centre'" in problem["detail"]


def test_the_page_says_what_a_comparison_needs(api, signed_in):
    api.post("/studies", SMALL)
    admin = signed_in().client
    assert "The experts have no groups" in admin.get("/studies/ward/groups").text
    api.post("/studies/ward/experts", {"name": "expert-a", "attributes": {"centre": "North"}})
    assert "two groups of at least 5" in admin.get("/studies/ward/groups").text


def test_another_studys_model_is_scored_on_these_answers(api, signed_in, database_url):
    own = api.fitted_study(scenarios=30)
    stricter = SMALL_WEIGHTS - [2.5, 0, 0, 0, 0]
    other = api.fitted_study(SMALL | {"id": "other"}, weights=stricter, scenarios=30, seed=1)
    theirs, ours = (api.get(f"/studies/ward/score?source={name}") for name in ("other", "ward"))
    assert (theirs["model"], theirs["in_sample"]) == (other["id"], False)
    assert (ours["model"], ours["in_sample"]) == (own["id"], True)
    assert theirs["scores"]["predicted_share"] < theirs["scores"]["observed_share"]["low"]
    assert theirs["scores"]["units"] == 8
    page = signed_in().client.get(f"/studies/ward/score?model=other/{other['id']}").text
    assert f"{theirs['scores']['brier']['value']:.3f}" in page
    limited = api.using(new_key(database_url, study="ward"))
    limited.get("/studies/ward/score?source=other", expect=403)

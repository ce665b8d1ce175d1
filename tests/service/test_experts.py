import pytest

from panelwise.core.jobs.answers import kept_answers
from panelwise_design import parse_study
from tests.installation import SMALL

HEADER = "expert,age,fever,support,answer\n"


@pytest.fixture
def study(api):
    api.post("/studies", SMALL)


def stored(api):
    return api.get("/studies/ward/answers")["total"]


def test_a_table_of_experts_is_added_once_and_comes_back_with_links(api, study):
    table = b"Name;Centre\nexpert-a;North\n=expert-b;South\n"
    assert api.post("/studies/ward/experts/import", content=table)["added"] == 2
    assert api.post("/studies/ward/experts/import", content=table)["added"] == 0
    links = api.send("GET", "/studies/ward/experts", params={"format": "csv"})
    assert links.text.count("/survey#pwe_") == 2
    assert ",=expert-b" not in links.text


def test_an_overlapping_import_adds_only_what_is_new(api, study):
    rows = HEADER + "a,40,No,None,yes\na,40,No,None,no\nb,55,Yes,Full,no\n"
    assert api.post("/studies/ward/answers", content=rows)["added"] == 3
    again = api.post("/studies/ward/answers", content=rows + "A,80,No,Some,yes\n")
    assert again == {"added": 1, "already_present": 3}
    assert api.get("/studies/ward/experts")["total"] == 2


def test_an_import_with_a_bad_row_adds_nothing(api, study):
    rows = HEADER + "a,40,No,None,yes\na,40,Perhaps,None,no\n"
    assert "row 3" in api.post("/studies/ward/answers", content=rows, expect=422)["detail"]
    assert stored(api) == api.get("/studies/ward/experts")["total"] == 0


def test_an_import_that_contradicts_a_stored_answer_is_refused(api, study):
    api.post("/studies/ward/answers", content=HEADER + "a,40,No,None,yes\n")
    rows = HEADER + "b,60,No,None,yes\na,40,No,None,no\n"
    assert "row 3" in api.post("/studies/ward/answers", content=rows, expect=422)["detail"]
    assert stored(api) == 1


def test_a_studys_own_export_adds_nothing(api):
    api.open_study(repeats=1)
    api.using(api.invite()["token"]).answer_all()
    api.add_answers()
    exported = api.send("GET", "/studies/ward/answers", params={"format": "xlsx"}).content
    assert api.post("/studies/ward/answers", content=exported)["added"] == 0


def test_erasing_an_expert_removes_them_from_models_inputs_and_marks_those(api, database):
    model = api.fitted_study()
    erased = api.get("/studies/ward/experts")["items"][0]
    api.patch(f"/studies/ward/experts/{erased['id']}", {"name": "name-to-forget"})
    api.delete(f"/studies/ward/experts/{erased['id']}")
    after = api.get(f"/studies/ward/models/{model['id']}")
    assert (after["erased_experts"], after["weights"]) == (1, model["weights"])
    with database.read() as session:
        inputs = kept_answers(session, model["id"], parse_study(SMALL))
    assert (inputs.experts, len(inputs), stored(api)) == (7, 7 * 16, 7 * 16)
    assert erased["id"] not in inputs.expert_ids
    assert "name-to-forget" not in api.send("GET", "/events").text
    if database.file:
        for file in database.file.parent.glob("panelwise.sqlite3*"):
            assert b"name-to-forget" not in file.read_bytes()


def test_an_import_reads_every_form_of_a_mark_and_refuses_half_an_expert(api, study):
    rows = f"pilot,excluded,{HEADER}1,,a,40,No,None,yes\n0,ja,b,40,No,None,no\n"
    half = api.post("/studies/ward/answers", content=f"{rows}0,0,b,80,No,None,no", expect=422)
    assert "row 4, excluded" in str(half)
    api.post("/studies/ward/answers", content=rows)
    experts = api.get("/studies/ward/experts")["items"]
    assert [(e["pilot"], e["excluded"]) for e in experts] == [(True, False), (False, True)]


def test_an_import_keeps_centres_and_exclusions_and_no_other_column(api, study):
    header = "Centre,excluded,email," + HEADER
    rows = "North,no,a@example.org,a,40,No,None,yes\nSouth,yes,b@example.org,b,40,No,None,no\n"
    api.post("/studies/ward/answers", content=header + rows)
    experts = api.get("/studies/ward/experts")["items"]
    assert [(e["attributes"], e["excluded"]) for e in experts] == [
        ({"centre": "North"}, False),
        ({"centre": "South"}, True),
    ]

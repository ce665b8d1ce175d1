import pytest

from panelwise.files.tables import read_table
from tests.installation import SMALL, bearer

NGENE = "Design\tChoice situation\tyes.age\tyes.fever\tyes.support\t\n" + "".join(
    f"1\t{n}\t{cells}\t\n"
    for n, cells in enumerate(["40\t0\t0", "80\t0\t0", "40\t1\t0", "40\t0\t1", "60\t0\t2"], 1)
)
EXPORT = (
    "ResponseId,Status,IPAddress,comment,S1,S2,S3,S4,S5\nResponse ID,Type,IP,Any?,a,b,c,d,e\n"
    "R_a,0,192.0.2.1,private,1,2,1,2,2\nR_t,1,,,1,1,1,1,1\n"
)
CODES = {"yes": "1", "no": "2"}


@pytest.fixture
def design(api):
    api.post("/studies", SMALL)
    return api.post("/studies/ward/designs/import", content=NGENE, expect=201)


def test_an_imported_design_is_set_beside_ours_and_can_be_fielded(api, design):
    api.run_jobs()
    address = f"/studies/ward/designs/{design['id']}"
    result = api.get(f"{address}/efficiency", params={"against": design["ours"]["id"]})
    assert result["efficiency"] == pytest.approx(
        result["ours"]["d_error"] / result["given"]["d_error"]
    )
    assert result["efficiency"] < 0.9
    last = {"scenario": 5, "age": 60, "fever": "No", "support": "Full"}
    assert api.get(address)["scenarios"][-1] == last
    api.post("/studies/ward/open", {"design": design["id"]})
    assert len(api.using(api.invite()["token"]).answer_all()) == 5


def test_both_designs_are_judged_under_the_priors_that_an_ngene_file_states(api, design):
    syntax = "||||||||||\n;model: U(yes) = b0[-3] + b1[0.05] * age[40,60,80]\n$"
    stated = api.post("/studies/ward/designs/import", content=NGENE + syntax, expect=201)
    api.run_jobs()
    errors = []
    for made in (design, stated):
        address = f"/studies/ward/designs/{made['id']}"
        beside = api.get(f"{address}/efficiency", params={"against": made["ours"]["id"]})
        assert beside["given"]["d_error"] == pytest.approx(api.get(address)["report"]["d_error"])
        errors.append(beside["given"]["d_error"])
    assert errors[0] != pytest.approx(errors[1])


def test_the_design_page_offers_the_imported_design_and_not_our_comparison(api, design):
    api.run_jobs()
    page = api.client.get("/studies/ward/design", headers=bearer(api.key)).text
    assert f'data-body=\'{{"design": "{design["id"]}"}}\'' in page
    assert "The survey will use design 1 (imported)." in page


def test_a_forbidden_scenario_reaches_no_expert(api):
    api.post("/studies", SMALL | {"forbid": ["age == 80 and support == 'None'"]})
    made = api.post("/studies/ward/designs/import", content=NGENE)["id"]
    address = f"/studies/ward/designs/{made}"
    refusal = api.post("/studies/ward/open", {"design": made}, expect=422)
    assert "forbids scenario 2," in refusal["detail"]
    api.get(f"{address}/export", params={"tool": "redcap"}, expect=422)
    page = api.client.get("/studies/ward/design", headers=bearer(api.key)).text
    assert "still in this design" in page
    assert "Open the survey" not in page
    mended = api.job(f"{address}/replacements", {"scenario": 2})
    api.post("/studies/ward/open", {"design": mended["id"]})


def test_a_design_that_would_be_renumbered_is_refused(api, design):
    content = NGENE.replace("1\t5\t", "1\t9\t")
    problem = api.post("/studies/ward/designs/import", content=content, expect=422)
    assert "1 to 5" in problem["detail"]


def test_a_survey_is_exported_in_the_present_wording_but_not_for_other_levels(api, design):
    address = f"/studies/ward/designs/{design['id']}/export"
    api.put("/studies/ward", SMALL | {"question": "Keep overnight?"})
    for tool, name in (("redcap", "ward-redcap.csv"), ("qualtrics", "ward-qualtrics.txt")):
        reply = api.send("GET", address, params={"tool": tool})
        assert name in reply.headers["content-disposition"]
        assert reply.text.count("Keep overnight?") == 5
    api.put("/studies/ward", SMALL | {"factors": SMALL["factors"][:2]})
    api.get(address, params={"tool": "redcap"}, expect=409)


def test_an_export_is_stored_once_whole_and_without_its_other_columns(api, design):
    address = f"/studies/ward/designs/{design['id']}/answers"
    assert "row 3, S2" in api.post(address, content=EXPORT, expect=422)["detail"]
    first = api.post(address, content=EXPORT, params=CODES)
    assert first["added"] == 5
    assert first["notes"] == ["Left out as previews, tests or spam: row 4."]
    again = api.post(address, files={"file": ("export.csv", EXPORT)}, data=CODES)
    assert (again["added"], again["already_present"]) == (0, 5)
    changed = EXPORT.replace("private,1", "private,2")
    assert "row 3" in api.post(address, content=changed, params=CODES, expect=422)["detail"]
    assert api.post(address, content=changed, params=CODES | {"prefix": "North"})["added"] == 5
    stored = api.send("GET", "/studies/ward/answers", params={"format": "csv"})
    table = read_table(stored.content)
    assert table.columns[table.require("answer")][:5] == ("yes", "no", "yes", "no", "no")
    assert "private" not in stored.text + str(api.get("/studies/ward/experts"))


def test_a_drafted_study_takes_the_answers_that_it_came_from(api):
    answers = "expert;Dose;answer\na;1,5;Treat\na;3;Wait\n"
    files = {"file": ("Pilot round.csv", answers)}
    draft = api.post("/study-drafts", files=files, data={"positive": "Treat"})
    assert api.get("/studies")["total"] == 0
    api.post("/studies", content=draft["yaml"])
    assert api.post("/studies/pilot-round/answers", content=answers)["added"] == 2

import re

import pytest
from sqlalchemy import func, select

from panelwise.core.tables.jobs import Job
from panelwise.core.tables.rules import CaseTableRow
from panelwise.presentation.rules.records import decide_cases
from panelwise_analysis import import_model
from panelwise_analysis.rules.documents import parse_rule
from panelwise_analysis.rules.mimicking import rule_from_model
from panelwise_analysis.rules.options import RuleOptions
from panelwise_design import Weights, parse_study
from tests.analysis.rule_cases import ward_csv
from tests.installation import SMALL, SMALL_WEIGHTS, new_key
from tests.support import load_study, study_path

RULES = "/studies/nec/rules"
CASE = {
    "sex": "Girl",
    "gestational_age": 28,
    "birth_weight": 900,
    "cerebral_ultrasound": "Good prognosis",
    "parental_preference": None,
}


@pytest.fixture
def table(api):
    params = {"outcome": "admitted", "positive": "yes", "title": "<i>Ward"}
    return "/case-tables/" + api.post("/case-tables", content=ward_csv(), params=params)["id"]


def test_a_clinician_applies_and_prints_a_studys_rule_but_cannot_change_any(api, signed_in):
    api.published_nec()
    made, clinician = api.job(RULES), signed_in("clinician")
    address = f"{RULES}/{made['id']}"
    api.post(f"{address}/publish")
    found = clinician.post(f"{address}/decisions", {"case": CASE})
    assert (found["decision"], found["path"][-1]["answer"]) == ("Surgery", True)
    assert clinician.post(f"{address}/decisions/batch", {"cases": [CASE]})["decisions"] == [found]
    assert parse_rule(clinician.get(f"{address}/file")) == parse_rule(made)
    for page in (RULES, address, f"{address}/card", f"/studies/nec/frequencies?rule={made['id']}"):
        assert "Fast-and-frugal tree" in clinician.client.get(page).text
    clinician.post(RULES, expect=403)
    clinician.delete(address, expect=403)
    clinician.post("/studies/nec/trees", {}, expect=403)
    api.delete(address)
    api.get(address, expect=404)


def test_a_rule_is_a_draft_that_no_clinician_reaches_until_it_is_published(api, signed_in):
    api.published_nec()
    tree = api.post("/studies/nec/trees/edit", {"action": "ask", "cue": "gestational_age"})["body"]
    rule, clinician = api.post("/studies/nec/trees", {"tree": tree})["id"], signed_in("clinician")
    address = f"{RULES}/{rule}"

    def reached():
        pages = (address, f"{address}/card", f"/studies/nec/frequencies?rule={rule}")
        files = (f"/api/v1{address}{part}" for part in ("", "/file", "/card"))
        statuses = {clinician.client.get(path).status_code for path in (*pages, *files)}
        return clinician.get(RULES)["total"], statuses

    assert reached() == (0, {404})
    clinician.post(f"{address}/decisions", {"case": CASE}, expect=404)
    api.post(f"{address}/publish")
    assert reached() == (1, {200})
    api.delete(f"{address}/publish")
    assert reached() == (0, {404})


def test_a_tree_that_decides_the_same_for_everyone_cannot_be_published(api):
    api.published_nec()
    api.post(f"{RULES}/{api.post('/studies/nec/trees', {})['id']}/publish", expect=409)


def test_a_case_must_give_every_cue_of_the_rule(api):
    api.published_nec()
    case = {name.replace("birth_weight", "birthweight"): value for name, value in CASE.items()}
    problem = api.post(f"{RULES}/{api.job(RULES)['id']}/decisions", {"case": case}, expect=422)
    assert [error["field"] for error in problem["errors"]] == ["case.birth_weight"]


def test_clinicians_lose_a_rule_when_its_model_is_no_longer_the_published_one(api, signed_in):
    api.published_nec()
    address, clinician = (
        f"{RULES}/{api.job(RULES, {'method': 'maxval'})['id']}",
        signed_in("clinician"),
    )
    api.post(f"{address}/publish")
    assert clinician.get(RULES)["total"] == 1
    other = api.post(
        "/studies/nec/models/import", content=study_path("nec-weights.csv").read_bytes()
    )
    api.post("/studies/nec/publish", {"model": other["id"]})
    assert (clinician.get(RULES)["total"], api.get(RULES)["total"]) == (0, 1)
    clinician.get(address, expect=404)
    clinician.post(f"{address}/decisions", {"case": CASE}, expect=404)
    api.post(f"{address}/publish", expect=409)


def test_a_rule_follows_its_studys_wording_at_every_door(api, signed_in):
    api.published_nec()
    address = f"{RULES}/{api.job(RULES)['id']}"
    api.post(f"{address}/publish")
    study = load_study("nec").document() | {"title": "Renamed", "positive": "Operate"}
    next(f for f in study["factors"] if f["id"] == "gestational_age")["label"] = "Weeks at birth"
    api.put("/studies/nec", study)
    clinician = signed_in("clinician")
    assert clinician.post(f"{address}/decisions", {"case": CASE})["decision"] == "Operate"
    files = (f"/api/v1{address}{part}" for part in ("", "/file", "/card"))
    for path in (RULES, address, f"{address}/card", *files):
        text = clinician.client.get(path).text
        assert ("Weeks at birth" in text, "Renamed" in text) == (True, True), path
        assert ("Gestational age" in text, "Surgery" in text) == (False, False), path
    assert parse_rule(clinician.get(f"{address}/file")).classes == ("Comfort care", "Operate")


def test_a_card_gives_its_study_id_and_date_and_says_while_it_is_a_draft(api, signed_in):
    api.published_nec()
    tree = api.post("/studies/nec/trees/edit", {"action": "ask", "cue": "gestational_age"})["body"]
    made, admin = api.post("/studies/nec/trees", {"tree": tree, "title": "Age"}), signed_in().client
    card, title = f"{RULES}/{made['id']}/card", load_study("nec").title
    for path in (card, f"/api/v1{card}"):
        text = admin.get(path).text
        assert f"{title} · Rule {made['id']}, made on {made['created_at'][:10]}" in text
        assert ("Draft: not published" in text, "imported model" in text) == (True, True)
    api.post(f"{RULES}/{made['id']}/publish")
    assert "Draft: not published" not in admin.get(card).text


def test_a_dutch_studys_rule_speaks_dutch(api, signed_in):
    api.published_nec(language="nl")
    made = api.job(RULES)
    assert made["words"][1].startswith("Anders, als ")
    api.post(f"{RULES}/{made['id']}/publish")
    assert "Zakkaart" in signed_in("clinician").client.get(f"{RULES}/{made['id']}/card").text


def test_a_dutch_rule_translates_plain_yes_and_no_and_agrees_with_its_protocol():
    settled = [{"when": "fever == No and age == 40", "answer": "no"}]
    plain = {"language": "nl", "positive": "Yes", "negative": "No", "knockouts": settled}
    model = import_model(parse_study(SMALL | plain), Weights(SMALL_WEIGHTS * [1, 1, 0, 2, 2]))
    rule = rule_from_model(model, RuleOptions(method="zigzag"))
    cases = [{"age": 40, "fever": fever, "support": "Full"} for fever in ("Yes", "No", None)]
    found = [(one["decision"], one["headline"]) for one in decide_cases(rule, cases)]
    assert found == [("No", "Nee")] * 3


def test_only_a_full_admin_reaches_a_table_of_cases(api, table, signed_in, database_url):
    api.published_nec()
    rule = api.job(f"{table}/rules", {"method": "zigzag"})["id"]
    for other in (signed_in("clinician"), api.using(new_key(database_url, study="nec"))):
        for path in ("/case-tables", table, f"{table}/rules", f"{table}/rules/{rule}/file"):
            other.get(path, expect=403)
        other.post(f"{table}/trees/edit", {}, expect=403)
    api.get(f"{RULES}/{rule}", expect=404)


def test_erasing_a_table_erases_its_cases_rules_and_comparisons_and_no_others(api, table, database):
    form = {"outcome": "admitted", "positive": "yes", "ignore": "ward\r\ncrp"}
    other = api.post("/case-tables", files={"file": ("second.csv", ward_csv())}, data=form)
    assert (other["title"], [cue["id"] for cue in other["cues"]]) == ("second", ["age", "fever"])
    kept = api.job(f"/case-tables/{other['id']}/rules", {"method": "maxval"})
    api.get(f"{table}/rules/{kept['id']}", expect=404)
    api.job(f"{table}/rules", {"method": "maxval"})
    compared = api.job(f"{table}/comparisons", {"splits": 2, "methods": ["zigzag"]})
    assert [result["share"] for result in compared["results"]] == [0.15, 0.5, 0.9]
    api.post(f"{table}/rules")
    api.delete(table)
    with database.read() as session:
        assert session.scalars(select(Job.id)).all() == [kept["id"]]
        assert session.scalar(select(func.count()).select_from(CaseTableRow)) == 1
        assert "Simulated patient" not in str(session.scalar(select(CaseTableRow.description)))


def test_the_api_stores_no_identifier_unless_it_is_named(api):
    text, params = ward_csv().replace(b"patient id", b"StudyID"), {"outcome": "ward"}
    for more, first in (({}, "age"), ({"keep": "StudyID"}, "StudyID")):
        assert (
            api.post("/case-tables", content=text, params=params | more)["cues"][0]["id"] == first
        )


def test_a_bad_setting_or_tree_is_refused_at_once(api, table):
    assert "'age'" in str(api.post(f"{table}/rules", {"costs": {"agee": 1}}, expect=422))
    condition = {"cue": "age", "test": "in", "levels": ["old"]}
    api.post(f"{table}/trees/edit", {"action": "ask", "condition": condition}, expect=422)
    api.post(f"{table}/trees/edit", {"action": "prune", "place": "yn"}, expect=422)
    api.post(f"{table}/trees/edit", {"action": "label", "decision": "maybe"}, expect=422)


def test_a_tree_built_by_hand_is_kept_as_a_rule_that_says_nothing_was_held_out(api, table):
    draft = api.post(f"{table}/trees/edit", {"action": "ask", "cue": "age"})
    kept = api.post(f"{table}/trees", {"tree": draft["body"], "title": "Age alone"})
    rule = api.get(f"{table}/rules/{kept['id']}")
    assert (rule["words"], rule["held_out"]) == (draft["words"], None)
    assert rule["notes"][0]["code"] == "not_held_out"
    assert api.post(f"{table}/rules/{kept['id']}/decisions", {"case": {"age": 900}})["outside"]


def test_every_page_of_a_table_draws_and_keeps_its_title_as_text(api, table, signed_in):
    score = api.job(f"{table}/rules", {"method": "score"})["id"]
    stump = api.post(f"{table}/trees", {})["id"]
    api.job(f"{table}/comparisons", {"splits": 2, "methods": ["zigzag"]})
    api.post(f"{table}/rules")
    admin = signed_in().client
    rules = [f"rules/{rule}{part}" for rule in (score, stump) for part in ("", "/card")]
    for page in ("rules", "tree", "frequencies?cue=crp", "comparison", *rules):
        reply = admin.get(f"{table}/{page}")
        assert (reply.status_code, "&lt;i&gt;Ward" in reply.text) == (200, True), page
        assert "<i>" not in reply.text


def test_a_table_of_three_classes_gets_a_tree_by_default(api, signed_in):
    made = api.post("/case-tables", content=ward_csv(), params={"outcome": "ward"})
    table, admin = f"/case-tables/{made['id']}", signed_in().client
    rule = api.job(f"{table}/rules")
    assert (rule["method"], rule["classes"]) == ("tree", ["A", "B", "C"])
    for page in ("rules", "tree", f"rules/{rule['id']}"):
        assert admin.get(f"{table}/{page}").status_code == 200


def frequencies_of(api, admin, cells):
    """The page's words, for a table with so many rows of each kind."""
    rows = "".join(f"{row}\n" * count for row, count in cells.items())
    table = api.post("/case-tables?outcome=ill&positive=yes", content=f"marker,ill\n{rows}")
    page = admin.client.get(f"/case-tables/{table['id']}/frequencies").text
    return " ".join(re.sub("</?strong>", "", page).split())


def test_frequencies_count_the_tested_only_and_round_nothing_first(api, signed_in):
    admin = signed_in()
    cells = {"1,yes": 13, "0,yes": 5, ",yes": 14, "1,no": 7, "0,no": 63, ",no": 53}
    page = frequencies_of(api, admin, cells)
    assert 'name="sensitivity" type="text" value="72.22"' in page
    assert "known in 88 of the 155 cases" in page
    page = frequencies_of(api, admin, {"1,yes": 27, "0,yes": 2, "1,no": 191, "0,no": 19_780})
    true, called = re.search(r"(\d+) of (\d+) truly are \(12%\)", page).groups()
    assert int(true) / int(called) == pytest.approx(27 / 218, abs=0.005)


def test_natural_frequencies_are_served(api):
    params = {"base_rate": 0.01, "sensitivity": 0.8, "specificity": 0.9}
    found = api.get("/frequencies", params=params)
    assert (found["true_positives"], found["said_positive"]) == (8, 107)

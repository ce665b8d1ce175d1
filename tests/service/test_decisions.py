import re

import numpy as np
import pytest
from sqlalchemy import func, select

from panelwise.core.tables.decisions import DecisionRow
from panelwise.core.tables.jobs import Job
from tests.installation import SMALL, new_key
from tests.support import study_document

PATH = "/studies/ward/decisions"
CASE = {"age": 71.5, "fever": "Yes", "support": None}


@pytest.fixture
def model(api):
    model = api.fitted_study()
    api.patch(f"{PATH}/settings", {"enabled": True})
    return model


def record(api, decision="no", saw=False, case=CASE, **options):
    return api.post(PATH, {"case": case, "decision": decision, "saw_assessment": saw}, **options)


def candidate(api, path=PATH):
    api.get(f"{path}/candidate")
    api.run_jobs()
    found = api.get(f"{path}/candidate")
    assert found["status"] == "done", found["error"]
    return found


def assess(api):
    return api.post("/studies/ward/assessments", {"case": CASE})


def count(database, table):
    with database.read() as session:
        return session.scalar(select(func.count()).select_from(table))


def test_nothing_is_stored_until_an_admin_allows_it_and_a_clinician_asks(
    api, database, database_url
):
    api.fitted_study()
    clinician = api.using(new_key(database_url, "assess"))
    assert clinician.get(f"{PATH}/settings") == {
        "enabled": False,
        "weight": 1,
        "include_seen": False,
    }
    record(clinician, expect=409)
    clinician.patch(f"{PATH}/settings", {"enabled": True}, expect=403)
    api.patch(f"{PATH}/settings", {"enabled": True})
    assess(clinician)
    assert count(database, DecisionRow) == 0
    made = record(clinician)
    for private in ("", "/validation", "/candidate"):
        clinician.get(PATH + private, expect=403)
    clinician.delete(f"{PATH}/{made['id']}")
    assert count(database, DecisionRow) == 0


def test_a_record_leaves_no_author_and_no_time_but_the_month(api, model, database):
    events, jobs = api.get("/events")["total"], count(database, Job)
    made = record(api)
    assert (api.get("/events")["total"], count(database, Job)) == (events, jobs)
    assert re.fullmatch(r"\d{4}-\d\d", made["month"])
    assert api.get(PATH)["items"] == [made]
    assert (made["case"], made["model"]) == (CASE, model["id"])


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"patient": "12345"}, "patient"),
        ({"case": CASE | {"name": "x"}}, "case.name"),
        ({"decision": "maybe"}, "decision"),
        ({"saw_assessment": None}, "saw_assessment"),
    ],
)
def test_an_identifier_or_an_unclear_record_is_refused(api, change, field):
    api.published_nec(id="nec")
    api.patch("/studies/nec/decisions/settings", {"enabled": True})
    case = dict.fromkeys(factor["id"] for factor in study_document("nec")["factors"])
    body = {"case": case, "decision": "yes", "saw_assessment": False} | change
    problem = api.post("/studies/nec/decisions", body, expect=422)
    assert field in [error["field"] for error in problem["errors"]]


def test_decisions_made_after_seeing_the_assessment_count_only_if_asked(api, model):
    record(api, saw=True)
    found = api.get(f"{PATH}/validation")
    assert (found["recorded"], found["used"], found["scores"]) == (1, 0, None)
    api.get(f"{PATH}/candidate", expect=409)
    api.patch(f"{PATH}/settings", {"include_seen": True})
    assert api.get(f"{PATH}/validation")["used"] == candidate(api)["summary"]["decisions"] == 1


def test_the_published_model_changes_only_when_the_candidate_that_was_seen_is_published(api, model):
    before = assess(api)["probability"]
    record(api)
    first = candidate(api)
    record(api)
    second = candidate(api)
    assert second["change"]["mean_shift"] > first["change"]["mean_shift"] > 0
    assert assess(api)["probability"] == before
    api.post(f"{PATH}/candidate/publish", {"candidate": first["id"]}, expect=409)
    published = api.post(f"{PATH}/candidate/publish", {"candidate": second["id"]})
    after = assess(api)
    assert after["model"] == published["id"]
    assert after["probability"] < before
    assert after["simulated"]
    assert len(api.get(f"/studies/ward/models/{published['id']}/panel")["experts"]) == 8
    again = candidate(api)
    assert (again["summary"]["is_published"], again["change"]["largest_shift"]) == (True, 0)


def test_each_decision_is_scored_by_the_model_in_force_before_it(api, model):
    shares = []
    api.patch(f"{PATH}/settings", {"weight": 10})
    for _ in range(3):
        shares.append(assess(api)["probability"])
        record(api)
        api.post(f"{PATH}/candidate/publish", {"candidate": candidate(api)["id"]})
    found = api.get(f"{PATH}/validation")
    assert shares[0] > shares[1] > shares[2]
    assert found["scores"]["brier"]["value"] == pytest.approx(np.mean(np.square(shares)))
    assert (found["drift"], found["months"][0]["n"]) == (None, 3)


def test_each_model_has_its_own_scores_and_a_new_fit_says_what_it_drops(api, model, signed_in):
    admin = signed_in().client
    for _ in range(3):
        record(api)
    updated = api.post(f"{PATH}/candidate/publish", {"candidate": candidate(api)["id"]})
    assert "No check on real cases" in admin.get("/studies/ward/card").text
    share = assess(api)["probability"]
    record(api, "yes")
    own, base = api.get(f"{PATH}/validation")["models"]
    assert (own["model"], own["real_decisions"], own["scores"]["n"]) == (updated["id"], 3, 1)
    assert (base["model"], base["real_decisions"], base["scores"]["n"]) == (model["id"], 0, 3)
    assert own["scores"]["brier"]["value"] == pytest.approx((1 - share) ** 2)
    candidate(api)
    page = admin.get(PATH).text
    assert "By model" in page
    assert "The published model has learnt from 3 decisions" in page
    card = admin.get("/studies/ward/card").text
    assert "checked on 1 real decision," in card
    assert f"{(1 - share) ** 2:.3f}" in card
    assert "describes what this panel would advise" not in card
    warning = "The published model has learnt from 3 real decisions"
    assert warning in admin.get("/studies/ward/results/models").text
    assert warning in admin.get(f"/studies/ward/results?model={model['id']}").text


def test_an_imported_update_does_not_learn_from_its_decisions_twice(api, model, signed_in):
    record(api), record(api)
    updated = api.post(f"{PATH}/candidate/publish", {"candidate": candidate(api)["id"]})
    file = api.send("GET", f"/studies/ward/models/{updated['id']}/file").content
    imported = api.post("/studies/ward/models/import", content=file)
    api.post("/studies/ward/publish", {"model": imported["id"]})
    api.get(f"{PATH}/candidate", expect=409)
    assert "Candidate model" not in signed_in().client.get(PATH).text
    record(api)
    again = api.post(f"{PATH}/candidate/publish", {"candidate": candidate(api)["id"]})
    assert again["summary"]["real_decisions"] == 3
    assert api.get(f"{PATH}/validation")["simulated"]


def test_decisions_against_the_model_signal_drift_on_the_page(api, model, signed_in):
    for _ in range(12):
        record(api, "no", case={"age": 80, "fever": "Yes", "support": "None"})
    assert api.get(f"{PATH}/validation")["drift"]["signal"]
    candidate(api)
    page = signed_in().client.get(PATH).text
    assert all(words in page for words in ("Drift.", "Brier score", "Publish the candidate"))
    assert page.count(candidate(api)["check"]["headline"]) == 2
    assert signed_in("clinician").client.get(PATH).status_code == 403


def test_a_decision_beyond_the_levels_says_what_it_was_taken_as(api, signed_in):
    age, *others = SMALL["factors"]
    api.post("/studies", SMALL | {"factors": [age | {"accepts": [18, 110]}, *others]})
    api.add_answers(SMALL)
    fitted = api.job("/studies/ward/models", {"estimator": "ml"})
    api.post("/studies/ward/publish", {"model": fitted["id"]})
    api.patch(f"{PATH}/settings", {"enabled": True})
    within, beyond = record(api), record(api, case=CASE | {"age": 95})
    assert (within["outside_study"], within["taken_as"]) == (False, [{}])
    assert (beyond["outside_study"], beyond["taken_as"]) == (True, [{"age": 80}])
    page = signed_in().client.get(PATH).text
    assert page.count("Outside the study") == page.count("(taken as 80\u00a0years)") == 1


def test_erasure_takes_a_decision_out_of_the_scores_and_the_candidate(api, model, database):
    first, _ = record(api), record(api)
    seen = candidate(api)
    api.delete(f"{PATH}/{first['id']}")
    api.post(f"{PATH}/candidate/publish", {"candidate": seen["id"]}, expect=409)
    assert api.get(f"{PATH}/validation")["used"] == candidate(api)["summary"]["decisions"] == 1
    api.delete(PATH, expect=409)
    api.delete(PATH, params={"confirm": "ward"})
    assert (count(database, DecisionRow), count(database, Job)) == (0, 1)


def test_a_decision_cannot_be_erased_through_another_study(api, model):
    api.published_nec()
    api.delete(f"/studies/nec/decisions/{record(api)['id']}", expect=404)


def test_a_pick_among_candidates_is_recorded_scored_and_learnt_from(api, signed_in):
    document = study_document("triage") | {"opt_out": "Nobody"}
    api.fitted_study(document, weights=np.r_[2, np.full(11, 0.5)], scenarios=24)
    path, factors = "/studies/triage/decisions", document["factors"]
    api.patch(f"{path}/settings", {"enabled": True})
    case = [{f["id"]: f["levels"][j % len(f["levels"])] for f in factors} for j in range(3)]
    made = api.post(path, {"case": case, "decision": "nobody", "saw_assessment": False})
    options = api.post("/studies/triage/assessments", {"case": case})["options"]
    assert (made["decision"], made["probability"]) == ("Nobody", options[3]["probability"])
    seen = candidate(api, path)
    assert "Option 3" in signed_in().client.get(path).text
    api.post(f"{path}/candidate/publish", {"candidate": seen["id"]})
    after = api.post("/studies/triage/assessments", {"case": case})["options"]
    assert after[3]["probability"] > options[3]["probability"]

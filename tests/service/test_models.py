import numpy as np
import pytest

from panelwise.files.answers import read_answers
from panelwise.files.tables import read_table
from panelwise_analysis.fitting.entry import fit
from panelwise_design import Coding, parse_study
from tests.installation import CASE, SMALL

PATH = "/studies/ward/models"


def assess(api, case=CASE, **options):
    return api.post("/studies/ward/assessments", {"case": case}, **options)


def test_the_services_fit_is_the_librarys_fit_of_the_exported_answers(api):
    model = api.fitted_study()
    study = parse_study(SMALL)
    exported = api.send("GET", "/studies/ward/answers", headers={"Accept": "text/csv"}).content
    own = fit(study, read_answers(study, read_table(exported)))
    assert [w["se"] for w in model["weights"]] == pytest.approx([w.se for w in own.weights])
    assert model["fit"]["rho2"] == pytest.approx(own.fit.rho2)
    assert model["simulated"]
    assert own.simulated


def test_a_fit_uses_the_answers_as_they_stood_when_it_was_asked_for(api):
    api.post("/studies", SMALL)
    api.add_answers(experts=4)
    asked = api.post(PATH)
    api.add_answers(experts=8)
    api.run_jobs()
    assert api.get(f"{PATH}/{asked['id']}")["fit"]["experts"] == 4


def test_a_fit_can_leave_an_expert_out_and_try_another_coding(api):
    api.fitted_study(scenarios=40)
    left_out = api.get("/studies/ward/experts")["items"][0]["id"]
    body = {"exclude": [left_out], "codings": {"age": "levels"}, "interactions": [["age", "fever"]]}
    model = api.job(PATH, body)
    assert model["fit"]["experts"] == 7
    assert "age=80:fever=Yes" in model["terms"]
    api.post(PATH, {"exclude": ["nobody"]}, expect=404)


def test_a_grouping_needs_every_experts_attribute(api):
    api.fitted_study()
    experts = api.get("/studies/ward/experts")["items"]
    for expert, centre in zip(experts, ["A", "a", "B", "B", "C", "C", "D", ""], strict=True):
        api.patch(f"/studies/ward/experts/{expert['id']}", {"attributes": {"Centre": centre}})
    assert "numbers 8" in api.post(PATH, {"group": "centre"}, expect=422)["detail"]
    model = api.job(PATH, {"group": "centre", "exclude": [experts[-1]["id"]]})
    assert (model["fit"]["cluster"], model["fit"]["clusters"]) == ("group", 4)


def test_no_answers_is_a_clear_refusal(api):
    api.post("/studies", SMALL)
    assert "no answers" in api.post(PATH, expect=409)["detail"]
    assess(api, expect=409)


def test_publishing_takes_effect_at_once_and_can_go_back(api):
    first = api.fitted_study()
    before = assess(api)
    second = api.job(PATH, {"estimator": "firth"})
    assert assess(api) == before
    api.post("/studies/ward/publish", {"model": second["id"]})
    assert assess(api)["model"] == second["id"]
    api.post("/studies/ward/publish", {"model": first["id"]})
    assert assess(api) == before
    api.delete("/studies/ward/publish")
    assess(api, expect=409)


def test_another_studys_model_cannot_be_published(api):
    model = api.published_nec()
    api.post("/studies", SMALL)
    api.post("/studies/ward/publish", {"model": model["id"]}, expect=404)
    file = api.send("GET", f"/studies/nec/models/{model['id']}/file").content
    api.post(f"{PATH}/import", content=file, expect=422)


def test_a_batch_gives_what_single_cases_give(api):
    api.fitted_study()
    cases = [CASE, CASE | {"age": None}]
    batch = api.post("/studies/ward/assessments/batch", {"cases": cases})["assessments"]
    for case, record in zip(cases, batch, strict=True):
        alone = assess(api, case)
        assert record["probability"] == pytest.approx(alone["probability"])
        assert alone["low"] < alone["probability"] < alone["high"]
        assert "simulated" in alone["statement"].lower()


def test_a_bad_case_is_refused_by_name(api):
    api.fitted_study()
    assert assess(api, CASE | {"age": 400}, expect=422)["errors"][0]["field"] == "case.age"
    api.post("/studies/ward/assessments", content=b"{", expect=422)


def test_kinds_are_compared_and_terms_suggested_on_the_stored_answers(api):
    model = api.fitted_study()
    body = {"models": [{"model": "logit"}, {"estimator": "ml"}, {"model": "mixed"}]}
    default, logit, mixed = api.job("/studies/ward/comparisons", body)["comparison"]["models"]
    assert default["rho2"] == pytest.approx(model["fit"]["rho2"])
    assert mixed["log_likelihood"] >= logit["log_likelihood"] - 1e-6
    assert api.job("/studies/ward/suggestions", {})["found"]["tested"] > 0


def test_the_panels_diagnostics_forget_an_erased_expert(api):
    path = f"{PATH}/{api.fitted_study()['id']}/panel"
    before = [expert["expert"] for expert in api.get(path)["experts"]]
    api.delete(f"/studies/ward/experts/{before[0]}")
    assert [expert["expert"] for expert in api.get(path)["experts"]] == before[1:]


def test_an_expert_sees_their_own_weights_only_once_the_closed_survey_shares_them(api):
    api.open_study()
    me = api.using(api.invite()["token"])
    me.answer_all(lambda scenario: scenario["factors"]["fever"])
    api.add_answers()
    api.post("/studies/ward/publish", {"model": api.job(PATH)["id"]})
    api.patch("/studies/ward/settings", {"show_own_weights": True})
    me.get("/survey/weights", expect=403)
    api.post("/studies/ward/close")
    fever = next(w for w in me.get("/survey/weights")["weights"] if w["term"] == "fever=Yes")
    assert fever["own"] > fever["panel"]
    api.patch("/studies/ward/settings", {"show_own_weights": False})
    me.get("/survey/weights", expect=403)


def test_a_model_that_was_fitted_elsewhere_says_so_in_its_assessments(api):
    def assessed():
        case = {"age": 70, "fever": "Yes", "support": None}
        return api.post("/studies/ward/assessments", {"case": case})

    api.fitted_study()
    own, model = assessed(), api.get("/studies/ward")["model"]
    file = api.send("GET", f"/studies/ward/models/{model}/file").content
    imported = api.post("/studies/ward/models/import", content=file)
    api.post("/studies/ward/publish", {"model": imported["id"]})
    other = assessed()
    assert (own["source"], other["source"]) == ("panel", "imported")
    assert own["probability"] == other["probability"]
    assert "this imported model" in other["statement"]


def test_published_weights_get_intervals_from_their_covariance(api):
    api.post("/studies", SMALL)
    terms = Coding(parse_study(SMALL)).terms
    weights = "\n".join(["term,estimate", *(f"{term},0.01" for term in terms)])
    rows = [terms, *np.eye(len(terms)) * 1e-6]
    covariance = "\n".join(",".join(map(str, row)) for row in rows)

    def imported(covariance, **options):
        files = {"file": ("w.csv", weights), "covariance": ("c.csv", covariance)}
        return api.post(f"{PATH}/import", files=files, **options)

    assert "covariance" in imported(weights, expect=422)["detail"]
    api.post("/studies/ward/publish", {"model": imported(covariance)["id"]})
    found = assess(api)
    assert found["low"] < found["probability"] < found["high"]

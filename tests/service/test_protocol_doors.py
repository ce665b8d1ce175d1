import json
import re

import numpy as np
import pytest

from tests.cli.commands import rows_of, run
from tests.installation import bearer, simulated_table
from tests.protocols import CASE, DOCUMENT, WEIGHTS, WEIGHTS_TABLE
from tests.service import records

PATH = "/studies/ward"
REFUSES = CASE | {"directive": "Refuses"}
REASON = "The patient has refused."


@pytest.fixture
def model(api):
    api.post("/studies", DOCUMENT)
    model = api.post(f"{PATH}/models/import", content=WEIGHTS_TABLE)
    api.post(f"{PATH}/publish", {"model": model["id"]})
    return model


def test_the_api_gives_the_protocols_answer_alone_and_in_a_batch(api, model):
    one = api.post(f"{PATH}/assessments", {"case": REFUSES})
    assert (one["probability"], one["protocol"]["answer"]) == (None, "Withdraw")
    batch = api.post(f"{PATH}/assessments/batch", {"cases": [CASE, REFUSES]})["assessments"]
    assert batch[1] | {"model": model["id"]} == one
    assert 0 < batch[0]["probability"] < 1


def test_the_command_line_gives_the_protocols_answer(tmp_path):
    study, weights, cases, model, out = (
        tmp_path / name for name in ("s.json", "w.csv", "c.csv", "m.json", "out.csv")
    )
    study.write_text(json.dumps(DOCUMENT))
    weights.write_bytes(WEIGHTS_TABLE)
    header = "age,frailty,organs,family,directive\n"
    rows = "70,Mild,2,Hopes,Refuses\n70,Mild,2,Hopes,\n"
    run("import-model", study, weights, "-o", model)
    for times in (1, 10):
        cases.write_text(header + rows * times)
        assert REASON in run("assess", model, cases).out
    assert "A protocol settles 10 of the cases" in run("assess", model, cases, "-o", out).err
    settled, open_ = rows_of(out)[:2]
    assert [settled[key] for key in ("probability", "protocol_answer", "protocol_reason")] == [
        "",
        "Withdraw",
        REASON,
    ]
    assert (open_["protocol_answer"], float(open_["probability"]) > 0) == ("", True)
    assert open_["note"].startswith("Knowing Advance directive could settle this case.")


def test_a_patient_record_card_gives_the_protocols_answer(api, client):
    knockout = {"when": "weight > 1200 and sex == Girl", "answer": "no", "reason": "Our rule."}
    records.publish(api, records.STUDY | {"knockouts": [knockout]})
    reply = client.post("/cds-services/nec", json=records.call(), headers=bearer(api.key))
    (card,) = reply.json()["cards"]
    assert card["summary"].startswith("A protocol settles this case: “")
    assert "Our rule." in card["detail"]
    assert "%" not in card["summary"] + card["detail"]


def test_real_decisions_on_settled_cases_are_kept_and_never_count(api, model):
    api.patch(f"{PATH}/decisions/settings", {"enabled": True})
    new = {"decision": "yes", "saw_assessment": False}
    assert api.post(f"{PATH}/decisions", new | {"case": REFUSES})["probability"] is None
    api.post(f"{PATH}/decisions", new | {"case": CASE})
    found = api.get(f"{PATH}/decisions/validation")
    assert (found["recorded"], found["used"], found["settled"]) == (2, 1, 1)


def test_once_the_survey_is_open_only_reasons_and_frequencies_change(api, model):
    api.post(f"{PATH}/open", {"design": api.job(f"{PATH}/designs", {"scenarios": 9})["id"]})
    partly_known = {"case": CASE | {"family": None}}
    before = api.post(f"{PATH}/assessments", partly_known)["probability"]
    first, second = DOCUMENT["knockouts"]
    for change in ({"when": "age > 70 and directive == Refuses"}, {"answer": "Continue"}):
        refused = api.put(PATH, DOCUMENT | {"knockouts": [first | change, second]}, expect=409)
        assert refused["errors"][0]["field"] == "knockouts"
    factors = [factor | {"frequencies": None} for factor in DOCUMENT["factors"]]
    reworded = [first | {"answer": "Stop", "reason": "Signed."}, second]
    api.put(PATH, DOCUMENT | {"factors": factors, "negative": "Stop", "knockouts": reworded})
    protocol = api.post(f"{PATH}/assessments", {"case": REFUSES})["protocol"]
    assert (protocol["answer"], protocol["reason"]) == ("Stop", "Signed.")
    assert api.post(f"{PATH}/assessments", partly_known)["probability"] == before


def test_a_study_with_a_settled_level_goes_through_to_its_report(api, signed_in):
    design = api.open_study(DOCUMENT, scenarios=9, method="efficient")
    unaware, weights = DOCUMENT | {"knockouts": []}, np.append(WEIGHTS.estimate, 0)
    imported = api.add_answers(unaware, weights, experts=10, scenarios=30)
    (note,) = [note for note in imported["notes"] if "a knockout settles" in note]
    for n, expert in enumerate(api.get(f"{PATH}/experts")["items"]):
        api.patch(f"{PATH}/experts/{expert['id']}", {"attributes": {"centre": "AB"[n % 2]}})
    model = api.job(f"{PATH}/models", {})["id"]
    api.post(f"{PATH}/publish", {"model": model})
    api.patch(f"{PATH}/decisions/settings", {"enabled": True})
    api.post(f"{PATH}/decisions", {"case": REFUSES, "decision": "no", "saw_assessment": False})
    results = [f"results/{tab}" for tab in ("weights", "panel", "models", "report")]
    others = ["design", "field", "results", "groups?group=centre", "card"]
    admin = signed_in().client
    addresses = *results, *others, "decisions", f"designs/{design['id']}/preview"
    pages = {name: admin.get(f"{PATH}/{name}").raise_for_status().text for name in addresses}
    assert "Importance by group" in pages["groups?group=centre"]
    assert "a protocol settles the case: 1." in pages["decisions"]
    pages["report"] = api.send("GET", f"{PATH}/models/{model}/report").text
    assert note in pages["report"]
    assert "The knockouts leave one level of Advance directive" in pages["results"]
    for name in ("report", "card"):
        assert "If Advance directive is Refuses, the protocol says “Withdraw”." in pages[name]


@pytest.mark.parametrize(
    ("when", "summary"),
    [
        ("sex == Girl", "A protocol settles this case: “Comfort care”."),
        ("sex == Girl and weight < 600", "A protocol may apply. No share: this patient is outside"),
        ("sex == Boy", "No share: this patient is outside"),
    ],
)
def test_a_knockout_comes_before_a_value_outside_the_range_but_never_rests_on_one(
    api, client, when, summary
):
    records.publish(api, records.STUDY | {"knockouts": [{"when": when, "answer": "no"}]})
    call = records.call(factor_weight=records.bundle(records.weight(2)))
    (card,) = client.post("/cds-services/nec", json=call, headers=bearer(api.key)).json()["cards"]
    assert card["summary"].startswith(summary)
    assert "Weight: 2 g" in card["detail"]


def test_an_unknown_could_reverse_the_answer_through_a_knockout(api, model):
    unknown = {"family": None, "directive": None}
    well = api.post(f"{PATH}/assessments", {"case": CASE | unknown | {"age": 45, "frailty": "Fit"}})
    assert (well["unknowns"]["low"] > 0.5, well["unknowns"]["could_reverse"]) == (True, True)
    assert "Only the protocol could give the other answer." in " ".join(well["notes"])
    ill = api.post(f"{PATH}/assessments", {"case": CASE | unknown | {"frailty": "Severe"}})
    assert (ill["unknowns"]["high"] < 0.5, ill["unknowns"]["could_reverse"]) == (True, False)


def test_a_fit_counts_the_settled_answers_once(tmp_path):
    study, answers = tmp_path / "s.json", tmp_path / "a.csv"
    study.write_text(json.dumps(DOCUMENT))
    unaware, weights = DOCUMENT | {"knockouts": []}, np.append(WEIGHTS.estimate, 0)
    answers.write_bytes(simulated_table(unaware, weights, 8, 40))
    printed = run("fit", study, answers, "--estimator", "firth")
    assert (printed.out + printed.err).count("a knockout settles") == 1


@pytest.mark.parametrize("method", ["fft", "score", "tree"])
def test_a_rule_cuts_a_linear_factor_at_round_numbers(api, model, method):
    rule = api.job(f"{PATH}/rules", {"method": method})["id"]
    words = " ".join(api.get(f"{PATH}/rules/{rule}/file")["words"])
    assert re.search(r"\d\syears", words)
    assert not re.search(r"\d\.\d+\syears", words)

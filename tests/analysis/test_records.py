import json
import re

import numpy as np
import pytest
from pydantic import TypeAdapter

from panelwise.presentation.assessments.cases import CaseReader, case_of, case_schema
from panelwise.presentation.assessments.records import Recorder
from panelwise.presentation.assessments.shapes import AssessmentRecord
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.models.model import RealDecisions
from panelwise_design import InputError
from tests.analysis.made_models import nec, plain, with_covariance
from tests.support import load_study, make_study

STUDY, WEIGHTS = nec()
CASE = case_of(STUDY, random_cases(STUDY, 1)[0]) | {"gestational_age": 26, "birth_weight": 725}
MODEL = with_covariance(STUDY, WEIGHTS, 0.01 * np.eye(22))
TRIAGE = load_study("triage", opt_out="Nobody")
CANDIDATES = case_of(TRIAGE, random_cases(TRIAGE, 1)[0])


def in_its_shape(record):
    plain_json = json.loads(json.dumps(record, allow_nan=False))
    return TypeAdapter(AssessmentRecord).validate_python(record) == plain_json


def table(recorder, cases):
    assessed = recorder.assessor.assess(recorder.reader.many(cases))
    table = recorder.table(assessed)
    return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]


def faults(read, case):
    with pytest.raises(InputError) as caught:
        read(case)
    return {problem.field: problem.message for problem in caught.value.problems}


def test_a_record_gives_back_the_case_and_says_what_experts_would_do():
    record = Recorder(MODEL).assess(CASE)
    assert in_its_shape(record)
    assert {row["factor"]: row["value"] for row in record["factors"]} == CASE
    assert (
        f"would choose “Surgery” in this case is {record['probability']:.0%}" in record["statement"]
    )
    assert "not guidance and not a prognosis" in record["statement"]
    assert "simulated" not in record["statement"]
    assert (record["notes"], record["unknowns"], record["outside_study"]) == ([], None, False)


def test_a_simulated_model_says_so_in_the_studys_language():
    model = plain(*nec(language="nl")).model_copy(update={"simulated": True})
    recorder = Recorder(model)
    record = recorder.assess(CASE)
    assert "zou kiezen" in record["statement"]
    assert "gesimuleerde" in record["statement"]
    assert (record["low"], record["simulated"]) == (None, True)
    assert "covariantie" in record["notes"][1]
    (row,) = table(recorder, [CASE])
    assert "gesimuleerde" in row["note"]


@pytest.mark.parametrize(("level", "text"), [("x", "is <1%"), ("y", "is >99%")])
def test_rounding_never_gives_none_or_all(level, text):
    study = make_study({"id": "a", "levels": ["x", "y"]}, positive="100%(s)")
    assert text in Recorder(plain(study, [-900, 1800])).assess({"a": level})["statement"]


def test_a_forbidden_case_is_assessed_and_marked():
    record = Recorder(MODEL).assess(CASE | {"gestational_age": 24, "birth_weight": 1500})
    assert record["outside_study"]
    assert "outside the study" in record["statement"]


AORTA = {"id": "aorta", "unit": "cm", "levels": [5, 7], "coding": "linear", "accepts": [3, 12]}


def test_a_value_beyond_the_levels_is_said_beside_the_number_and_beside_the_factor():
    recorder = Recorder(plain(make_study(AORTA), [-5, 1]))
    cases = [{"aorta": size} for size in (3.2, 5, 6.5, 12)]
    records = small, end, _, _ = list(recorder.assess_many(cases))
    assert in_its_shape(small)
    assert small["probability"] == end["probability"] == 0.5
    assert [record["outside_study"] for record in records] == [True, False, False, True]
    assert [record["factors"][0].get("taken_as") for record in records] == [5, None, None, 7]
    assert small["factors"][0]["value"] == 3.2
    assert re.search(r"aorta is 3.2\scm, .* that for 5\scm", small["notes"][0])
    assert small["notes"][0] in small["statement"]
    for row, record in zip(table(recorder, cases), records, strict=True):
        np.testing.assert_equal(row["aorta_taken_as"], record["factors"][0].get("taken_as", np.nan))
        assert (row["outside_study"], row["note"]) == (
            record["outside_study"],
            " ".join(record["notes"]),
        )


def test_a_value_beyond_the_levels_of_an_option_that_few_would_pick_is_said_too():
    recorder = Recorder(plain(make_study(AORTA, options=2), [1]))
    record = recorder.assess([{"aorta": None}, {"aorta": 3.2}])
    assert [option["outside_study"] for option in record["options"]] == [False, True]
    assert (record["option"], record["outside_study"]) == ("1", True)
    assert "aorta (Option 2) is 3.2" in record["statement"]


@pytest.mark.parametrize(
    ("source", "change", "words"),
    [
        ("imported", {"estimator": "imported"}, "imported"),
        ("imported", {"imported": True}, "imported"),
        ("updated", {"real_decisions": RealDecisions(count=30, weight=1)}, "real decisions"),
    ],
)
def test_a_model_that_is_not_the_panels_alone_does_not_pass_for_it(source, change, words):
    recorder = Recorder(MODEL.model_copy(update=change))
    record, (row,) = recorder.assess(CASE), table(recorder, [CASE])
    assert (record["source"], Recorder(MODEL).assess(CASE)["source"]) == (source, "panel")
    for text in (
        record["statement"],
        row["note"],
        recorder.wording.summary(record),
        recorder.wording.heading,
    ):
        assert words in text
        assert "panel" not in text


def test_an_unknown_factor_shows_where_knowing_it_could_lead():
    recorder = Recorder(MODEL)
    record = recorder.assess(CASE | {"sex": None, "cerebral_ultrasound": None})
    assert in_its_shape(record)
    assert record["unknowns"]["most_informative"] == "cerebral_ultrasound"
    assert "Interpretation of cerebral ultrasound" in record["notes"][0]
    best = recorder.assess(CASE | {"sex": None, "cerebral_ultrasound": "Good prognosis"})
    row = record["factors"][8]
    assert (row["value"], row["colour"]) == (None, "none")
    assert row["if_known"]["high"] == pytest.approx(best["probability"])


@pytest.mark.parametrize(
    ("change", "field", "words"),
    [
        ({"birth_wieght": 800}, "case.birth_wieght", "Did you mean 'birth_weight'"),
        ({"birth_weight": 0.8}, "case.birth_weight", "outside 500 to 1500 g"),
        ({"birth_weight": float("nan")}, "case.birth_weight", "outside"),
        ({"birth_weight": 10**400}, "case.birth_weight", "not a number"),
        ({"birth_weight": True}, "case.birth_weight", "not a number"),
        ({"birth_weight": [800]}, "case.birth_weight", "not a number"),
        ({"sex": "Gril"}, "case.sex", "not a level"),
        ({"sex": 1}, "case.sex", "not a level"),
    ],
)
def test_a_faulty_case_is_refused_by_name(change, field, words):
    assert words in faults(CaseReader(STUDY).one, CASE | change)[field]


def test_a_batch_names_the_faulty_case():
    lacking = {key: value for key, value in CASE.items() if key != "sex"}
    assert list(faults(CaseReader(STUDY).many, [CASE, lacking, 3])) == ["cases[1].sex", "cases[2]"]
    assert list(Recorder(MODEL).assess_many([])) == []


def test_rows_hold_the_numbers_of_the_records():
    recorder, cases = Recorder(MODEL), [CASE, CASE | {"sex": None}]
    rows = table(recorder, cases)
    for row, record in zip(rows, recorder.assess_many(cases), strict=True):
        assert [row[key] for key in ("probability", "low", "high", "note")] == [
            *(record[key] for key in ("probability", "low", "high")),
            " ".join(record["notes"]),
        ]
        assert row["birth_weight_contribution"] == record["factors"][2]["contribution"]
        assert row["birth_weight_colour"] == record["factors"][2]["colour"]


def test_a_set_of_candidates_leads_with_the_most_picked():
    recorder = Recorder(plain(TRIAGE, np.r_[-1, np.full(11, 0.5)]))
    case = [CANDIDATES[0], CANDIDATES[1] | {"urgency": None}, CANDIDATES[2]]
    record = recorder.assess(case)
    assert in_its_shape(record)
    assert record == recorder.assess(dict(zip("321", case[::-1], strict=True)))
    shares = {option["option"]: option["probability"] for option in record["options"]}
    assert sum(shares.values()) == pytest.approx(1)
    assert record["probability"] == shares[record["option"]] == max(shares.values())
    assert record["unknowns"]["most_informative_option"] == "2"
    rows = table(recorder, [case])
    assert [*(row["probability"] for row in rows), rows[0]["opt_out_probability"]] == list(
        shares.values()
    )
    assert "3 options" in faults(recorder.assess, case[:2])["case"]
    assert "3 options" in faults(recorder.assess, case[0])["case"]


def test_the_schema_states_levels_ranges_and_that_every_factor_is_needed():
    schema = case_schema(STUDY)
    assert schema["required"] == list(STUDY.factor_ids)
    assert schema["properties"]["sex"]["enum"] == ["Boy", "Girl", None]
    weight = schema["properties"]["birth_weight"]
    assert (weight["minimum"], weight["maximum"]) == (500, 1500)
    assert case_schema(TRIAGE)["oneOf"][0]["maxItems"] == 3

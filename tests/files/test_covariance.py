"""Published weights with their covariance, as Apollo, R and people write them."""

import numpy as np
import pytest
from scipy.special import expit

from panelwise.files.weights import read_weights
from panelwise_analysis import Assessor, import_model
from panelwise_design import Coding, InputError, Weights
from tests.files.samples import table
from tests.support import make_study

FACTORS = (
    {"id": "age", "levels": [40, 80], "coding": "linear"},
    {"id": "lungs", "levels": ["Good", "Very weak"]},
)
STUDY = make_study(*FACTORS)
WEIGHTS = "term,estimate\nconstant,1.5\nage,-0.02\nlungs=Very weak,-1\n"
MATRIX = np.array([[0.16, -0.002, -0.02], [-0.002, 4e-5, 0.0], [-0.02, 0.0, 0.09]])
PLAIN = "constant,age,lungs=Very weak\n0.16,-0.002,-0.02\n-0.002,4e-05,0\n-0.02,0,0.09\n"
APOLLO_WEIGHTS = """"","Estimate","Std.err.","t-ratio(0)","Rob.std.err.","Rob.t-ratio(0)"
"asc_no",0,NA,NA,NA,NA
"asc_yes",1.5,0.2,7.5,0.4,3.75
"b_lungs_good",0,NA,NA,NA,NA
"b_lungs_very_weak",-1,0.2,-5,0.3,-3.3
"b_age",-0.02,0.004,-5,0.00632,-3.2
"""
APOLLO = """"","asc_yes","b_lungs_very_weak","b_age"
"asc_yes",0.16,-0.02,-0.002
"b_lungs_very_weak",-0.02,0.09,0
"b_age",-0.002,0,4e-05
"""


def read(weights, covariance, study=STUDY):
    return read_weights(study, table(weights), table(covariance))


@pytest.mark.parametrize(
    ("weights", "covariance"),
    [
        (WEIGHTS, PLAIN),
        (WEIGHTS, "Table 3\n\n" + PLAIN.replace(",", ";").replace(".", ",")),
        (WEIGHTS, "constant,age,lungs=Very weak\n0.16\n-0.002,4e-05\n-0.02,0,0.09\n"),
        (
            WEIGHTS,
            "term,age,constant,lungsVery weak\n(Intercept),-0.002,0.16,-0.02\n"
            "age,4e-5,,\nlungsVery weak,0,,0.09\n",
        ),
        (WEIGHTS, APOLLO.removeprefix('"",')),
        (APOLLO_WEIGHTS, APOLLO),
        (WEIGHTS, "\n".join(",".join(row.split(",")[::-1]) + ",note" for row in APOLLO.split())),
        (
            APOLLO_WEIGHTS,
            ",asc_no,asc_yes,b_age,b_lungs_very_weak\nasc_no,NA,NA,NA,NA\nasc_yes,NA,0.16,-0.002,-0.02\nb_age,NA,-0.002,4e-5,0\nb_lungs_very_weak,NA,-0.02,0,0.09\n",
        ),
        (
            ",term,estimate\np,constant,1.5\nq,age,-0.02\nr,lungs=Very weak,-1\n",
            "p,q,r\n" + PLAIN.partition("\n")[2],
        ),
    ],
    ids=range(9),
)
def test_every_layout_gives_the_same_covariance(weights, covariance):
    found = read(weights, covariance)
    assert found.estimate.tolist() == [1.5, -0.02, -1]
    assert found.covariance == pytest.approx(MATRIX)
    assert found.se == pytest.approx(np.sqrt(MATRIX.diagonal()))


def test_apollos_robust_errors_are_preferred():
    assert read_weights(STUDY, table(APOLLO_WEIGHTS)).se.tolist() == [0.4, 0.00632, 0.3]


@pytest.mark.parametrize(
    ("keys", "names"),
    [
        (
            {"response": {"kind": "scale", "answers": ["Low", "Mid", "High"]}},
            "tau_need_1 tau_2 b_age beta_lungs_very_weak",
        ),
        ({"response": {"kind": "scale", "answers": [1, 2, 3]}}, "1|2 2|3 age lungs.very.weak"),
        (
            {"response": {"kind": "number", "low": 0, "high": 9}},
            "asc steepness b_age b_lungs_very_weak",
        ),
        (
            {"response": {"kind": "choice", "answers": ["Stop", "Trial", "Go on"]}},
            "asc_trial asc_go_on b_age_trial b_go_on_age "
            "b_lungs_very_weak_trial b_lungs_very_weak_go_on",
        ),
        ({"options": ["A", "B"]}, "asc_B b_age b_lungs_very_weak"),
    ],
)
def test_every_kind_of_answer_gets_intervals_from_apollos_names(keys, names):
    study, names = make_study(*FACTORS, **keys), names.split()
    estimate = np.arange(1, len(names) + 1) / np.where(np.char.count(names, "age"), 400, 4)
    rows = [f"{name},{weight}" for name, weight in zip(names, estimate, strict=True)]
    lines = [",".join(map(str, row)) for row in [names, *np.diag(estimate**2 / 100)]]
    weights = read("\n".join([",Estimate", *rows[::-1]]), "\n".join(lines), study)
    assert weights.estimate == pytest.approx(estimate)
    assert weights.se == pytest.approx(estimate / 10)
    case = study.scenarios(np.array([[40.0, 1], [80, 0]])[: study.kind.options])
    found = Assessor(import_model(study, weights)).assess(case)
    assert (found.low < found.high).all()


def test_the_interval_is_that_of_the_log_odds():
    found = Assessor(import_model(STUDY, read(WEIGHTS, PLAIN))).assess(np.array([[60.0, 1]]))
    row = np.array([1, 60, 1])
    ends = expit(-0.7 + 1.96 * np.sqrt(row @ MATRIX @ row) * np.array([-1, 1]))
    assert [found.low[0], found.high[0]] == pytest.approx(ends, abs=1e-3)


def test_a_covariance_is_carried_past_a_knockout():
    study = make_study(*FACTORS, knockouts=[{"when": "lungs == Good", "answer": "Yes"}])
    carried = np.array([[1, 0, 1], [0, 1, 0]])
    assert Coding(study).terms == ("constant", "age")
    assert read(WEIGHTS, PLAIN, study).covariance == pytest.approx(carried @ MATRIX @ carried.T)


@pytest.mark.parametrize(
    ("covariance", "cause"),
    [
        (APOLLO_WEIGHTS.replace('"asc_no",0,NA,NA,NA,NA\n', ""), "4 rows and 5 columns"),
        ("constant,age\n0.16,0\n0,0.1\n", "no column for 'lungs=Very weak'"),
        (PLAIN.replace("age", "height"), "'height' is not a term"),
        (PLAIN.replace("age", "intercept"), "more than one column"),
        (PLAIN.replace("0.09", "NA"), "no number for 'lungs=Very weak'"),
        (PLAIN.replace("0.09", "-0.09"), "variance of 'lungs=Very weak' is -0.09"),
        (PLAIN.replace("4e-05", "0.0000"), "give more digits"),
        (PLAIN.replace("\n-0.02", "\n0.02"), "one way round"),
        (PLAIN.replace("-0.02", "-0.2"), "correlation beyond"),
        (PLAIN.replace("-0.02", "-0.11"), "not positive definite"),
        ("constant,age,lungs=Very weak\n1,0.2,0\n0.2,1,0\n0,0,1\n", "correlations"),
        (PLAIN.replace("4e-05", "25000"), "not its Hessian"),
    ],
)
def test_what_is_no_covariance_is_refused_with_its_cause(covariance, cause):
    with pytest.raises(InputError, match=cause):
        read(APOLLO_WEIGHTS, covariance)


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        ({"kind": "scale", "answers": [1, 2, 3]}, "cuts must rise"),
        ({"kind": "number", "low": 0, "high": 1}, "'steepness' is -1"),
    ],
)
def test_imported_weights_that_give_negative_shares_are_refused(response, cause):
    with pytest.raises(InputError, match=cause):
        import_model(make_study(*FACTORS, response=response), Weights(np.array([1.0, -1, 0, 0])))

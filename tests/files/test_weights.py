import pytest

from panelwise.files.weights import read_weights
from panelwise.files.writing import write_table
from panelwise_design import Coding
from tests.files.samples import refusal, table
from tests.support import load_study, load_weights, make_study, study_path

NEC = load_study("nec")
CLEAN = study_path("nec-weights.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.upper(),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace("-", "−"),
        "Source:,Table 2\n" + CLEAN.replace("constant", "(Intercept)") + "sex=Boy,0\n",
        CLEAN.replace("birth_weight=", "Birth weight = ").replace("650", "650.0 g"),
    ],
    ids=range(6),
)
def test_every_form_of_the_weights_gives_the_same_numbers(content):
    weights = read_weights(NEC, table(content))
    assert weights.estimate.tolist() == load_weights("nec-weights", NEC).estimate.tolist()
    assert weights.se is None


def test_standard_errors_survive_a_round_trip():
    study = load_study("nec-levels")
    given = load_weights("nec-levels-bayes", study)
    rows = list(zip(Coding(study).terms, given.estimate.tolist(), given.se.tolist(), strict=True))
    back = read_weights(study, table(write_table(["term", "estimate", "se"], rows, "w.xlsx")))
    assert (back.estimate.tolist(), back.se.tolist()) == (
        given.estimate.tolist(),
        given.se.tolist(),
    )


def test_an_interaction_may_name_its_factors_in_either_order():
    factors = (
        {"id": "a", "levels": ["1:1", "1:2"]},
        {"id": "b", "levels": [1, 2], "coding": "linear"},
    )
    study = make_study(*factors, interactions=[["a", "b"]])
    content = "term,estimate\nb : a=1:2,4\nconstant,1\na=1:2,2\nb,3"
    assert read_weights(study, table(content)).estimate.tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("sex=Girl,0.020\n", "", "there is no row for 'sex=Girl'"),
        ("sex=Girl", "sex=Gril", "row 3, term: 'sex=Gril' is not a term. Did you mean 'sex=Girl'"),
        ("sex=Girl", "sex=Boy", "row 3, term: this is the factor's first level"),
        ("sex=Girl", "constant", "row 3, term: row 2 has this term too"),
        ("0.020", "", "row 3, estimate: there is no number"),
        ("0.020", "0.020*", "row 3, estimate: '0.020*' is not a number"),
    ],
)
def test_a_fault_in_the_weights_is_named(old, new, message):
    assert message in refusal(read_weights, NEC, table(CLEAN.replace(old, new)))

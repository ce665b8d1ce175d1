import itertools

import numpy as np
import pytest

from panelwise_design import (
    Coding,
    InputError,
    ProfileSpace,
    evaluate_design,
    make_design,
    parse_study,
)
from panelwise_design.designs import Design, check_allowed
from panelwise_design.protocol import Protocol
from panelwise_design.weights import Weights, on_asked_levels
from tests.protocols import WARD, settled_by_hand, ward


def refusal(**changes):
    with pytest.raises(InputError) as caught:
        ward(**changes)
    return str(caught.value)


def knockouts(*whens, answer="Withdraw"):
    return [{"when": when, "answer": answer} for when in whens]


@pytest.mark.parametrize(
    ("rules", "said"),
    [
        (knockouts("age > 70", answer="Withdrew"), "[0].answer: 'Withdrew' is not an answer. Did"),
        (
            knockouts("directive == Refused"),
            "[0].when: 'Refused' is not a level of Advance directive (`directive`)",
        ),
        (knockouts("age > 60 and age < 50"), "[0].when: no case that the study allows meets this"),
        (knockouts("age > 120"), "settles nothing"),
        (knockouts("age == 40 and frailty == Severe"), "settles nothing"),
        (knockouts("age <= 60", "age > 60"), "knockouts: these settle every scenario"),
        (["age > 70"], "a knockout is a set of keys"),
        ([{"when": "age > 70", "answer": "no", "reasons": "x"}], "Did you mean 'reason'?"),
        (
            knockouts("directive == Refuses") + knockouts("age <= 40", answer="Continue"),
            "knockout 1 give different answers where age is 40 and Advance directive is Refuses",
        ),
        (knockouts("age > 65") + knockouts("62 < age < 70", answer="yes"), "where age is 6"),
    ],
)
def test_a_faulty_knockout_is_refused_with_its_cause(rules, said):
    assert said in refusal(knockouts=rules)


def test_knockouts_are_refused_where_they_have_no_meaning():
    assert "knockouts: a protocol settles one patient's case" in refusal(options=2)
    assert "leave one level of Advance directive (`directive`)" in refusal(
        interactions=[["directive", "age"]]
    )


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ([1, 2], "there are 3 levels, and 2 here"),
        ([1, 0, 2], "'0' is not a number above zero"),
        ([1, -1, 2], "'-1' is not a number above zero"),
        ([1, "many", 2], "'many' is not"),
        ([1, True, 2], "'true' is not"),
        (["10%", 0.3, "60%"], "some have a % sign"),
        (5, "a number for each level"),
    ],
)
def test_faulty_frequencies_are_refused_with_their_cause(given, said):
    factors = [{"id": "a", "levels": [1, 2, 3], "frequencies": given}]
    with pytest.raises(InputError, match=r"factors\[0\].frequencies") as caught:
        parse_study({"id": "s", "title": "S", "question": "?", "factors": factors})
    assert said in str(caught.value)


@pytest.mark.parametrize("given", [[14, 5, 1], [0.7, 0.25, 0.05], ["70%", "25 %", "5,0%"]])
def test_counts_shares_and_percentages_give_the_same_ward(given):
    factors = [{"id": "a", "levels": [1, 2, 3], "frequencies": given}]
    space = ProfileSpace(
        parse_study({"id": "s", "title": "S", "question": "?", "factors": factors})
    )
    drawn = space.sample(20_000, np.random.default_rng(0), ward=True)[:, 0]
    assert np.bincount(drawn) / 20_000 == pytest.approx([0.7, 0.25, 0.05], abs=0.01)


def test_rulings_on_partly_known_cases_agree_with_trying_every_completion():
    known = [[*f.level_values, np.nan] for f in WARD.factors]
    cases = np.array(list(itertools.product(*known)))
    rulings = Protocol(WARD).rulings(cases)
    for case, settled, answer, bearing in zip(cases, *rulings, strict=True):
        options = [
            [v] if v == v else f.level_values for v, f in zip(case, WARD.factors, strict=True)
        ]
        every = np.array(list(itertools.product(*options)))
        allowed = every[~ProfileSpace(WARD).forbidden(every)]
        answers = {settled_by_hand(one) for one in (allowed if len(allowed) else every)}
        assert settled == (None not in answers), case
        assert answer == (answers.pop() if len(answers) == 1 and settled else -1), case
        assert bearing.any() == (answers != {None}), case


def test_a_long_chain_of_rules_is_checked_exactly():
    factors = [{"id": f"x{f}", "levels": [1, 2, 3]} for f in range(30)]
    study = {"id": "s", "title": "S", "question": "?", "factors": factors}
    study["forbid"] = [f"x{f} > x{f + 1}" for f in range(29)]
    parse_study(study | {"knockouts": knockouts("x0 == 2 and x29 == 2", answer="No")})
    with pytest.raises(InputError, match="settles nothing"):
        parse_study(study | {"knockouts": knockouts("x0 == 2 and x29 == 1", answer="No")})


def test_a_level_that_only_settled_cases_have_gets_no_weight():
    assert not [term for term in Coding(WARD).terms if "directive" in term]
    terms = Coding(ward(knockouts=knockouts("frailty == Fit"))).terms
    assert [term for term in terms if "frailty" in term] == ["frailty=Severe"]


@pytest.mark.parametrize("method", ["efficient", "orthogonal"])
def test_a_design_has_no_settled_scenario_and_every_other_level(method):
    design = make_design(WARD, 12, method=method)
    assert {settled_by_hand(one) for one in WARD.values(design.levels)} == {None}
    assert [len(set(column)) for column in design.levels.T] == [3, 3, 3, 2, 1]
    report = evaluate_design(WARD, design)
    assert report.warnings == ()
    assert np.isfinite(report.correlations).all()


def test_an_orthogonal_array_is_found_over_the_levels_that_are_asked():
    study = ward(forbid=[], knockouts=knockouts("directive == Refuses", "frailty == Fit"))
    assert evaluate_design(study, make_design(study, 36, method="orthogonal")).orthogonal


def test_a_design_from_elsewhere_with_a_settled_scenario_is_not_served():
    design = make_design(WARD, 12)
    levels = np.concatenate([design.levels, [[1, 1, 1, 1, 1]]])
    with pytest.raises(InputError, match="settles scenario 13"):
        check_allowed(WARD, levels)
    (warning,) = evaluate_design(WARD, Design(levels, np.zeros(13, dtype=int))).warnings
    assert warning == "In the design, though a knockout settles it: scenario 13."


@pytest.mark.parametrize(
    "when", ["frailty == Fit", "organs == 1 or directive == Absent", "age < 50"]
)
def test_weights_from_before_the_knockouts_say_the_same_of_every_case_that_is_left(when):
    crossed = [["frailty", "family"], ["age", "frailty"]]
    study = ward(knockouts=knockouts(when), interactions=crossed)
    whole, asked = Coding(ward(knockouts=[], interactions=crossed)), Coding(study)
    rng = np.random.default_rng(0)
    weights, cases = (
        rng.normal(size=len(whole.terms)),
        study.values(ProfileSpace(study).sample(60, rng)),
    )
    carried = on_asked_levels(Weights(weights), whole, asked).estimate
    assert asked.matrix(cases) @ carried == pytest.approx(whole.matrix(cases) @ weights)

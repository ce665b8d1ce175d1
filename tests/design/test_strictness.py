"""Rules that leave no design are refused while the study is written."""

import itertools

import numpy as np
import pytest

from panelwise_design import Coding, InputError, ProfileSpace, parse_study
from panelwise_design.doors import for_page
from panelwise_design.strictness import check_rules, check_rules_leave_room

FACTORS = [
    {"id": "lung_function", "label": "Lungs", "levels": ["Weak", "Fair", "Good"]},
    {"id": "on_oxygen", "label": "Oxygen", "levels": ["No", "Yes"]},
    {"id": "age_years", "label": "Age", "levels": [40, 60, 80], "coding": "linear"},
]
CROSSED = [["age_years", "on_oxygen"], ["lung_function", "on_oxygen"]]
CELL = "lung_function == Weak and on_oxygen == No"


def study(factors=FACTORS, **keys):
    return parse_study({"id": "s", "title": "T", "question": "Q?", "factors": factors} | keys)


def refused(*factors, **keys):
    with pytest.raises(InputError) as raised:
        check_rules(study(*factors, **keys))
    (problem,) = raised.value.problems
    return problem.field, for_page(problem.message)


def test_a_rule_that_excludes_a_level_names_the_level_and_the_rule():
    assert refused(forbid=[CELL, "age_years > 70"]) == (
        "forbid",
        "the rules exclude every scenario with 'Age: 80'. Remove that level, or loosen "
        "combination 2.",
    )


@pytest.mark.parametrize(
    ("keys", "rule"),
    [
        ({"forbid": [CELL]}, "combination 1"),
        ({"forbid": [CELL], "options": 2}, "combination 1"),
        ({"knockouts": [{"when": CELL, "answer": "No"}]}, "knockout 1"),
    ],
)
def test_an_interaction_with_an_empty_cell_names_the_cell(keys, rule):
    assert refused(interactions=CROSSED, **keys) == (
        "interactions[1]",
        "this interaction cannot be estimated, because the rules never show 'Lungs: Weak' with "
        f"'Oxygen: No'. Remove it, or loosen {rule}.",
    )


def test_a_straight_line_can_do_without_a_cell():
    check_rules(study(interactions=CROSSED, forbid=["age_years == 40 and on_oxygen == Yes"]))


def test_factors_too_many_to_list_are_judged_rule_by_rule():
    factors = [{"id": f"f{n}", "levels": [0, 1, 2]} for n in range(14)]
    chain = [f"f{n} == 0 and f{n + 1} == 2" for n in range(13)]
    check_rules(study(factors, forbid=chain))
    assert refused(factors, forbid=chain, interactions=[["f5", "f6"]])[0] == "interactions[0]"


def test_rules_are_refused_exactly_when_all_that_they_allow_falls_short():
    rng, outcomes = np.random.default_rng(0), set()
    every = np.array([*itertools.product(range(3), range(2), range(3))])
    conditions = [[f"{f['id']} == {level}" for level in f["levels"]] for f in FACTORS]
    for _ in range(60):
        pairs = [rng.choice(3, 2, replace=False) for _ in range(rng.integers(1, 5))]
        forbid = [" and ".join(rng.choice(conditions[f]) for f in pair) for pair in pairs]
        own = study(forbid=forbid, interactions=CROSSED[: rng.integers(3)])
        coding, space = Coding(own), ProfileSpace(own)
        left = every[~space.forbidden(own.values(every))]
        sound = np.linalg.matrix_rank(coding.matrix(own.values(left))) == len(coding.terms)
        sound &= [len(set(column)) for column in left.T] == [3, 2, 3]
        outcomes.add(sound)
        if sound:
            check_rules_leave_room(coding, space)
        else:
            with pytest.raises(InputError):
                check_rules_leave_room(coding, space)
    assert outcomes == {True, False}

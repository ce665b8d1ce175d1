"""The `forbid` language and the profiles that it leaves, against plain Python."""

import itertools
import operator
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from panelwise_design import Coding, InputError, ProfileSpace
from panelwise_design.constraints import Constraint
from panelwise_design.priors import default_prior
from panelwise_design.scenarios import ScenarioSpace
from tests.design.naive import grid_study
from tests.support import make_study

GRADES = ["Weak", "Fair enough", "Good"]
LEVELS = {"age": [28, 24, 26], "gain": [-1.5, 0, 25], "lung": GRADES, "heart": GRADES}
FACTORS = [{"id": name, "levels": levels} for name, levels in LEVELS.items()]
STUDY = make_study(*FACTORS)
GRID = np.indices([3] * 4).reshape(4, -1).T
PROFILES = [dict(zip(LEVELS, row, strict=True)) for row in itertools.product(*LEVELS.values())]
SIGNS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)


# Each strategy gives a rule's text, and the set of the profiles' numbers that it forbids.
def where(holds):
    return {n for n, profile in enumerate(PROFILES) if holds(profile)}


@st.composite
def comparisons(draw):
    name, sign = draw(st.sampled_from(list(LEVELS))), draw(st.sampled_from(list(SIGNS)))
    text = LEVELS[name] is GRADES
    rank, compare = GRADES.index if text else float, getattr(operator, SIGNS[sign])
    levels = st.sampled_from(LEVELS[name])
    value = draw(levels if text or sign in ("==", "!=") else levels | st.integers(-5, 30))
    match draw(st.sampled_from(["plain", "reversed", "factor", "in", "not in", "chain"])):
        case "plain":
            return f"{name} {sign} {value!r}", where(lambda p: compare(rank(p[name]), rank(value)))
        case "reversed":
            return f"{value!r} {sign} {name}", where(lambda p: compare(rank(value), rank(p[name])))
        case "factor":
            other = draw(st.sampled_from(["lung", "heart"] if text else ["age", "gain"]))
            return f"{name} {sign} {other}", where(lambda p: compare(rank(p[name]), rank(p[other])))
        case "chain":
            low, high = draw(levels), draw(levels)
            between = where(lambda p: rank(low) <= rank(p[name]) < rank(high))
            return f"{low!r} <= {name} < {high!r}", between
        case word:
            listed = draw(st.lists(levels, max_size=3))
            return f"{name} {word} {listed}", where(lambda p: (p[name] in listed) == (word == "in"))


def compounds(rules):
    def joined(word, combine):
        return st.lists(rules, min_size=2, max_size=3).map(
            lambda parts: (
                f" {word} ".join(f"({text})" for text, _ in parts),
                combine(*(forbidden for _, forbidden in parts)),
            )
        )

    negated = rules.map(lambda rule: (f"not ({rule[0]})", set(range(len(PROFILES))) - rule[1]))
    return negated | joined("and", set.intersection) | joined("or", set.union)


RULES = st.recursive(comparisons(), compounds, max_leaves=6)


@seeded
@given(st.lists(RULES, min_size=1, max_size=3))
def test_rules_forbid_what_plain_python_says(rules):
    study = make_study(*FACTORS, forbid=[text for text, _ in rules])
    expected = set().union(*(forbidden for _, forbidden in rules))
    space = ProfileSpace(study)
    assert set(np.flatnonzero(space.forbidden(study.values(GRID)))) == expected
    tabulated = ScenarioSpace(Coding(study), default_prior(study)).barred(GRID[:, None])
    assert set(np.flatnonzero(tabulated)) == expected
    if len(expected) == len(GRID):
        with pytest.raises(InputError, match="exclude every scenario"):
            space.sample(1, np.random.default_rng(0))
    else:
        assert space.size == len(GRID) - len(expected)
        drawn = space.sample(50, np.random.default_rng(0))
        assert expected.isdisjoint(drawn @ [27, 9, 3, 1])


WORDS = "age lung size Weak 'Weak' 24 -1 1e999 None == < in is not and or ( ) [ ] , . + - if \\ \0"


@seeded
@given(st.lists(st.sampled_from(WORDS.split(" ")), max_size=7).map(" ".join) | st.text(max_size=20))
def test_any_text_is_a_working_rule_or_an_input_error(text):
    try:
        rule = Constraint(text, STUDY)
    except InputError:
        return
    assert rule.holds(STUDY.values(GRID)).shape == (len(GRID),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("age = 24", "cannot be read"),
        ("", "cannot be read"),
        ("agee == 24", "Did you mean 'age'"),
        ("age == 25", "'25' is not a level of age"),
        ("age < 'Weak'", "Compare it with a number"),
        ("age < 1e999", "Compare it with a number"),
        ("lung == 'weak'", "Did you mean 'Weak'"),
        ("lung < age", "cannot be compared"),
        ("lung in 'Weak'", "needs a list"),
        ("age is 24", "not supported"),
        ("1 < 2", "must name a factor"),
        ("age", "not a comparison"),
        ("age + 1 > 25", "must name a factor"),
        ("age > len('a')", "compared with a number"),
        ("age.real > 1", "must name a factor"),
        ("not " * 30 + "age > 24", "nests at most"),
        ("(" * 500 + "age > 24" + ")" * 500, "cannot be read"),
        ("age > " + "-" * 1900 + "1", "compared with a number|cannot be read"),
        ("age > 24 or " * 200 + "age > 24", "at most 2000 characters"),
    ],
    ids=lambda text: text[:30],
)
def test_what_is_not_in_the_language_is_refused_with_a_remedy(text, message):
    with pytest.raises(InputError, match=message):
        Constraint(text, STUDY)


def test_a_one_word_level_needs_no_quotes_and_a_rule_may_span_lines():
    rule = Constraint("lung == Weak and\n  age > 24", STUDY)
    expected = where(lambda p: p["lung"] == "Weak" and p["age"] > 24)
    assert set(np.flatnonzero(rule.holds(STUDY.values(GRID)))) == expected


def test_rules_that_share_a_factor_tie_their_factors_together():
    study = grid_study([2] * 6, forbid=["f0 > f1", "f4 > f5", "f1 > f4"])
    assert [group.factors for group in ProfileSpace(study).groups] == [(0, 1, 4, 5), (2,), (3,)]


def test_profiles_are_drawn_evenly_from_the_allowed_ones():
    space = ProfileSpace(grid_study([3, 3], forbid="f0 > f1"))
    counts = Counter(map(tuple, space.sample(12_000, np.random.default_rng(0))))
    assert list(counts.values()) == pytest.approx([2_000] * 6, rel=0.08)


def test_a_huge_space_is_counted_and_sampled_without_being_listed():
    assert ProfileSpace(grid_study([4] * 100, "steps")).size == 4**100
    study = grid_study([3] * 30, forbid=[f"f{f} == f{f + 1} == 0" for f in range(29)], options=2)
    drawn = ProfileSpace(study).sample_scenarios(100, np.random.default_rng(0))
    assert drawn.shape == (100, 2, 30)
    assert not ((drawn[..., 1:] == 0) & (drawn[..., :-1] == 0)).any()


MANY_ONES = " and ".join(f"s{n} == 1" for n in range(20))


@pytest.mark.parametrize(
    ("rule", "idle"),
    [
        ("age == 40 and age == 80", True),
        ("age > 80", True),
        ("40 < age < 60 and s0 == 1", True),
        ("age in []", True),
        ("s0 > age", True),
        (f"age > 80 and {MANY_ONES}", True),
        ("age == 40 or age > 80", False),
        ("age >= 80 and s0 == 0", False),
        (MANY_ONES, False),
    ],
)
def test_a_rule_that_no_scenario_meets_is_found(rule, idle):
    symptoms = [{"id": f"s{n}", "levels": [0, 1]} for n in range(20)]
    study = make_study({"id": "age", "levels": [40, 60, 80]}, *symptoms, forbid=[rule])
    assert Constraint(rule, study).forbids_nothing() == idle

from collections import Counter

import numpy as np
import pytest

from panelwise.files.attributes import group_order, groups_of
from panelwise_design import InputError, parse_study
from tests.installation import SMALL


def asking(*questions):
    return parse_study(SMALL | {"about_experts": list(questions)})


def sizes(attribute, values, *questions):
    found = Counter(groups_of(asking(*questions), attribute, list(map(str, values))))
    return [(name, found[name]) for name in sorted(found, key=group_order)]


def test_a_number_falls_in_the_studys_bands_however_it_was_typed():
    asked = {"id": "Years", "kind": "number", "bands": [5, 15]}
    typed = ["4,5", "5", "14 jaar", "14.9", "15 yrs", "6 months", ""]
    expected = ("<5", "5–<15", "5–<15", "5–<15", "≥15", "6 months", "")
    assert groups_of(asking(asked), "years", typed) == expected


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([14] * 5, [("10–<15", 5)]),
        ([14] * 5 + [3] * 5, [("<10", 5), ("≥10", 5)]),
        (range(1, 31), [("<10", 9), ("10–<20", 10), ("≥20", 11)]),
        ([*range(1, 10), 2005], [("<6", 5), ("≥6", 5)]),
        (["3 years"] * 5 + ["14"] * 5, [("<10 years", 5), ("≥10 years", 5)]),
    ],
)
def test_without_bands_the_limits_are_round(values, expected):
    assert sizes("years", values) == expected


def test_no_band_is_too_small_to_be_shown():
    rng = np.random.default_rng(0)
    for experts in range(10, 60):
        values = rng.lognormal(rng.uniform(0, 6), 1, experts).round(2)
        found = sizes("score", values)
        assert len(found) == min(3, experts // 5) or experts < 20
        assert len(found) > 1
        assert min(size for _, size in found) >= 5


@pytest.mark.parametrize(
    ("attribute", "values", "asked"),
    [
        ("centre", [101, 205], ()),
        ("ward nr", [4, 7], ()),
        ("cohort", [1, 2], ()),
        ("years", ["0-5", "6-10"], ()),
        ("years", [3, 14], ({"id": "years"},)),
    ],
)
def test_codes_and_text_stay_as_they_are(attribute, values, asked):
    assert sizes(attribute, values * 5, *asked) == [(str(value), 5) for value in values]


@pytest.mark.parametrize(
    ("question", "field", "fault"),
    [
        ({"id": "Age"}, "id", "in use"),
        ({"id": "x", "kind": "choice", "answers": ["A", "a"]}, "answers", "twice"),
        ({"id": "x", "response": {"kind": "choice"}}, "answers", "at least 2"),
        ({"id": "x", "answers": ["A", "B"]}, "answers", "only a choice"),
        ({"id": "x", "kind": "number", "bands": [10, 5]}, "bands", "low to high"),
        ({"id": "x", "kind": "number", "high": 9, "bands": [10]}, "bands", "highest"),
        ({"id": "x", "kind": "number", "band": [10]}, "band", "Did you mean 'bands'"),
    ],
)
def test_a_question_that_cannot_be_asked_is_refused(question, field, fault):
    with pytest.raises(InputError, match=fault) as error:
        asking(question)
    assert error.value.problems[0].field == f"about_experts[0].{field}"

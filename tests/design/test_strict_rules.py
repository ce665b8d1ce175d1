"""Studies whose rules allow a tiny part of a huge grid."""

from itertools import combinations, pairwise
from math import comb

import numpy as np
import pytest

from panelwise_design import InputError, ProfileSpace, make_design, parse_study


def study_of(factors, levels, forbid):
    own = [{"id": f"f{f}", "levels": list(range(levels)), "coding": "linear"} for f in factors]
    return parse_study(
        {"id": "strict", "title": "Strict", "question": "Treat?", "factors": own, "forbid": forbid}
    )


def rising(count):
    return [f"f{a} > f{b}" for a, b in pairwise(range(count))]


ONE_SYMPTOM = [f"f{a} == 1 and f{b} == 1" for a, b in combinations(range(20), 2)]
CHAIN = "not " + " <= ".join(f"f{f}" for f in range(14))


@pytest.mark.parametrize(
    ("study", "allowed"),
    [
        (study_of(range(14), 3, rising(14)), 120),
        (study_of(range(14), 3, [CHAIN]), 120),
        (study_of([*range(0, 30, 2), *range(1, 30, 2)], 3, rising(30)), comb(32, 2)),
        (study_of(range(20), 2, ONE_SYMPTOM), 21),
    ],
)
def test_the_few_allowed_profiles_are_all_found(study, allowed):
    space = ProfileSpace(study)
    (group,) = space.groups
    assert space.size == len(np.unique(group.allowed, axis=0)) == allowed
    assert not space.forbidden(study.values(group.allowed)).any()


@pytest.mark.parametrize(
    "study", [study_of(range(14), 3, rising(14)), study_of(range(20), 2, ONE_SYMPTOM)]
)
def test_they_give_a_design(study):
    levels = make_design(study, 21, blocks=1).levels
    assert len(np.unique(levels, axis=0)) == 21
    assert not ProfileSpace(study).forbidden(study.values(levels)).any()


def test_too_many_to_list_and_too_few_to_hit_by_chance_are_still_drawn():
    study = study_of(range(16), 8, rising(16))
    levels = ProfileSpace(study).sample(2000, np.random.default_rng(0))
    assert (np.diff(levels, axis=1) >= 0).all()
    # Among all rising rows, the mean level at place k is 7k/17.
    assert levels.mean(axis=0) == pytest.approx(7 * np.arange(1, 17) / 17, abs=0.15)


def test_a_refusal_names_a_few_rules():
    study = study_of(range(20), 2, [*ONE_SYMPTOM, "f18 == 0", "f19 == 0"])
    with pytest.raises(InputError, match=r"exclude every scenario: .* and 187 more .*\. Loosen"):
        ProfileSpace(study).sample(1, np.random.default_rng(0))

"""Blocks that differ around a common core."""

from functools import cache
from itertools import combinations

import numpy as np
import pytest

from panelwise_design import Coding, InputError, ProfileSpace, default_blocks, limits
from panelwise_design.designs import Design, make_design, replace_scenario
from panelwise_design.evaluation import evaluate_design
from tests.design import naive
from tests.design.naive import grid_study
from tests.support import load_study, load_weights


@cache
def nec():
    study = load_study("nec")
    return study, make_design(study, 35, blocks=15, core=7)


def sets(design):
    return [
        {row.tobytes() for row in design.levels[design.block == b]} for b in np.unique(design.block)
    ]


@pytest.mark.parametrize("kind", naive.KINDS)
def test_blocks_share_their_core_and_nothing_else(kind):
    study = naive.mixed_study(forbid=["weeks == 24 and grams >= 800"], **naive.KINDS[kind])
    design = make_design(study, 8, blocks=4, core=3)
    blocks = sets(design)
    assert [len(block) for block in blocks] == [8] * 4
    assert (len(set.intersection(*blocks)), len(set.union(*blocks))) == (3, 3 + 4 * 5)
    assert design.in_core().sum() == 3 * 4
    assert evaluate_design(study, design).warnings == ()


def test_it_is_more_efficient_than_random_scenarios_and_covers_every_allowed_pair_of_levels():
    study, design = nec()
    random = ProfileSpace(study).sample(20_000, np.random.default_rng(0))
    errors = [
        evaluate_design(study, d).d_error for d in (design, Design(random[:525], design.block))
    ]
    assert errors[0] < 0.9 * errors[1]
    different = np.unique(design.levels, axis=0)
    for a, b in combinations(range(len(study.factors)), 2):
        shown, even = (
            np.bincount(10 * x[:, a] + x[:, b], minlength=100) / len(x) for x in (different, random)
        )
        assert (shown >= 0.4 * even).all()


def test_every_block_has_an_easy_yes_and_an_easy_no_by_weights_that_the_design_never_saw():
    study, design = nec()
    odds = (
        Coding(study).matrix(study.values(design.levels))
        @ load_weights("nec-weights", study).estimate
    )
    by_block = (odds - odds.mean()).reshape(15, 35)
    assert by_block.max(axis=1).min() > 3
    assert by_block.min(axis=1).max() < -3


def test_a_small_study_shows_all_that_it_has_and_none_twice_in_a_block():
    study = grid_study([2, 3, 3])
    assert default_blocks(study, 10) == (3, 3)
    design = make_design(study, 10, blocks=5, core=3)
    assert [len(block) for block in sets(design)] == [10] * 5
    assert len(set.union(*sets(design))) == 18
    assert default_blocks(study, 18) == (1, None)


@pytest.mark.parametrize(("scenarios", "expected"), [(35, (20, 7)), (8, (20, 3)), (1, (42, 0))])
def test_the_default_has_a_fifth_in_its_core_and_can_estimate_the_model(scenarios, expected):
    study = grid_study([3] * 10)
    assert default_blocks(study, scenarios) == expected
    assert default_blocks(study, 300)[0] * 300 <= limits.SCENARIOS


@pytest.mark.parametrize("levels", [[3] * 5, [2, 3, 3]])
@pytest.mark.parametrize("of_core", [True, False])
def test_what_is_struck_out_leaves_every_block_and_the_core_keeps_its_size(levels, of_core):
    study = grid_study(levels)
    design = make_design(study, 10, blocks=4, core=3)
    index = int(np.flatnonzero(design.in_core() == of_core)[0])
    blocks = sets(replace_scenario(study, design, index))
    assert design.levels[index].tobytes() not in set.union(*blocks)
    assert [len(block) for block in blocks] == [10] * 4
    assert len(set.intersection(*blocks)) >= 3


def test_a_core_that_leaves_too_little_is_refused_with_what_would_do():
    study = grid_study([3] * 10)
    with pytest.raises(InputError, match="give 0 to 7"):
        make_design(study, 8, blocks=3, core=8)
    with pytest.raises(InputError, match=r"^.*14 different.*11 or more per expert.*6 blocks"):
        make_design(study, 8, blocks=3, core=5)
    with pytest.raises(InputError, match="orthogonal"):
        make_design(study, 12, blocks=3, core=3, method="orthogonal")

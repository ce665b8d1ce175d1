"""What every design promises, and the refusals where it cannot."""

import numpy as np
import pytest

from panelwise_design import Coding, InputError, ProfileSpace, Weights
from panelwise_design.designs import Design, make_design, replace_scenario
from panelwise_design.evaluation import evaluate_design
from panelwise_design.orthogonal import is_orthogonal
from tests.design import naive
from tests.design.naive import grid_study
from tests.support import load_study, make_study

METHODS = ["efficient", "orthogonal"]


def distinct(levels):
    return len({row.tobytes() for row in levels})


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", naive.KINDS)
def test_designs_obey_the_rules_and_show_every_level_without_repeats(kind, method):
    rules = ["weeks == 24 and grams >= 800", "site == 'East' and lung < 'Fair'"]
    study = naive.mixed_study(forbid=rules, interactions=[["lung", "weeks"]], **naive.KINDS[kind])
    design = make_design(study, 7, blocks=2, method=method)
    assert design.levels.shape == (14, *study.scenario_shape)
    assert design.block.tolist() == [0] * 7 + [1] * 7
    assert not ProfileSpace(study).forbidden(study.values(design.levels)).any()
    assert distinct(design.levels) == 14
    for f, factor in enumerate(study.factors):
        assert set(design.levels[..., f].flat) == set(range(len(factor.levels)))


def test_middle_levels_of_linear_factors_are_shown_so_that_a_curve_can_be_fitted():
    levels = make_design(grid_study([4] * 5, coding="linear"), 32).levels
    assert min(np.bincount(column, minlength=4).min() for column in levels.T) >= 2
    free = grid_study([4] * 5)
    assert np.linalg.matrix_rank(Coding(free).matrix(free.values(levels))) == 16


def test_a_level_that_one_profile_in_a_thousand_allows_is_found():
    others = " or ".join(f"f{f} != 0" for f in range(1, 7))
    study = grid_study([3] * 7, forbid=[f"f0 == 2 and ({others})"])
    assert [2, 0, 0, 0, 0, 0, 0] in make_design(study, 20).levels.tolist()


def test_a_rule_too_wide_to_tabulate_is_obeyed():
    study = grid_study(
        [3] * 11, forbid=[" and ".join(f"f{f} != 1" for f in range(11))], coding="steps"
    )
    assert (make_design(study, 14).levels == 1).any(axis=1).all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("options", [2, 3, ["A", "B"]])
def test_no_option_is_best_on_every_factor_and_no_two_are_the_same(options, method):
    study = grid_study([2, 2, 3], direction="raises", options=options)
    levels = make_design(study, 12, method=method).levels
    for scenario in levels:
        assert distinct(scenario) == len(scenario)
        assert not (scenario == scenario.max(axis=0)).all(axis=1).any()
    if isinstance(options, int):
        assert len({frozenset(map(tuple, scenario)) for scenario in levels}) == 12


def test_a_prior_says_which_option_is_best_where_no_direction_does():
    study = grid_study([2, 2, 3], options=2)
    levels = make_design(study, 12, prior=Weights(np.array([0.01, -0.01, 0.02, 0.01]))).levels
    merit = np.stack([levels[..., 0], -levels[..., 1], np.take([0, 2, 1], levels[..., 2])], axis=-1)
    gaps = merit[:, 0] - merit[:, 1]
    assert ((gaps > 0).any(axis=1) & (gaps < 0).any(axis=1)).all()


def test_blocks_too_short_for_the_model_share_it_and_show_each_level_equally():
    report = evaluate_design(study := load_study("nec"), make_design(study, 12, blocks=3))
    differences = [max(level.by_block) - min(level.by_block) for level in report.level_counts]
    assert max(differences) <= 2
    assert np.mean(differences) < 0.8


def test_a_full_factorial_splits_into_exactly_balanced_blocks():
    design = make_design(grid_study([3, 3, 3]), 9, blocks=3)
    for block in range(3):
        for column in design.levels[design.block == block].T:
            assert np.bincount(column).tolist() == [3, 3, 3]


def test_a_seed_repeats_the_design_and_another_does_not():
    study, prior = grid_study([3, 3, 4, 2]), Weights(np.full(9, 0.2), np.full(9, 0.3))
    one, again, other = (make_design(study, 6, blocks=2, prior=prior, seed=s) for s in (5, 5, 6))
    assert np.array_equal(one.levels, again.levels)
    assert not np.array_equal(one.levels, other.levels)


@pytest.mark.parametrize("method", METHODS)
def test_progress_rises_to_one(method):
    told = []
    make_design(grid_study([3, 3, 4, 2]), 14, method=method, progress=told.append)
    assert len(told) > 2
    assert told == sorted(told)
    assert told[-1] == 1


@pytest.mark.parametrize(
    ("counts", "scenarios"),
    [([3] * 4, 9), ([2, 3, 3, 3, 3], 18), ([2] * 12, 20), ([4, 4, 2, 2], 16), ([2, 3, 5], 30)],
)
def test_orthogonal_gives_an_orthogonal_array_where_one_fits(counts, scenarios):
    levels = make_design(grid_study(counts, coding="steps"), scenarios, method="orthogonal").levels
    assert np.allclose(np.corrcoef(levels.T), np.eye(len(counts)))
    assert all(np.ptp(np.bincount(column)) == 0 for column in levels.T)
    assert is_orthogonal(levels)


def test_orthogonal_never_builds_a_large_factorial(monkeypatch):
    for name in ("gsd", "fullfact"):
        monkeypatch.setattr(f"pydoe.{name}", lambda *_: pytest.fail("a factorial was built"))
    report = evaluate_design(
        study := load_study("nec"), make_design(study, 36, method="orthogonal")
    )
    assert not report.orthogonal
    assert report.largest_correlation < 0.3


@pytest.mark.parametrize(
    ("study", "asked", "message"),
    [
        (load_study("nec"), {"scenarios": 10}, "22 weights: the minimum is 22.*use 3 blocks"),
        (load_study("nec"), {"scenarios": 7, "blocks": 3}, "minimum is 22.*8 or more per expert"),
        (load_study("triage"), {"scenarios": 5}, "the minimum is 6"),
        (grid_study([6, 2], "steps"), {"scenarios": 4}, "show every level: the minimum is 6"),
        (grid_study([3, 3]), {"scenarios": 10}, "maximum for this study is 9"),
        (
            grid_study([3, 3], forbid="f0 == f1 == 0"),
            {"scenarios": 5, "blocks": 2},
            "8, which is 4",
        ),
        (grid_study([2, 2], options=2), {"scenarios": 7}, "maximum for this study is 6"),
        (grid_study([2], options=3), {"scenarios": 2}, "no set of 3 different options"),
        (
            grid_study([3, 3], forbid="f0 == 1"),
            {"scenarios": 6},
            "every scenario with 'f0: 1' .`f0=1`",
        ),
        (
            grid_study([2] * 3, forbid="f0 != f1"),
            {"scenarios": 4},
            "f0 and f1 change together.*cannot be told",
        ),
        (
            grid_study([2] * 11, forbid="f3 != f4"),
            {"scenarios": 14},
            "make f3 and f4 change.*combination 1",
        ),
        (
            grid_study([2, 2, 3], forbid="f0 == f1 == 1", interactions=[["f0", "f1"]]),
            {"scenarios": 8},
            "interaction cannot be estimated, because the rules never show 'f0: 1'",
        ),
        (load_study("nec"), {"scenarios": 0}, "scenarios: 0 is too few"),
        (load_study("nec"), {"scenarios": 30, "blocks": 0}, "blocks: 0 is too few"),
        (load_study("nec"), {"scenarios": 30, "blocks": 10**9}, "the maximum is 2000"),
        (load_study("nec"), {"scenarios": 30, "seed": -1}, "seed: -1"),
        (load_study("nec"), {"scenarios": 30, "method": "best"}, "method: 'best'"),
        (load_study("nec"), {"scenarios": 30, "prior": Weights(np.ones(3))}, "each of the 22"),
        (
            grid_study([2, 2]),
            {"scenarios": 3, "prior": Weights(np.ones(3), np.array([0, -1, 0]))},
            "'f0=1' has estimate 1 and se -1",
        ),
        (
            make_study({"id": "grams", "levels": [500, 800, 1500], "coding": "linear"}),
            {"scenarios": 3, "prior": Weights(np.array([0.0, 1.0]))},
            "per unit of the value",
        ),
    ],
)
def test_what_cannot_be_made_is_refused_with_what_could(study, asked, message):
    with pytest.raises(InputError, match=message):
        make_design(study, **asked)


def test_a_replacement_is_unlike_what_was_struck_out_and_costs_little():
    study = load_study("nec-levels", forbid="gestational_age <= 24 and birth_weight >= 1500")
    first = design = make_design(study, 18, blocks=2)
    struck = []
    for _ in range(3):
        design, old = replace_scenario(study, design, 4, avoid=struck), design.levels[4]
        struck.append(old)
        assert (design.levels[4] != struck).sum(axis=1).min() >= 14 // 3
    assert np.array_equal(np.delete(design.levels, 4, 0), np.delete(first.levels, 4, 0))
    assert np.array_equal(design.block, first.block)
    assert not evaluate_design(study, design).warnings
    assert naive.d_error(study, design.levels) < 1.03 * naive.d_error(study, first.levels)


def test_a_struck_out_set_does_not_come_back_in_another_order():
    study = grid_study([2, 2], options=2)
    design = make_design(study, 5)
    other = replace_scenario(study, design, 0)
    assert len({frozenset(map(tuple, s)) for s in [*design.levels, other.levels[0]]}) == 6
    with pytest.raises(InputError, match="every scenario that the study allows"):
        replace_scenario(study, other, 0, avoid=[design.levels[0][::-1].tolist()])


@pytest.mark.parametrize(
    ("coding", "message"), [("levels", "'f0: 1' .`f0=1`"), ("steps", "never be shown")]
)
def test_a_scenario_that_nothing_can_stand_in_for_is_not_replaced(coding, message):
    study = grid_study([3, 3], coding, forbid="f0 == 1 and f1 != 0")
    design = Design(np.array([[1, 0], [0, 0], [0, 1], [0, 2], [2, 0]]), np.zeros(5, dtype=int))
    with pytest.raises(InputError, match=message):
        replace_scenario(study, design, 0)
    with pytest.raises(InputError, match="has 5 scenarios"):
        replace_scenario(study, design, 5)

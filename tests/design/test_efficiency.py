"""The search finds good designs, by a criterion computed independently."""

import itertools

import numpy as np
import pytest

from panelwise_design import Coding, ProfileSpace, Weights
from panelwise_design.designs import make_design
from panelwise_design.information import Basis
from panelwise_design.priors import default_prior, draw_weights
from panelwise_design.scenarios import ScenarioSpace
from panelwise_design.search.exchanges import Exchanges
from panelwise_design.search.moves import MoveMaker
from tests.design import naive
from tests.support import load_study, load_weights, make_study


@pytest.mark.parametrize(
    ("name", "scenarios", "prior", "target"),
    [
        ("nec-levels", 35, None, 0.620),
        ("nec-levels", 35, "nec-levels-prior", 0.720),
        ("nec-levels", 35, "nec-levels-bayes", 0.815),
        ("triage", 24, None, 0.2310),
        ("triage", 24, "triage-bayes", 0.350),
    ],
)
def test_default_settings_beat_the_reference_d_errors(name, scenarios, prior, target):
    study = load_study(name)
    weights = prior and load_weights(prior, study)
    design = make_design(study, scenarios, prior=weights)
    assert naive.d_error(study, design.levels, weights) < target


def test_a_small_design_is_the_best_of_all_possible_ones():
    study, prior = naive.grid_study([2, 2, 3]), Weights(np.array([-1.0, 0.7, 1.5, -0.4, 1.1]))
    profiles = np.indices([2, 2, 3]).reshape(3, -1).T
    best = min(
        naive.d_error(study, profiles[list(rows)], prior)
        for rows in itertools.combinations(range(12), 6)
    )
    found = make_design(study, 6, prior=prior)
    assert naive.d_error(study, found.levels, prior) == pytest.approx(best)


@pytest.mark.parametrize("kind", naive.KINDS)
def test_corrected_gains_equal_determinants_computed_anew(kind):
    study, rng = naive.mixed_study(**naive.KINDS[kind]), np.random.default_rng(0)
    coding, prior = Coding(study), default_prior(study)
    basis, space = Basis(coding), ScenarioSpace(coding, prior)
    levels = space.pool(60, rng)
    sizes = np.abs(space.rows(levels)).reshape(-1, len(coding.terms)).max(axis=0)
    draws = draw_weights(Weights(prior.estimate, 0.3 / sizes), 4, rng)
    moves = MoveMaker(space, rng).draw(12)

    def log_det(design):
        shaped = design if study.option_names else design[:, 0]
        return np.linalg.slogdet(naive.information(study, shaped, draws))[1].mean()

    def candidates(scenarios):
        return basis.contrasts(moves.apply(levels[scenarios]))

    exchanges = Exchanges(
        basis.kind, basis.contrasts(levels), candidates(slice(3)), basis.weights(draws)
    )
    for s, m in [(0, 1), (2, 5), (0, 9), (1, 12)]:
        before = log_det(levels)
        levels[s] = moves.apply(levels[s : s + 1])[0, m]
        assert exchanges.exchange(s, m) == pytest.approx(log_det(levels) - before, abs=2e-3)
        exchanges.offer(slice(s, s + 1), candidates(slice(s, s + 1)))
    gains, before = exchanges.gains(), log_det(levels)
    for s, m in np.ndindex(gains.shape):
        changed = levels.copy()
        changed[s] = moves.apply(levels[s : s + 1])[0, m]
        assert gains[s, m] == pytest.approx(log_det(changed) - before, abs=2e-3)


def test_units_change_neither_the_design_nor_its_efficiency():
    def design(weights, years):
        study = make_study(
            {"id": "weight", "levels": weights, "coding": "quadratic", "direction": "raises"},
            {"id": "year", "levels": years, "coding": "quadratic", "direction": "lowers"},
            {"id": "sex", "levels": ["Boy", "Girl"]},
            interactions=[["weight", "sex"]],
        )
        return study, make_design(study, 16).levels

    tame, in_kilos = design([0.5, 0.65, 0.8, 1.5], [0, 1, 2, 3])
    _, in_milligrams = design([5e5, 6.5e5, 8e5, 1.5e6], [2020, 2021, 2022, 2023])
    errors = [naive.d_error(tame, rows, default_prior(tame)) for rows in (in_kilos, in_milligrams)]
    assert errors[1] == pytest.approx(errors[0], rel=0.005)


def test_a_determinant_too_small_for_a_float_is_still_improved():
    factors = [{"id": f"f{f}", "levels": [0, 1e-9], "coding": "linear"} for f in range(23)]
    study = make_study(*factors)
    levels = make_design(study, 40).levels
    assert np.linalg.det(naive.information(study, levels, np.zeros((1, 24)))[0]) == 0
    random = ProfileSpace(study).sample(40, np.random.default_rng(0))
    assert naive.d_error(study, levels) < 0.8 * naive.d_error(study, random)


def test_a_design_too_large_to_search_at_once_nears_the_orthogonal_bound():
    study = naive.grid_study([3] * 20)
    bound = 4 / 90 * 3 ** (60 / 41)
    assert bound <= naive.d_error(study, make_design(study, 90).levels) < 1.03 * bound


def test_a_large_pick_one_design_nears_the_orthogonal_bound():
    study, bound = naive.grid_study([3] * 12, options=3), 27**0.5 / 40
    assert bound <= naive.d_error(study, make_design(study, 40).levels) < 1.03 * bound


def test_declared_directions_give_a_better_design_for_the_published_weights():
    study = load_study("nec")
    published = load_weights("nec-weights", study)
    directed = make_design(study, 35).levels
    blind = make_design(study, 35, prior=Weights(np.zeros(22))).levels
    assert naive.d_error(study, directed, published) < 0.9 * naive.d_error(study, blind, published)

"""The design report, the priors behind it, and the check that weights can be estimated."""

import numpy as np
import pytest

from panelwise_design import Coding, InputError, ProfileSpace, Weights
from panelwise_design.designs import Design
from panelwise_design.evaluation import DesignReport, evaluate_design
from panelwise_design.identification import check_identified
from panelwise_design.priors import default_prior, draw_weights
from tests.design import naive
from tests.design.naive import grid_study
from tests.support import load_study, load_weights, make_study


def random_design(study, count, blocks=1):
    levels = ProfileSpace(study).sample_scenarios(count, np.random.default_rng(1))
    return Design(levels, np.arange(count) % blocks)


def one_block(rows):
    return Design(np.array(rows), np.zeros(len(rows), dtype=int))


@pytest.mark.parametrize("kind", naive.KINDS)
def test_the_report_agrees_with_the_textbook_formulas_for_one_expert(kind):
    study = naive.mixed_study(**naive.KINDS[kind])
    design, prior = random_design(study, 60, blocks=2), default_prior(study)
    report = evaluate_design(study, design)
    assert report.prior == "directions"
    assert report.d_error == pytest.approx(2 * naive.d_error(study, design.levels, prior))
    assert report.d_error_zero == pytest.approx(2 * naive.d_error(study, design.levels))
    per_expert = naive.information(study, design.levels, prior.estimate[None])[0] / 2
    errors = [weight.se for weight in report.standard_errors]
    assert errors == pytest.approx(np.sqrt(np.linalg.inv(per_expert).diagonal()), rel=1e-5)
    profiles = design.levels.reshape(-1, 5)
    assert np.allclose(report.correlations, np.corrcoef(profiles.T))
    assert [c.count for c in report.level_counts[:4]] == np.bincount(profiles[:, 0]).tolist()
    assert DesignReport.model_validate_json(report.model_dump_json()) == report


def test_expected_errors_are_those_that_statsmodels_finds_on_answers_in_the_expected_shares():
    import statsmodels.api as sm

    study = load_study("nec")
    design, prior = random_design(study, 80), load_weights("nec-weights", study)
    x = Coding(study).matrix(study.values(design.levels))
    shares = 1 / (1 + np.exp(-x @ prior.estimate))
    reference = sm.Logit(shares, x).hessian(prior.estimate)
    errors = [weight.se for weight in evaluate_design(study, design, prior).standard_errors]
    assert errors == pytest.approx(np.sqrt(np.linalg.inv(-reference).diagonal()))


def test_a_bayesian_d_error_is_the_geometric_mean_over_draws():
    study = load_study("triage")
    design, prior = random_design(study, 24), load_weights("triage-bayes", study)
    report = evaluate_design(study, design, prior)
    assert report.prior == "bayesian"
    assert report.d_error == pytest.approx(naive.d_error(study, design.levels, prior), rel=0.01)
    assert report.d_error > 1.05 * naive.d_error(study, design.levels, Weights(prior.estimate))


def test_the_faults_of_a_design_from_elsewhere_are_named():
    study = grid_study([3, 2], "steps", "raises", options=2, forbid="f0 == 0 and f1 == 0")
    fair, dominant, twins = [[0, 1], [2, 0]], [[2, 1], [0, 0]], [[2, 0], [2, 0]]
    assert evaluate_design(study, one_block([fair, dominant, twins, fair[::-1]])).warnings == (
        "'f0: 1' (`f0=1`) is never shown.",
        "In the design, against a rule in forbid: scenario 2.",
        "A repeat within its block: scenario 4.",
        "Two options are the same: scenario 3.",
        "One option is best on every factor: scenario 2, 3.",
    )


def test_a_scenario_common_to_two_blocks_is_no_repeat():
    design = Design(np.array([[0], [1], [0]]), np.array([0, 0, 1]))
    warnings = evaluate_design(grid_study([2]), design).warnings
    assert warnings == ("Blocks differ in size, from 1 to 2 scenarios.",)


def test_no_correlation_does_not_make_a_design_orthogonal():
    report = evaluate_design(grid_study([3, 2], "steps"), one_block([[0, 0], [1, 1], [2, 0]]))
    assert (report.largest_correlation, report.orthogonal) == (0, False)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            [[0, 0], [1, 1], [0, 0]],
            "the weights 'f0: 1', 'f1: 1' .`f0=1, f1=1`. cannot be told apart",
        ),
        ([[0, 0], [1, 0], [1, 0]], "'f1: 1' .`f1=1`. cannot be estimated"),
        ([[0, 1], [1, 1], [1, 1]], "the weights 'constant', 'f1: 1' .* cannot be told apart"),
        ([[0, 0], [1, 2], [0, 1]], "f1 has levels 0 to 1 only"),
        ([[0, 0, 0]], "this study's factors"),
    ],
)
def test_a_design_that_cannot_estimate_the_model_is_refused_by_name(rows, message):
    with pytest.raises(InputError, match=message):
        evaluate_design(grid_study([2, 2]), one_block(rows))


def test_separate_ties_are_named_separately():
    x = np.random.default_rng(0).integers(2, size=(40, 5)).astype(float)
    x[:, 1], x[:, 3] = x[:, 0], x[:, 2]
    coding = Coding(grid_study([2] * 5))
    with pytest.raises(
        InputError,
        match=r"'f0: 1', 'f1: 1' .`f0=1, f1=1`. cannot .*; the weights 'f2: 1', 'f3: 1' ",
    ):
        check_identified(coding, coding.rows(x))


def test_a_factor_that_is_the_same_for_all_options_cannot_be_estimated():
    coding = Coding(grid_study([2, 2], options=2))
    values = np.array([[[0, 0], [1, 0]], [[1, 1], [0, 1]]], dtype=float)
    with pytest.raises(
        InputError, match=r"^'f1: 1' .`f1=1`. cannot be estimated.*between the options"
    ):
        check_identified(coding, coding.rows(values))


def test_awkward_units_are_not_taken_for_a_tie():
    study = make_study({"id": "year", "levels": [2020, 2021, 2022], "coding": "quadratic"})
    plain = grid_study([3], "quadratic")
    design = one_block([[0], [1], [2]])
    assert evaluate_design(study, design).d_error == pytest.approx(
        naive.d_error(plain, design.levels)
    )


@pytest.mark.parametrize("coding", ["levels", "steps", "linear", "quadratic", "log"])
@pytest.mark.parametrize("levels", [[500, 800, 1500], [1500, 800, 500]])
@pytest.mark.parametrize(("direction", "sign"), [("raises", 1), ("lowers", -1)])
def test_the_default_prior_follows_the_listed_order_modestly(coding, levels, direction, sign):
    study = make_study({"id": "g", "levels": levels, "coding": coding, "direction": direction})
    utility = Coding(study).matrix(np.array(levels, float)[:, None]) @ default_prior(study).estimate
    assert (sign * np.diff(utility) > 0).all()
    assert np.ptp(utility) == pytest.approx(1)
    assert utility.mean() == pytest.approx(0, abs=1e-9)


def test_the_default_prior_is_zero_without_directions_and_stays_modest_with_many():
    assert not default_prior(load_study("nec-levels")).estimate.any()
    study = grid_study([3] * 100, direction="raises")
    x = Coding(study).matrix(study.values(random_design(study, 2000).levels))
    assert (x @ default_prior(study).estimate).std() < 2


def test_by_default_opting_out_is_as_good_as_the_average_option():
    study = grid_study([3, 3], direction="raises", options=2, opt_out="Neither")
    utility = Coding(study).matrix(np.ones((2, 2))) @ default_prior(study).estimate
    assert np.ptp(utility) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("count", [4, 32])
def test_draws_have_the_mean_and_spread_of_the_prior(count):
    prior = Weights(np.arange(6.0), np.array([0, 1, 2, 1, 1, 0.5]))
    rng = np.random.default_rng(0)
    draws = np.concatenate([draw_weights(prior, count, rng) for _ in range(500)])
    assert np.allclose(draws[:count].mean(axis=0), prior.estimate)
    assert draws.std(axis=0) == pytest.approx(prior.se, rel=0.05)

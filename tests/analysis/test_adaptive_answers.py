"""What is computed from an adaptive survey's answers is right, or is not offered."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from panelwise_analysis import Assessor, FitOptions, fit
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.data.choices import Choices
from panelwise_analysis.estimators.adaptivity import is_adaptive
from panelwise_analysis.fitting.comparison import compare_models
from panelwise_analysis.fitting.holdout import given_earlier_answers
from panelwise_analysis.fitting.suggestions import suggest_terms
from panelwise_analysis.models.population import Population
from panelwise_analysis.simulation import simulate_panel
from panelwise_design import Coding, InputError
from tests.analysis.adaptive_surveys import adaptive_survey
from tests.analysis.answer_sets import column, fitted, numeric_study

STUDY = numeric_study(6)
WEIGHTS = np.array([0.0, 1.3, -1.0, 0.8, -0.6, 0.4, 0.2])


def experts(count):
    return simulate_panel(STUDY, WEIGHTS, count, constant=0.0, leniency_sd=1.0)


@cache
def answers():
    """As a table from elsewhere has them: with nothing to say that they are adaptive."""
    return replace(adaptive_survey(experts(30), 16), adaptive=False)


@cache
def model():
    return fit(STUDY, answers())


def test_the_default_fit_recovers_the_weights_and_the_shares():
    everyone, cases = experts(4000), random_cases(STUDY, 300)
    truth, found = everyone.weights.mean(axis=0)[1:], model().weights[1:]
    assert column(found) @ truth / (truth @ truth) == pytest.approx(1, abs=0.2)
    assert ((column(found, "low") < truth) & (truth < column(found, "high"))).sum() >= 5
    assessed, shares = Assessor(model()).assess(cases), everyone.share(cases)
    assert np.mean((assessed.low < shares) & (shares < assessed.high)) > 0.9


def test_nothing_that_pools_the_experts_is_offered():
    assert model().fit.adaptive
    assert (model().ml, model().fit.bic, model().fit.likelihood_ratio) == (None, None, None)
    assert all(row.experts >= 27 for row in model().scenarios)
    default, *others = compare_models(STUDY, answers()).models
    assert default.rho2 == model().fit.rho2
    assert all("biases" in row.reason for row in others)


@pytest.mark.parametrize(
    "options",
    [{"estimator": "ml"}, {"estimator": "firth"}, {"model": "mixed"}, {"model": "latent"}],
)
def test_maximum_likelihood_is_refused(options):
    with pytest.raises(InputError, match="chosen from that expert's earlier answers"):
        fit(STUDY, answers(), FitOptions(**options))


def test_rho2_can_be_set_beside_that_of_a_fixed_design():
    fixed = fitted(STUDY, experts(300).answer(random_cases(STUDY, 150))).fit
    assert not fixed.adaptive
    assert model().fit.rho2 == pytest.approx(fixed.rho2, abs=0.07)
    assert fixed.rho2_random == pytest.approx(fixed.rho2, abs=0.03)


def test_held_out_experts_show_an_accurate_model_as_calibrated():
    assert model().fit.held_out.calibration_slope == pytest.approx(1, abs=0.2)


def test_straight_codings_pass_their_tests_and_no_term_is_suggested():
    assert min(row.test.p for row in model().linearity) > 0.05 / len(model().linearity)
    assert not suggest_terms(STUDY, answers()).suggestions


@pytest.mark.parametrize("blocks", [1, 2, 40])
def test_fixed_and_random_designs_are_not_taken_for_adaptive(blocks):
    values = random_cases(STUDY, 12 * blocks)
    for seed in range(10):
        given = experts(40).answer(values, block=np.arange(len(values)) % blocks, seed=seed)
        assert not is_adaptive(Choices.of(Coding(STUDY), given))


def test_a_prediction_given_earlier_answers_follows_bayes_rule():
    coding, values = Coding(STUDY), random_cases(STUDY, 3)
    schools = np.stack([WEIGHTS, -WEIGHTS])
    population = Population.from_arrays(coding, schools[None], share=np.array([0.7, 0.3]))
    found = given_earlier_answers(population, values, np.array([1, 0, 1]), np.array([4, 4, 9]))
    yes = 1 / (1 + np.exp(-coding.matrix(values) @ schools.T))
    after_a_yes = yes[0] * [0.7, 0.3] / (yes[0] @ [0.7, 0.3])
    expected = [yes[0] @ [0.7, 0.3], yes[1] @ after_a_yes, yes[2] @ [0.7, 0.3]]
    assert found[:, 1] == pytest.approx(expected)

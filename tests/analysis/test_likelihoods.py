"""Each likelihood against a naive version, and its derivatives against finite differences."""

import numpy as np
import pytest
from scipy.integrate import quad

from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.data.choices import Choices
from panelwise_analysis.estimators.class_likelihood import ClassLikelihood
from panelwise_analysis.estimators.likelihood import Likelihood, likelihood_of
from panelwise_analysis.estimators.nodes import make_nodes
from panelwise_analysis.estimators.nonlinear import NonlinearLikelihood
from panelwise_analysis.estimators.panel_likelihood import PanelLikelihood
from panelwise_analysis.models.nested import Nested
from panelwise_analysis.models.regret import Regret
from panelwise_analysis.numerics.optimiser import (
    Evaluation,
    NotConverged,
    checked_inverse,
    maximise,
)
from panelwise_design import Coding
from panelwise_design.softmax import log_softmax
from tests.analysis.answer_sets import finite_differences, make_answers, numeric_study
from tests.analysis.known_panels import FACTOR_NESTS, NAMED_NESTS, naive_nested, naive_regret
from tests.support import make_study

YES_NO = numeric_study(2)
PICK_ONE = make_study(
    {"id": "a", "levels": ["Low", "Medium", "High"]},
    {"id": "b", "levels": [1, 2, 4], "coding": "log"},
    options=["Left", "Middle", "Right"],
    opt_out="None",
    interactions=[["a", "b"]],
)


def some_choices(study):
    """Four experts with unequal numbers of answers, in mixed order."""
    rng = np.random.default_rng(0)
    expert = rng.permutation(np.repeat(np.arange(4), [3, 9, 6, 12]))
    choice = rng.integers(len(study.choices), size=30)
    return Choices.of(Coding(study), make_answers(random_cases(study, 30), choice, expert))


def some_parameters(count):
    return np.random.default_rng(1).normal(0, 0.5, count)


def assert_derivatives(objective, theta):
    at = objective(theta)
    slopes = finite_differences(lambda t: objective(t).value, theta)
    assert at.gradient == pytest.approx(slopes, abs=1e-6)
    if at.curvature is not None:
        bends = finite_differences(lambda t: objective(t).gradient, theta)
        assert at.curvature == pytest.approx(-bends, abs=1e-6)


def chance_of_answers(choices, expert, weights):
    rows = np.flatnonzero(choices.expert == expert)
    odds = np.exp(choices.x[choices.scenario[rows]] @ weights)
    return np.prod(odds[np.arange(len(rows)), choices.choice[rows]] / odds.sum(axis=1))


@pytest.mark.parametrize("study", [YES_NO, PICK_ONE])
@pytest.mark.parametrize("function", [Likelihood.evaluate, Likelihood.penalised])
def test_logit_derivatives(study, function):
    choices = some_choices(study)
    theta = some_parameters(len(choices.terms))
    assert_derivatives(lambda t: function(likelihood_of(choices), t), theta)


@pytest.mark.parametrize(
    ("rule", "study"), [(Regret, PICK_ONE), (Nested, NAMED_NESTS), (Nested, FACTOR_NESTS)]
)
def test_nested_and_regret_derivatives(rule, study):
    choices = some_choices(study)
    model = NonlinearLikelihood(rule(choices.coding), choices)
    assert_derivatives(
        lambda t: model.evaluate(choices.counts, t), some_parameters(len(model.terms))
    )


@pytest.mark.parametrize(
    ("study", "random"), [(YES_NO, [0]), (YES_NO, [0, 2]), (PICK_ONE, [1]), (PICK_ONE, [0, 3, 5])]
)
def test_mixed_derivatives(study, random):
    choices = some_choices(study)
    theta = some_parameters(len(choices.terms) + len(random))
    panel = PanelLikelihood(choices, np.array(random), make_nodes(len(random), 50, 0))
    panel.adapt(theta)
    assert_derivatives(lambda t: panel.evaluate(t, information=True).total(), theta)


@pytest.mark.parametrize("study", [YES_NO, PICK_ONE])
def test_latent_derivatives(study):
    choices = some_choices(study)
    size = len(choices.terms)
    classes = ClassLikelihood.of(choices, np.array([True, False, True, True]), np.zeros(size))
    assert_derivatives(classes.evaluate, some_parameters(3 * size + 2))


def test_adaptive_quadrature_matches_a_general_integrator():
    choices, theta = some_choices(YES_NO), np.array([0.3, -0.5, 0.4, 2.5])
    panel = PanelLikelihood(choices, np.array([0]), make_nodes(1, 500, 0))
    panel.adapt(theta)

    def integrand(z, expert):
        weights = theta[:3] + np.array([theta[3] * z, 0, 0])
        return chance_of_answers(choices, expert, weights) * np.exp(-z * z / 2) / np.sqrt(2 * np.pi)

    naive = [quad(integrand, -8, 8, args=(e,), epsabs=0)[0] for e in range(4)]
    assert panel.evaluate(theta).log_likelihood == pytest.approx(np.log(naive), abs=1e-5)


def test_adaptive_draws_match_a_dense_grid():
    choices, theta = some_choices(numeric_study(3, options=3)), some_parameters(6)
    panel = PanelLikelihood(choices, np.arange(3), make_nodes(3, 2000, 0))
    panel.adapt(theta)
    z = np.indices((15, 15, 15)).reshape(3, -1).T * 0.6 - 4.2
    density = np.exp(-np.square(z).sum(axis=1) / 2)
    chances = [chance_of_answers(choices, 1, theta[:3] + theta[3:] * point) for point in z]
    naive = np.log(np.average(chances, weights=density))
    assert panel.evaluate(theta).log_likelihood[1] == pytest.approx(naive, abs=0.005)


def test_the_latent_likelihood_mixes_whole_experts():
    choices, theta = some_choices(YES_NO), some_parameters(7)
    second = 1 / (1 + np.exp(-theta[6]))
    naive = [
        (1 - second) * chance_of_answers(choices, e, theta[:3])
        + second * chance_of_answers(choices, e, theta[3:6])
        for e in range(4)
    ]
    classes = ClassLikelihood.of(choices, np.ones(4, dtype=bool), np.zeros(3))
    assert classes.membership(theta).log_likelihood == pytest.approx(np.log(naive))


def probabilities(rule, values, weights):
    return np.exp(log_softmax(rule.utilities(values, np.array([weights]))[0]))


def test_regret_is_chorus_formula():
    study, weights = numeric_study(3, options=4), [1.2, -0.8, 0.5]
    values = random_cases(study, 10)
    naive = np.array([naive_regret(profiles, weights) for profiles in values])
    assert probabilities(Regret(Coding(study)), values, weights) == pytest.approx(naive)


def test_regret_does_not_depend_on_the_reference_level():
    def shares(levels, values, weights):
        study = make_study({"id": "a", "levels": levels}, options=3)
        return probabilities(Regret(Coding(study)), np.array([values], float)[..., None], weights)

    assert shares(["x", "y", "z"], [0, 1, 2], [1.0, 3.0]) == pytest.approx(
        shares(["y", "x", "z"], [1, 0, 2], [-1.0, 2.0])
    )


def test_nests_of_levels_follow_the_options_of_each_scenario():
    coding, weights = Coding(FACTOR_NESTS), [0.5, 0.8, -0.6, 0.4, 0.3]
    values = random_cases(FACTOR_NESTS, 10)
    naive = [
        naive_nested(row, [*wards, "out"], {0: 0.3, 1: 0.3, "out": 1})
        for row, wards in zip(coding.matrix(values) @ weights[:4], values[..., 2], strict=True)
    ]
    assert probabilities(Nested(coding), values, weights) == pytest.approx(np.array(naive))


def test_a_search_without_a_maximum_fails():
    optimum = maximise(lambda t: Evaluation(t[0], np.ones(1), np.eye(1)), np.zeros(1))
    with pytest.raises(NotConverged, match="still rising"):
        optimum.checked()


def test_a_flat_top_names_the_parameters_that_it_leaves_open():
    information = np.array([[1.0, 0, 0], [0, 2, 2], [0, 2, 2]])
    with pytest.raises(NotConverged, match="settle b, c"):
        checked_inverse(information, ["a", "b", "c"], ", ".join)

"""Scales and numbers by maximum likelihood."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from panelwise_analysis.data.choices import Choices
from panelwise_analysis.estimators.class_likelihood import ClassLikelihood
from panelwise_analysis.estimators.likelihood import likelihood_of
from panelwise_analysis.estimators.mixed import random_terms
from panelwise_analysis.estimators.nodes import make_nodes
from panelwise_analysis.estimators.panel_likelihood import PanelLikelihood
from panelwise_analysis.fitting.comparison import compare_models
from panelwise_analysis.fitting.order import order_notes
from panelwise_analysis.fitting.suggestions import suggest_terms
from panelwise_analysis.models.model import parse_model
from panelwise_analysis.models.options import FitOptions
from panelwise_analysis.models.population import Population
from panelwise_analysis.simulation import simulate_panel
from panelwise_design import Coding, InputError
from tests.analysis.answer_sets import by_term, column, fitted, make_answers, note_codes, public_set
from tests.analysis.graded_panels import NUMBER, SCALE, graded_answers, true_weights, with_given
from tests.analysis.test_likelihoods import assert_derivatives

PUBLIC = ["verbagg_graded", "gambles_graded"]


@pytest.mark.parametrize("name", PUBLIC)
def test_the_ordered_logit_agrees_with_clm(name):
    study, answers, reference = public_set(name)
    model, clm = fitted(study, answers), reference["ordered_logit"]
    assert by_term(model.weights) == pytest.approx(clm["coef"], abs=1e-4)
    assert by_term(model.weights, "se_classical") == pytest.approx(clm["se"], rel=1e-4)
    assert model.fit.log_likelihood == pytest.approx(clm["loglik"], abs=1e-4)
    assert model.fit.rho2 == pytest.approx(
        1 + clm["loglik"] / len(answers) / np.log(len(study.choices))
    )
    assert "extreme_weights" not in note_codes(model)
    totals = np.bincount(answers.choice)
    assert model.fit.constant_log_likelihood == pytest.approx(
        totals @ np.log(totals / len(answers))
    )


@pytest.mark.parametrize("name", PUBLIC)
def test_the_mixed_ordered_logit_agrees_with_clmm(name):
    study, answers, reference = public_set(name)
    model, clmm = fitted(study, answers, "mixed"), reference["random_intercept"]
    assert by_term(model.weights) == pytest.approx(clmm["coef"], abs=1e-3)
    assert by_term(model.differences) == pytest.approx({"sd(constant)": clmm["sd"]}, abs=1e-3)
    assert model.fit.log_likelihood == pytest.approx(clmm["loglik"], abs=1e-3)
    saved = Population.from_model(parse_model(model.model_dump()))
    log_odds = Coding(study).contrasts(answers.values[:1])[0] @ column(model.weights)
    experts = stats.norm.ppf((np.arange(2000) + 0.5) / 2000, scale=clmm["sd"])
    at_least = saved.predict(answers.values[:1])[0, :0:-1].cumsum()[::-1]
    assert at_least == pytest.approx(expit(log_odds[:, None] + experts).mean(axis=1), abs=2e-3)


def test_a_number_agrees_with_survreg():
    """R's survival 3.5-3, `dist = "logistic"`, on the positions of each number less and plus 5.

    At 0 and at 100 the outer end is open.
    """
    n = np.arange(48)
    values = np.column_stack([n % 3, n // 3 % 3, n // 9 % 3])
    numbers = np.clip(10.0 * (2 + values @ [2, -2, 1] + n * 7 % 5), 0, 100)
    model = fitted(NUMBER, with_given(NUMBER, make_answers(values, 0 * n, n % 4), numbers))
    constant, *factors, scale = -0.562140, 1.044773, -0.971794, 0.469077, 0.438928
    alone, maximum = -113.890842, -83.856567
    assert column(model.weights) == pytest.approx(np.r_[constant, 1, factors] / scale, abs=1e-4)
    assert model.fit.aic == pytest.approx(10 - 2 * maximum, abs=1e-4)
    assert model.fit.likelihood_ratio.statistic == pytest.approx(2 * (maximum - alone), abs=1e-4)


def test_a_numbers_rho_squared_is_about_its_bands():
    figures = fitted(NUMBER, graded_answers(NUMBER)).fit
    assert figures.rho2 == pytest.approx(figures.rho2_random, abs=0.03)


@pytest.mark.parametrize("study", [SCALE, NUMBER])
def test_derivatives_hold_also_where_an_answer_is_unused(study):
    answers = graded_answers(study, 4, 10)
    choices = Choices.of(Coding(study), answers.subset(answers.choice != 2))
    weights, random = true_weights(study), random_terms(choices.coding, ("constant", "a"))
    assert_derivatives(likelihood_of(choices).evaluate, weights)
    assert_derivatives(likelihood_of(choices).penalised, weights)
    classes = ClassLikelihood.of(choices, np.ones(4, dtype=bool), weights)
    assert_derivatives(classes.evaluate, np.r_[weights, 1.2 * weights, 0.3])
    for terms in (random, random_terms(choices.coding, None)):
        panel = PanelLikelihood(choices, terms, make_nodes(len(terms)))
        panel.adapt(theta := np.append(weights, np.full(len(terms), 0.3)))
        assert_derivatives(lambda t, own=panel: own.evaluate(t, information=True).total(), theta)


@pytest.mark.parametrize("study", [SCALE, NUMBER])
def test_errors_count_experts(study):
    answers = graded_answers(study, 20, 60, leniency_sd=1.5, weight_sd=0.5)
    without_each = [
        likelihood_of(Choices.of(Coding(study), answers.subset(answers.expert != e))).refit()[0]
        for e in range(20)
    ]
    weights = fitted(study, answers).weights
    assert column(weights, "se") == pytest.approx(np.std(without_each, axis=0) * 19**0.5, rel=0.15)
    assert weights[0].se > 1.5 * weights[0].se_classical


@pytest.mark.parametrize("kind", ["logit", "mixed", "latent"])
def test_unused_answers_get_next_to_no_share_and_leave_the_weights_alone(kind):
    answers = graded_answers(SCALE)
    merged = np.array([0, 1, 1, 2, 2])[answers.choice]
    three = SCALE.response.model_copy(update={"answers": ("1", "2", "4"), "yes_from": None})
    options = {"classes": 1} if kind == "latent" else {}
    used = fitted(
        SCALE.model_copy(update={"response": three}),
        replace(answers, choice=merged),
        kind,
        **options,
    )
    model = fitted(SCALE, replace(answers, choice=np.array([0, 1, 3])[merged]), kind, **options)
    assert "Nobody answered 3; 5." in " ".join(note.text for note in model.notes)
    assert (model.estimator, model.separation) == ("ml", None)
    assert column(model.weights)[4:] == pytest.approx(column(used.weights)[2:], abs=0.02)
    assert (np.diff(column(model.weights)[:4]) > 0).all()
    assert Population.from_model(model).predict(answers.values).mean(axis=0)[[2, 4]].max() < 0.003
    assert model.fit.held_out is not None


@pytest.mark.parametrize(("study", "top"), [(SCALE, 4), (SCALE, 3), (NUMBER, 100)])
def test_a_level_that_always_gets_the_highest_answer_has_a_finite_weight(study, top):
    factors = (*study.factors[:2], study.factors[2].model_copy(update={"coding": "levels"}))
    answers = graded_answers(study)
    given = answers.choice if answers.number is None else answers.number
    given = np.where(answers.values[:, 2] == 2, top, np.minimum(given, top)).astype(float)
    answers = with_given(study, answers, given)
    study = study.model_copy(update={"factors": factors})
    model = fitted(study, answers)
    assert (model.estimator, model.separation.levels) == ("firth", ["c=2"])
    weight = model.weights[-1]
    assert 2 < weight.low < weight.estimate < 12
    assert weight.high - weight.estimate > weight.estimate - weight.low
    with pytest.raises(InputError, match=r"\(`c=2`\) always went the same way"):
        fitted(study, answers, "mixed")


def test_numbers_at_the_limits_only_or_in_one_band_can_be_fitted():
    answers = graded_answers(NUMBER)
    for number in (100.0 * (answers.number > 50), answers.number / 50):
        model = fitted(NUMBER, with_given(NUMBER, answers, number))
        assert (column(model.weights)[1:3] > 0).all()
        assert ("unused_answers" in note_codes(model)) == (number.max() == 100)
    with pytest.raises(InputError, match="every answer is '50'"):
        fitted(NUMBER, replace(answers, number=np.full(len(answers), 50.0)))


def test_experts_of_a_number_differ_in_level_and_in_spread():
    model = fitted(NUMBER, graded_answers(NUMBER, 40, 40, weight_sd=0, cut_sd=0.3), "mixed")
    expected = {"sd(constant)": 0.7, "sd(steepness)": 0.6}
    assert by_term(model.differences) == pytest.approx(expected, abs=0.2)
    assert column(model.weights) == pytest.approx(true_weights(NUMBER), abs=0.25)


def test_a_single_cut_cannot_be_random():
    with pytest.raises(InputError, match=r"'cut@2' is no term or factor.*'constant'"):
        fitted(SCALE, graded_answers(SCALE), "mixed", random=("cut@2",))


@pytest.mark.parametrize("study", [SCALE, NUMBER])
def test_two_schools_are_told_from_one_and_a_bend_from_a_line(study):
    answers = graded_answers(study, leniency_sd=0.1, weight_sd=0, cut_sd=0)
    values = answers.values.copy()
    values[answers.expert < 5, 0] = 2 - values[answers.expert < 5, 0]
    kinds = [FitOptions(model=kind, estimator="ml") for kind in ("logit", "mixed", "latent")]
    assert compare_models(study, replace(answers, values=values), kinds).best_by_bic == 2
    values = answers.values.copy()
    values[:, 0] = np.array([0, 2, 1])[values[:, 0].astype(int)]
    tests = fitted(study, replace(answers, values=values)).linearity
    assert [row.test.p < 0.01 for row in tests] == [True, False, False]


@pytest.mark.parametrize("study", [SCALE, NUMBER])
def test_a_factor_that_draws_answers_to_the_middle_is_named(study):
    answers = graded_answers(study, 15, 35)
    assert order_notes(answers, Choices.of(Coding(study), answers), None) == []
    drawn = (answers.values[:, 2] == 2) & (np.arange(len(answers)) % 2 == 0)
    given = (
        np.where(drawn, 2, answers.choice)
        if answers.number is None
        else np.where(drawn, 50, answers.number)
    )
    model = fitted(study, with_given(study, answers, given))
    assert [n.values["factors"] for n in model.notes if n.code == "order_broken"] == [("c",)]


@pytest.mark.parametrize("study", [SCALE, NUMBER])
def test_an_interaction_is_suggested(study):
    crossed = study.model_copy(update={"interactions": (("b", "c"),)})
    panel = simulate_panel(crossed, np.append(true_weights(study), -1.0), 12, constant=0)
    found = suggest_terms(study, panel.answer(np.indices([3, 3, 3], float).reshape(3, -1).T))
    assert [one.change.factors for one in found.suggestions] == [("b", "c")]

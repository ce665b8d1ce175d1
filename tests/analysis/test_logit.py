"""The pooled logit against R and statsmodels, and its statistics against their definitions."""

from dataclasses import replace

import numpy as np
import pytest

from panelwise_analysis.assessing.assessor import Assessor
from panelwise_analysis.bayes.posterior import RUN
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.data.choices import Choices
from panelwise_analysis.estimators.logit import maximise_logit
from panelwise_analysis.estimators.pooled import statsmodels_logit
from panelwise_analysis.fitting.entry import choose_estimator, fit
from panelwise_analysis.models.options import FitOptions
from panelwise_design import Coding, InputError
from tests.analysis.answer_sets import (
    answers_from,
    by_term,
    column,
    fitted,
    make_answers,
    note_codes,
    numeric_study,
    public_set,
    utilities_of,
)
from tests.analysis.nec_panels import nec_answers, nec_scenarios, nec_study
from tests.support import make_study

YES_NO = ["verbagg", "mixed_gambles", "immigration"]


def like_r(values):
    return pytest.approx(values, rel=1e-4, abs=1e-7)


@pytest.fixture(scope="module")
def nec_model():
    return fitted(nec_study(), nec_answers(15))


def small_panel(experts=6, seed=0):
    study = numeric_study(2)
    values = random_cases(study, 20)
    odds = utilities_of(Coding(study).matrix(values), np.tile([-0.2, 0.8, -0.6], (experts, 1)))
    return study, answers_from(values, odds, np.random.default_rng(seed))


@pytest.mark.parametrize("name", YES_NO)
def test_weights_errors_and_freedom_agree_with_glm_and_clubsandwich(name):
    study, answers, reference = public_set(name)
    model, logit, clustered = (
        fitted(study, answers),
        reference["logit"],
        reference["cluster_robust"],
    )
    assert model.estimator == "ml"
    assert by_term(model.weights) == like_r(logit["coef"])
    assert by_term(model.weights, "se_classical") == like_r(logit["se"])
    assert by_term(model.weights, "se") == like_r(clustered["se_cr2"])
    assert by_term(model.weights, "df") == like_r(clustered["df_cr2_satterthwaite"])
    assert model.fit.log_likelihood == pytest.approx(logit["loglik"])
    assert model.fit.null_log_likelihood == pytest.approx(logit["loglik_zero"])
    assert model.fit.constant_log_likelihood == pytest.approx(logit["loglik_constant"])


@pytest.mark.parametrize("name", YES_NO)
def test_firth_agrees_with_brglm2(name):
    study, answers, reference = public_set(name)
    model = fitted(study, answers, estimator="firth")
    assert (model.estimator, model.separation) == ("firth", None)
    assert by_term(model.weights) == like_r(reference["firth"]["coef"])
    assert by_term(model.weights, "se_classical") == like_r(reference["firth"]["se"])


@pytest.mark.parametrize("estimator", ["firth", "ml"])
def test_separated_answers_are_named_and_fitted_as_logistf_does(estimator):
    study, answers, reference = public_set("endometrial")
    model, firth = fitted(study, answers, estimator=estimator), reference["firth"]
    assert model.estimator == "firth"
    assert (model.separation.terms, model.separation.levels) == (["NV"], ["NV=1"])
    assert by_term(model.weights) == like_r(firth["coef"])
    assert by_term(model.weights, "se") == like_r(firth["se"])
    assert by_term(model.weights, "low") == like_r(firth["profile_ci95_lower"])
    assert by_term(model.weights, "high") == like_r(firth["profile_ci95_upper"])
    assert by_term(model.weights, "p") == like_r(firth["p_profile"])
    assert model.fit.log_likelihood == pytest.approx(firth["loglik"])


@pytest.mark.parametrize("name", ["train", "electricity", "kidney_allocation"])
def test_the_multinomial_logit_agrees_with_mlogit(name):
    study, answers, reference = public_set(name)
    model, logit = fitted(study, answers), reference["conditional_logit"]
    assert by_term(model.weights) == like_r(logit["coef"])
    assert by_term(model.weights, "se_classical") == like_r(logit["se"])
    assert model.fit.log_likelihood == pytest.approx(logit["loglik"])
    assert model.fit.null_log_likelihood == pytest.approx(logit["loglik_zero"])


def test_our_optimiser_finds_the_weights_that_statsmodels_finds():
    choices = Choices.of(Coding(nec_study()), nec_answers(15))
    ours = maximise_logit(choices.x, choices.counts).theta
    assert ours == pytest.approx(statsmodels_logit(choices.x, choices.counts).theta, abs=1e-6)


def test_fit_statistics_agree_with_statsmodels_and_the_paper(nec_model):
    from statsmodels.discrete.discrete_model import Logit

    answers, figures = nec_answers(15), nec_model.fit
    peer = Logit(answers.choice, Coding(nec_study()).matrix(answers.values)).fit(disp=False)
    assert round(figures.null_log_likelihood) == -364
    assert figures.rho2 == pytest.approx(1 - peer.llf / (525 * np.log(0.5)))
    assert figures.adjusted_rho2 == pytest.approx(1 - (peer.llf - 22) / (525 * np.log(0.5)))
    assert figures.rho2_constant == pytest.approx(peer.prsquared)
    assert figures.adjusted_rho2_constant == pytest.approx(1 - (peer.llf - 22) / peer.llnull)
    assert (figures.aic, figures.bic) == pytest.approx((peer.aic, peer.bic))
    ratio = figures.likelihood_ratio
    assert (ratio.statistic, ratio.df) == pytest.approx((peer.llr, peer.df_model))
    assert np.log(ratio.p) == pytest.approx(np.log(peer.llr_pvalue))
    assert figures.hit_rate == pytest.approx(np.trace(peer.pred_table()) / 525)
    observed, predicted = answers.choice.reshape(15, 35).mean(axis=0), peer.predict()[:35]
    assert figures.mean_absolute_deviation == pytest.approx(np.abs(observed - predicted).mean())
    assert [row.observed[1] for row in nec_model.scenarios] == pytest.approx(observed)
    assert column(nec_model.weights, "odds_ratio") == pytest.approx(np.exp(peer.params))


def test_the_expected_error_is_the_mean_miss_that_the_intervals_imply(nec_model):
    assessed = Assessor(nec_model).assess(random_cases(nec_study(), 500, seed=3))
    # A 95% interval on 14 degrees of freedom is about 5.1 mean absolute errors wide.
    implied = (assessed.high - assessed.low).mean() / 5.1
    assert nec_model.fit.expected_error == pytest.approx(implied, rel=0.15)


def test_held_out_figures_come_from_fits_without_that_expert():
    study, answers = small_panel(experts=5)
    losses = []
    for e in range(5):
        rest, own = answers.subset(answers.expert != e), answers.subset(answers.expert == e)
        yes = Assessor(fitted(study, rest)).assess(own.values).probability
        losses.append(-np.log(np.where(own.choice, yes, 1 - yes)).mean())
    held_out = fitted(study, answers).fit.held_out
    assert held_out.log_loss == pytest.approx(np.mean(losses))
    assert held_out.log_loss_se == pytest.approx(np.std(losses, ddof=1) / np.sqrt(5))
    assert sum(row.n for row in held_out.calibration) == len(answers)
    assert sum(row.n * row.observed for row in held_out.calibration) == pytest.approx(
        answers.choice.sum()
    )


def test_a_true_model_is_calibrated_and_a_tight_fit_is_too_extreme():
    assert fitted(*small_panel(200)).fit.held_out.calibration_slope == pytest.approx(1, abs=0.03)
    assert fitted(nec_study(), nec_answers(4)).fit.held_out.calibration_slope < 0.8


def test_no_joint_test_has_more_terms_than_experts_less_one(nec_model):
    assert nec_model.fit.wald is None
    assert fitted(nec_study(), nec_answers(22)).fit.wald.df == 21
    assert fitted(nec_study(), nec_answers(21)).fit.wald is None


def test_a_scenario_that_few_experts_answered_is_not_shown():
    study, answers = small_panel(experts=4)
    model = fitted(study, answers)
    assert (model.scenarios, model.fit.mean_absolute_deviation) == ([], None)
    assert "expert-" not in model.model_dump_json()


def test_the_order_of_rows_changes_nothing(nec_model):
    shuffled = nec_answers(15).subset(np.random.default_rng(0).permutation(525))
    model = fitted(nec_study(), shuffled)
    for field in ("estimate", "se", "df"):
        assert column(model.weights, field) == pytest.approx(column(nec_model.weights, field))


def test_the_unit_of_a_factor_changes_no_test():
    def in_unit(unit):
        levels = [500 * unit, 800 * unit, 1500 * unit]
        study = make_study({"id": "weight", "levels": levels, "coding": "quadratic"})
        values = np.repeat(levels, 5)[:, None]
        odds = np.tile(np.repeat([-1.0, 0.5, 1.0], 5), (12, 1))
        return fitted(study, answers_from(values, odds, np.random.default_rng(0)))

    grams, milligrams = in_unit(1), in_unit(1000)
    assert column(milligrams.weights, "p") == pytest.approx(column(grams.weights, "p"), rel=1e-5)
    assert milligrams.fit.expected_error == pytest.approx(grams.fit.expected_error, rel=1e-4)


def test_a_bend_is_found_in_the_factor_that_has_it():
    study = numeric_study(2, levels=(0, 1, 2, 3))
    values = np.indices((4, 4)).reshape(2, -1).T
    odds = np.tile(2.0 * (values[:, 0] > 0) + 0.4 * values[:, 1] - 2, (40, 1))
    bent, straight = fitted(study, answers_from(values, odds, np.random.default_rng(0))).linearity
    assert (bent.factor, bent.test.df, bent.test.df_denominator) == ("a", 2, pytest.approx(38))
    assert bent.test.p < 0.001 < 0.05 < straight.test.p


def test_the_linearity_test_of_three_levels_is_the_t_test_of_the_square():
    study, answers = small_panel(12)
    curved = {"id": "a", "levels": [0, 1, 2], "coding": "quadratic"}
    square = fitted(make_study(curved, study.document()["factors"][1]), answers)
    assert fitted(study, answers).linearity[0].test.p == pytest.approx(
        by_term(square.weights, "p")["a^2"], rel=1e-5
    )
    assert [row.factor for row in square.linearity] == ["b"]


def test_a_coding_whose_middle_level_was_never_shown_says_why_it_has_no_test():
    study, answers = small_panel()
    row = fitted(study, answers.subset(answers.values[:, 0] != 1)).linearity[0]
    assert row.test is None
    assert "cannot tell its levels" in row.reason


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, "bayes"), ({"model": "mixed"}, "ml"), ({"estimator": "firth"}, "firth")],
)
def test_auto_is_bayes_for_the_logit(options, expected):
    assert choose_estimator(FitOptions(**options)) == expected


def test_a_bayes_model_takes_its_tests_from_its_companion(nec_model):
    shares = []
    model = fit(nec_study(), nec_answers(15), progress=shares.append)
    assert (model.estimator, model.weights_of, model.simulated) == ("bayes", "typical expert", True)
    assert all(weight.p is None for weight in model.weights)
    assert column(model.ml.weights, "p") == pytest.approx(column(nec_model.weights, "p"), rel=1e-4)
    assert model.fit.bic == pytest.approx(nec_model.fit.bic)
    yes = Assessor(model).assess(nec_scenarios()).probability
    chances = np.where(nec_answers(15).choice.reshape(15, 35), yes, 1 - yes)
    assert model.fit.log_likelihood == pytest.approx(np.log(chances).sum(), abs=0.5)
    assert shares == sorted(shares)
    assert len({share for share in shares if share > 0.75}) >= 2 * RUN.fold
    assert shares[-1] == 1


def test_a_bayes_model_without_a_companion_says_that_it_rests_on_the_prior():
    study, answers = small_panel()
    model = fitted(study, answers.subset(answers.values[:, 0] == 0), estimator="bayes")
    assert (model.ml, model.fit.bic) == (None, None)
    assert "'a'" in model.notes[note_codes(model).index("no_companion")].text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda a: a.subset(np.zeros(len(a), dtype=bool)), "no answers"),
        (lambda a: replace(a, choice=np.ones_like(a.choice)), "every answer is 'yes'"),
        (lambda a: a.subset(a.values[:, 1] == 0), "'b' cannot be estimated"),
        (lambda a: a.subset(a.values[:, 0] == a.values[:, 1]), "'a', 'b' cannot be told apart"),
        (lambda a: replace(a, values=a.values * np.nan), "lacks a factor's value"),
    ],
)
def test_answers_that_support_no_model_are_refused(change, message):
    study, answers = small_panel()
    with pytest.raises(InputError, match=message):
        fitted(study, change(answers))


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"random": ("a",)}, "random"),
        ({"classes": 2}, "classes"),
        ({"model": "mixed", "estimator": "bayes"}, "estimator"),
        ({"model": "latent", "estimator": "firth"}, "estimator"),
    ],
)
def test_an_option_that_would_be_ignored_is_refused(options, field):
    with pytest.raises(InputError) as error:
        fit(*small_panel(), FitOptions(**options))
    assert error.value.problems[0].field == field


def test_a_prior_is_never_ignored(nec_model):
    with pytest.raises(InputError, match="prior"):
        fit(nec_study(), nec_answers(15), FitOptions(estimator="ml"), prior=nec_model)


@pytest.mark.parametrize("experts", [1, 2])
def test_fewer_than_three_experts_get_classical_errors_and_a_note(experts):
    model = fitted(nec_study(), nec_answers(experts))
    assert column(model.weights, "se") == pytest.approx(column(model.weights, "se_classical"))
    assert (model.fit.cluster, model.covariance.df) == (None, None)
    assert "few_experts" in note_codes(model)
    assert (model.fit.held_out is None) == (experts == 1)


def test_the_smallest_study_with_two_answers_is_fitted():
    study = make_study({"id": "a", "levels": ["Low", "High"]})
    model = fitted(study, make_answers([[0], [1]], [0, 1], ["a", "a"]))
    # Firth's method adds half an answer to each cell of a saturated table.
    assert column(model.weights) == pytest.approx([-np.log(3), 2 * np.log(3)], abs=1e-5)

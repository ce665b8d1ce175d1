import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn import metrics

from panelwise_analysis.assessing.assessor import Assessor
from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.estimators.logit import logistic_line
from panelwise_analysis.fitting.entry import fit
from panelwise_analysis.fitting.scores import score
from panelwise_analysis.models.model import RealDecisions, parse_model
from panelwise_analysis.models.options import FitOptions
from panelwise_analysis.models.population import Population
from panelwise_analysis.panel.own import own_weights
from panelwise_analysis.panel.random_intercept import RandomInterceptLogit
from panelwise_analysis.simulation import simulate_panel
from panelwise_analysis.transfer.change import describe_change
from panelwise_analysis.transfer.drift import drift
from panelwise_analysis.transfer.groups import compare_groups
from panelwise_analysis.transfer.other_panel import score_model
from panelwise_analysis.transfer.permutation import permutation_tests
from panelwise_analysis.transfer.updating import UPDATED, update_model
from panelwise_design import InputError
from tests.analysis.made_models import nec, plain, with_covariance, with_draws
from tests.analysis.made_panels import answered, steered_survey, two_groups
from tests.support import make_study

STUDY, WEIGHTS = nec()
MODEL = plain(STUDY, WEIGHTS)
A = {"id": "a", "levels": ["x", "y", "z"], "direction": "raises", "sacred": True}
B = {"id": "b", "levels": [1, 2, 3], "coding": "linear", "direction": "raises"}
SMALL, SMALL_WEIGHTS = make_study(A, B), np.array([-2.5, 1, 2, 0.7])


def steered():
    return steered_survey(SMALL, SMALL_WEIGHTS)


def decisions(count, seed=0, shift=0.0):
    shares = Population.from_model(MODEL).predict(random_cases(STUDY, count, seed))
    chance = np.random.default_rng([seed, 9]).random(count)
    return shares, (chance < expit(logit(shares[:, 1]) + shift)).astype(int)


def test_the_test_of_groups_holds_its_size_with_five_experts_each():
    rejected = []
    for seed in range(200):
        logit = RandomInterceptLogit(
            EffectBasis(SMALL), two_groups(SMALL, SMALL_WEIGHTS, (5, 5), 12, seed)
        )
        rejected.append(permutation_tests(logit, np.arange(10) // 5, seed).overall <= 0.05)
    assert 0.01 <= np.mean(rejected) <= 0.08


def test_a_small_group_that_is_only_more_varied_is_not_taken_for_a_different_one(monkeypatch):
    monkeypatch.setattr("panelwise_analysis.transfer.permutation.PERMUTATIONS", 200)
    logit = RandomInterceptLogit(
        EffectBasis(SMALL), two_groups(SMALL, SMALL_WEIGHTS, (25, 5), 12, 0)
    )
    group, rng, rejected = np.repeat([0, 1], [25, 5]), np.random.default_rng(0), []
    for seed in range(2000):
        logit.scores = rng.normal(size=(30, 4)) * (1 + group[:, None])
        rejected.append(permutation_tests(logit, group, seed).leniency <= 0.05)
    assert 0.04 <= np.mean(rejected) <= 0.055


def test_a_difference_is_found_in_its_factor_and_shown_on_cases():
    deaf = np.where(np.isin(np.arange(22), [19, 20]), 0, WEIGHTS)
    found = compare_groups(STUDY, two_groups(STUDY, WEIGHTS, (15, 15), 60, 0, deaf, constant=0.13))
    assert found.p < 0.01 < found.leniency_p
    assert [row.name for row in found.differences if row.p < 0.05] == ["parental_preference"]
    listens, ignores = (group.importance[12] for group in found.groups)
    assert ignores.low == 0 < listens.low < 0.13 < listens.high
    assert found.parting[0].profiles[0]["parental_preference"] == "In favor of comfort care"
    assert found.parting[0].shares[0].high < found.parting[0].shares[1].low


def test_a_group_under_five_is_neither_shown_nor_counted():
    answers = two_groups(SMALL, SMALL_WEIGHTS, (5, 10), 12, 0)
    answers = replace(answers, groups=(*answers.groups[:10], *["tiny"] * 4, ""))
    found = compare_groups(SMALL, answers)
    assert "tiny" not in found.model_dump_json()
    without = compare_groups(SMALL, answers.subset(answers.expert < 10))
    assert found == without.model_copy(update={"left_out": 5})
    with pytest.raises(InputError, match="two groups of at least 5"):
        compare_groups(SMALL, answers.subset(answers.expert > 0))


def test_groups_are_compared_in_a_pick_one_study():
    study = make_study(A, B, options=3)
    answers = two_groups(study, SMALL_WEIGHTS[1:], (6, 6), 24, 0, np.array([1, 2, -0.7]))
    found = compare_groups(study, answers)
    assert (found.p < 0.05, found.leniency_p) == (True, None)
    assert found.groups[1].weights[2].high < 0 < found.groups[0].weights[2].low


def test_scores_agree_with_scikit_learn_and_statsmodels():
    import statsmodels.api as sm
    from statsmodels.stats.proportion import proportion_confint

    shares, choice = decisions(300)
    shares = np.c_[1 - (yes := shares[:, 1].round(2).clip(0.01, 0.99) + 0.001), yes]
    found = score(STUDY, shares, choice)
    assert found.auc.value == pytest.approx(metrics.roc_auc_score(choice, yes))
    assert found.brier.value == pytest.approx(metrics.brier_score_loss(choice, yes))
    assert found.log_loss.value == pytest.approx(metrics.log_loss(choice, yes))
    wilson = proportion_confint(np.sum((yes > 0.5) == choice), 300, method="wilson")
    assert (found.accuracy.low, found.accuracy.high) == pytest.approx(wilson, abs=1e-3)
    slope = sm.Logit(choice, sm.add_constant(logit(yes))).fit(disp=0).params[1]
    assert found.calibration_slope.value == pytest.approx(slope)
    assert sum(row.n * row.observed.value for row in found.calibration) == pytest.approx(
        choice.sum()
    )


def test_a_few_decisions_without_a_mistake_are_not_certainty():
    yes = np.array([0.9, 0.8, 0.7, 0.2, 0.1, 0.3])
    found = score(STUDY, np.c_[1 - yes, yes], (yes > 0.5) * 1)
    assert found.accuracy.value == found.auc.value == 1
    assert max(found.accuracy.low, found.auc.low) < 0.6
    assert found.calibration_slope is None
    one = score(STUDY, np.array([[0.2, 0.8]]), np.array([1]))
    assert (one.auc, one.accuracy.low) == (None, None)


def test_scoring_on_another_panel_counts_experts_and_shows_a_shift():
    panel = simulate_panel(STUDY, WEIGHTS, 12, constant=-1.5, leniency_sd=1.5)
    answers = answered(panel, 100, 0)
    found = score_model(MODEL, answers).scores
    assert found.observed_share.high < found.predicted_share
    apart = replace(answers, expert=np.arange(1200), expert_ids=tuple(map(str, range(1200))))
    naive = score_model(MODEL, apart).scores.observed_share
    assert found.observed_share.high - found.observed_share.low > 3 * (naive.high - naive.low)


def test_on_adaptive_answers_scores_are_those_of_a_random_expert():
    panel, answers = steered()
    truth = panel.share(answers.values)
    strict = plain(SMALL, SMALL_WEIGHTS - [1.5, 0, 0, 0])
    found, shares = (
        score_model(strict, answers),
        Population.from_model(strict).predict(answers.values),
    )
    scores, yes = found.scores, shares[:, 1]
    assert found.adjusted
    assert scores.brier.value == pytest.approx(np.mean(truth - 2 * truth * yes + yes**2), abs=0.01)
    assert (
        scores.predicted_share
        < scores.observed_share.low
        < truth.mean()
        < scores.observed_share.high
    )
    slope = logistic_line(logit(yes), truth)[1]
    assert slope - 0.2 < scores.calibration_slope.low < slope < scores.calibration_slope.high
    assert logistic_line(logit(yes), answers.choice * 1.0)[1] < 0.6 * slope
    assert score_model(strict, replace(answers, adaptive=False)) == found


def test_on_adaptive_answers_a_lenient_group_is_not_taken_for_one_with_other_weights():
    panel, answers = steered()
    lenient = panel.weights[:, 0] > np.median(panel.weights[:, 0])
    found = compare_groups(SMALL, replace(answers, groups=tuple(np.where(lenient, "b", "a"))))
    assert found.leniency_p < 0.01 < 0.05 < found.weights_p
    for group, own in zip(found.groups, (~lenient, lenient), strict=True):
        share = replace(panel, weights=panel.weights[own]).share(random_cases(SMALL, 1000))
        assert group.yes_share == pytest.approx(share.mean(), abs=0.03)
        for weight, truth in zip(group.weights[1:], SMALL_WEIGHTS[1:], strict=True):
            assert truth / 2 < weight.low < truth < weight.high


def test_another_studys_answers_are_matched_by_name():
    model = plain(SMALL, SMALL_WEIGHTS)
    answers = answered(simulate_panel(SMALL, SMALL_WEIGHTS, 5), 10, 0)
    turned = make_study(B, A | {"levels": ["z", "y", "x"]}, positive="No", negative="Yes")
    values = np.c_[answers.values[:, 1], 2 - answers.values[:, 0]]
    theirs = replace(answers, values=values, choice=1 - answers.choice)
    assert score_model(model, theirs, turned) == score_model(model, answers)
    with pytest.raises(InputError, match="a: the model needs the factor a"):
        score_model(model, answers, make_study(B))


def test_drift_is_seldom_signalled_when_decisions_follow_the_model():
    runs = [decisions(200, seed) for seed in range(30)]
    alarms = [any(drift(p[:n], y[:n]).signal for n in (1, 25, 50, 100, 200)) for p, y in runs]
    assert sum(alarms) <= 2


def test_a_steady_misfit_is_told_from_a_change():
    steady = drift(*decisions(400, shift=1.5))
    assert (steady.miscalibrated, steady.changed) == (True, False)
    changed = drift(*decisions(400, shift=np.repeat([0, -2.5], 200)))
    assert changed.changed
    assert changed.change_after == pytest.approx(200, abs=30)


def test_an_update_is_the_posterior_mode_with_the_model_as_prior():
    from scipy.optimize import minimize

    prior = 0.2 * np.eye(4) + 0.05
    model, cases = with_covariance(SMALL, SMALL_WEIGHTS, prior), random_cases(SMALL, 40)
    x, choice = Population.from_model(model).coding.matrix(cases), np.arange(40) % 2

    def cost(w):
        step = w - SMALL_WEIGHTS
        fit = np.logaddexp(0, (1 - 2 * choice) * (x @ w)).sum()
        return 0.5 * fit + step @ np.linalg.solve(prior, step) / 2

    mode = minimize(cost, SMALL_WEIGHTS).x
    updated = update_model(model, cases, choice, weight=0.5)
    assert [row.estimate for row in updated.weights] == pytest.approx(mode, abs=2e-3)
    information = 0.5 * (x.T * (expit(x @ mode) * expit(-x @ mode))) @ x
    posterior = np.linalg.inv(np.linalg.inv(prior) + information)
    assert np.array(updated.covariance.matrix) == pytest.approx(posterior, abs=1e-3)


def test_updated_draws_match_reweighting_them_by_the_likelihood():
    model = with_draws(SMALL, SMALL_WEIGHTS, [0.5, 0, 0, 0], draws=4000, error=0.2)
    cases, choice = random_cases(SMALL, 15), np.ones(15, int)
    drawn = Population.from_draws(model)
    likelihood = drawn.probabilities(cases)[:, 1].prod(axis=0)
    mean = np.average(drawn.mean[:, 0], axis=0, weights=likelihood)
    sd = np.sqrt(np.average((drawn.mean[:, 0] - mean) ** 2, axis=0, weights=likelihood))
    updated = update_model(model, cases, choice).weights
    assert [row.estimate for row in updated] == pytest.approx(mean, abs=0.04)
    assert [row.se for row in updated] == pytest.approx(sd, abs=0.025)


def test_an_updated_model_says_what_it_learnt_from_and_so_does_one_of_the_first_release():
    cases, choice = random_cases(SMALL, 30), np.arange(30) % 2
    model = plain(SMALL, SMALL_WEIGHTS)
    once = update_model(model, cases, choice, weight=0.5)
    assert (model.real_decisions, once.real_decisions) == (
        None,
        RealDecisions(count=30, weight=0.5),
    )
    twice = update_model(once, cases[:10], choice[:10], weight=2.5)
    assert twice.real_decisions == RealDecisions(count=40, weight=1)
    released = model.model_dump(mode="json", exclude={"real_decisions"})
    assert parse_model(released).real_decisions is None
    text = "The weights were updated with 30 real decisions, each counting as 0.5 of the panel's"
    released["notes"] = [{"code": "real_decisions", "text": text}]
    assert parse_model(released).real_decisions == once.real_decisions


def test_a_heavy_weight_moves_further_but_claims_no_more_knowledge():
    model, cases = with_covariance(SMALL, SMALL_WEIGHTS, np.eye(4)), random_cases(SMALL, 60)
    once, heavy = (update_model(model, cases, np.arange(60) % 2, weight) for weight in (1, 10))
    assert describe_change(model, heavy).mean_shift > describe_change(model, once).mean_shift
    assert heavy.weights[0].se > once.weights[0].se


@pytest.mark.parametrize(
    ("options", "pick_one"),
    [
        (None, False),
        ({"estimator": "ml"}, False),
        ({"estimator": "bayes"}, False),
        ({"model": "mixed"}, False),
        ({"model": "latent", "classes": 2}, False),
        ({"model": "taboo"}, False),
        ({"model": "mixed"}, True),
        ({"model": "regret"}, True),
        ({"model": "nested"}, True),
    ],
)
def test_every_kind_of_model_learns_from_decisions_and_can_then_be_assessed(options, pick_one):
    study = make_study(A, B, options=3, nest_factor="a") if pick_one else SMALL
    weights = SMALL_WEIGHTS[int(pick_one) :]
    answers = answered(simulate_panel(study, weights, 20), 30, 0)
    model = fit(study, answers, FitOptions(**options)) if options else plain(study, weights)
    ward = simulate_panel(study, weights * np.r_[np.ones(len(weights) - 1), 0], 1, weight_sd=0)
    cases, fresh = random_cases(study, 100, 1), random_cases(study, 40, 2)
    choice = ward.choose(0, cases, np.random.default_rng(0))
    cases[:10, ..., 0] = np.nan
    updated = update_model(model, cases, choice, weight=3)
    updated = parse_model(json.loads(updated.model_dump_json()))
    before, after = (
        np.abs(Assessor(each).assess(fresh).probability - ward.share(fresh)).mean()
        for each in (model, updated)
    )
    assert after < 0.9 * before
    assert updated.notes[-1].code == UPDATED
    assert describe_change(model, updated).importance[1].after < model.importance[1].share
    assert own_weights(study, answers, updated, answers.expert_ids[0]).answers == 30

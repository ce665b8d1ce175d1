"""The check of a model's claims passes right predictions, and fails wrong ones."""

import numpy as np
import pytest
from scipy.special import entr, expit

from panelwise_analysis import FitOptions, fit
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.data.choices import Choices
from panelwise_analysis.estimators.adaptivity import is_adaptive
from panelwise_analysis.fitting.claims import check_claims
from panelwise_analysis.fitting.scores import Outcomes
from panelwise_analysis.simulation import simulate_panel
from panelwise_design import Coding, ProfileSpace
from panelwise_design.constraints import Constraint
from tests.design.naive import grid_study

STUDY = grid_study([3] * 6, "linear")
ML = FitOptions(estimator="ml")


def panel(seed, *, veto=False, shared=False, experts=15, each=35):
    """Answers by experts who differ in leniency, and the true shares without the veto."""
    rng = np.random.default_rng(seed)
    values = STUDY.values(ProfileSpace(STUDY).sample(each if shared else experts * each, rng))
    values = np.tile(values, (experts if shared else 1, 1))
    expert, odds = np.arange(experts).repeat(each), (values - 1) @ np.linspace(0.3, 1.2, 6)
    yes = rng.random(len(odds)) < expit(odds + rng.normal(size=experts)[expert])
    if veto:
        yes &= (values[:, 0] > 0) | (values[:, 1] < 2)
    nodes, weights = np.polynomial.hermite_e.hermegauss(20)
    share = expit(odds[:, None] + nodes) @ weights / weights.sum()
    return Answers(values, yes.astype(int), expert, tuple(map(str, range(experts)))), share


def checked(answers, share):
    choices = Choices.of(Coding(STUDY), answers)
    outcomes = Outcomes(np.eye(2)[answers.choice], answers.expert)
    return check_claims(choices, np.column_stack([1 - share, share]), outcomes, answers.expert % 5)


def test_the_true_shares_rarely_fail_though_experts_differ():
    verdicts = [checked(*panel(seed)).verdict for seed in range(100)]
    assert verdicts.count("passed") >= 92


def test_the_claims_are_the_predictions_own_and_the_interval_counts_experts():
    answers, share = panel(0)
    check = checked(answers, share)
    assert check.log_loss.claimed == pytest.approx(np.mean(entr(share) + entr(1 - share)))
    claimed = np.maximum(share, 1 - share)
    hit = np.where(np.isclose(share, 0.5), 0.5, (share > 0.5) == answers.choice)
    by_expert = (hit - claimed).reshape(15, -1).mean(axis=1)
    margin = 2.1448 * by_expert.std(ddof=1) / np.sqrt(15)
    expected = [claimed.mean(), hit.mean(), hit.mean() - margin, hit.mean() + margin]
    assert [*dict(check.hit_rate).values()] == pytest.approx(expected, abs=1e-4)


def test_predictions_that_are_too_sure_fail_and_cautious_ones_do_not():
    answers, share = panel(1)
    sure, cautious = (checked(answers, expit(k * np.log(share / (1 - share)))) for k in (2, 0.8))
    assert (sure.verdict, sure.overconfident, cautious.verdict) == ("failed", True, "passed")


def test_a_logit_that_lacks_a_veto_fails_and_the_cases_are_named():
    answers, _ = panel(2, veto=True, experts=30)
    check = fit(STUDY, answers, ML).fit.held_out.check
    assert (check.verdict, check.overconfident) == ("failed", False)
    assert check.miss.when == "f0 <= 0 and f1 >= 2"
    cases = Constraint(check.miss.when, STUDY).holds(answers.values)
    assert (check.miss.n, check.miss.observed) == (cases.sum(), 0)


def test_a_miss_on_one_middle_level_names_that_level():
    answers, _ = panel(2, experts=30)
    answers.choice[answers.values[:, 0] == 1] = 0
    assert fit(STUDY, answers, ML).fit.held_out.check.miss.when == "f0 == 1"


def test_one_shared_set_cannot_speak_for_new_cases():
    check = fit(STUDY, panel(3, shared=True)[0], ML).fit.held_out.check
    assert (check.verdict, check.few_scenarios) == ("limited", True)


def test_four_experts_are_too_few_to_check():
    assert fit(STUDY, panel(4, experts=4)[0], ML).fit.held_out.check is None


def test_a_pick_one_model_is_checked_too():
    study = grid_study([3] * 4, "linear", options=3, opt_out="Nobody")
    values = study.values(ProfileSpace(study).sample_scenarios(600, np.random.default_rng(0)))
    experts = simulate_panel(study, np.array([1.0, 0.5, 0.5, -0.5, 0.8]), 20)
    answers = experts.answer(values, block=np.arange(600) % 20)
    assert fit(study, answers, ML).fit.held_out.check.verdict == "passed"
    refused = np.pad((values[..., 0] == 2) & (values[..., 3] == 2), ((0, 0), (0, 1)))
    scenario = np.argsort(np.arange(600) % 20, kind="stable")
    choice = np.where(refused[scenario, answers.choice], 3, answers.choice)
    vetoed = Answers(answers.values, choice, answers.expert, answers.expert_ids)
    assert fit(study, vetoed, ML).fit.held_out.check.miss.when == "f0 >= 2 and f3 >= 2"


def test_one_expert_who_stopped_early_does_not_make_a_fixed_survey_look_adaptive():
    values = panel(0, shared=True, experts=4, each=12)[0].values
    expert, yes = np.arange(4).repeat(12), (values.sum(axis=1) > 6).astype(int)
    for start in range(36, 47):
        rows = np.r_[:36, start : start + 2]
        answers = Answers(values[rows], yes[rows], expert[rows], tuple("abcd"))
        assert not is_adaptive(Choices.of(Coding(STUDY), answers))

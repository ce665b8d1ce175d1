"""Assessing, checking and updating with a scale, a certainty and a number."""

from functools import cache

import numpy as np
import pytest
from scipy.special import expit, logit

from panelwise_analysis import Assessor, FitOptions, fit
from panelwise_analysis.bayes import fit_bayes
from panelwise_analysis.bayes.posterior import RUN
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.fitting.scores import score
from panelwise_analysis.models.families.scale import BANDS
from panelwise_analysis.models.model import parse_model
from panelwise_analysis.models.population import Population
from panelwise_analysis.models.renaming import in_words_of
from panelwise_analysis.transfer.change import describe_change
from panelwise_analysis.transfer.drift import drift
from panelwise_analysis.transfer.updating import update_model
from tests.analysis.adaptive_surveys import adaptive_survey
from tests.analysis.answer_sets import numeric_study
from tests.analysis.graded_panels import (
    CERTAINTY,
    NUMBER,
    SCALE,
    graded_answers,
    graded_panel,
    true_weights,
)
from tests.analysis.made_models import plain, with_covariance, with_draws

CASES = random_cases(SCALE, 12)
RATING = numeric_study(1, response={"kind": "scale", "answers": list(range(1, 10))})
EACH = pytest.mark.parametrize("kind", ["scale", "certainty", "number"])
_STUDIES = {"scale": SCALE, "certainty": CERTAINTY, "number": NUMBER}


@cache
def vetoed(kind):
    """Every expert gives the lowest answer where a is 2 and b is 0, which is else the best case."""
    study = _STUDIES[kind]
    answers = graded_answers(study, 16, 18, seed=2)
    met = (answers.values[:, 0] == 2) & (answers.values[:, 1] == 0)
    answers.choice[met], answers.given[met] = 0, 0
    return parse_model(fit(study, answers).model_dump(mode="json"))


def test_an_imported_scale_gives_the_shares_of_its_formula():
    weights = true_weights(SCALE)
    found = Assessor(plain(SCALE, weights)).assess(CASES)
    at_least = expit((CASES @ weights[4:])[:, None] - weights[:4])
    assert found.answers.probability == pytest.approx(-np.diff(at_least, prepend=1, append=0))
    assert found.probability == pytest.approx(at_least[:, 2])
    assert found.contribution == pytest.approx((CASES - 1) * weights[4:])
    assert (found.answers.low, found.appropriateness, found.number) == (None, None, None)


@EACH
def test_the_default_fit_finds_a_veto_and_covers_the_other_cases(kind):
    model, study = vetoed(kind), _STUDIES[kind]
    [veto] = model.patterns
    assert (veto.kind, veto.when, veto.answer) == ("veto", "a >= 2 and b <= 0", "no")
    assert veto.evidence.agreeing == veto.evidence.answers > 3 * veto.evidence.expected
    assert model.fit.held_out.check.verdict != "failed"
    cases = np.array([[2, 0, 1], [1, 1, 1], [0, 1, 2], [2, 1, 0], [1, 0, 2]], dtype=float)
    found, everyone = Assessor(model).assess(cases), graded_panel(study, 4000, seed=1)
    if found.number:
        expert = np.arange(20_000) % 4000
        given = [everyone.answer_rows(expert, case[None][[0] * 20_000]).number for case in cases]
        low, truth, high = np.quantile(given, [0.1, 0.5, 0.9], axis=1)
        assert found.number.experts_low[1:] == pytest.approx(low[1:], abs=7)
        assert found.number.experts_high[1:] == pytest.approx(high[1:], abs=7)
        assert found.number.median[0] < 0.5
    else:
        truth = everyone.share(cases)[:, study.kind.yes_from :].sum(axis=1)
        assert found.probability[0] < 0.06
    assert ((found.low < truth) & (truth < found.high))[1:].all()
    assert (found.contribution[0, :2] < 0).all()


def test_the_check_finds_a_missed_veto_in_a_panel_that_keeps_to_low_numbers():
    answers = graded_answers(NUMBER, 20, 30, constant=-5.0, scale=0.5)
    met = (answers.values[:, 0] == 2) & (answers.values[:, 1] == 0)
    answers.choice[met], answers.number[met] = 0, 0
    assert np.mean(answers.number > 45) < 0.03
    miss = fit(NUMBER, answers, FitOptions(estimator="ml")).fit.held_out.check.miss
    assert (miss.when, miss.choice, miss.observed) == ("a >= 2 and b <= 0", "≥ 2.5 %", 0)


def test_a_miss_from_some_grade_up_follows_the_corrected_name_of_that_grade():
    before, after = (
        numeric_study(3, response={"kind": "scale", "answers": [1, second, 3, 4, 5]})
        for second in ("Selden", "Seldom")
    )
    answers = graded_answers(before, 20, 30, constant=-2.0, scale=0.5)
    answers.choice[(answers.values[:, 0] == 2) & (answers.values[:, 1] == 0)] = 0
    model = fit(before, answers, FitOptions(estimator="ml"))
    assert model.fit.held_out.check.miss.choice == "≥ Selden"
    assert in_words_of(model, after).fit.held_out.check.miss.choice == "≥ Seldom"


def test_certainty_is_assessed_as_yes_or_no_by_the_whole_model():
    model = vetoed("certainty")
    found = Assessor(model).assess(CASES)
    yes = Population.from_model(model).predict(CASES)[:, 2:].sum(axis=1)
    assert found.shares == pytest.approx(np.column_stack([1 - yes, yes]))
    assert found.baseline + found.contribution.sum(axis=1) == pytest.approx(logit(yes))
    assert (found.answers, found.family.kind.choices) == (None, ("no", "yes"))


@EACH
def test_an_unknown_factor_mixes_the_shares_of_its_levels(kind):
    assessor = Assessor(vetoed(kind))
    each = assessor.assess(np.array([[a, 1, 1.0] for a in range(3)]))
    found = assessor.assess(np.array([[np.nan, 1, 1]]))
    assert found.shares[0] == pytest.approx(each.shares.mean(axis=0), abs=1e-6)
    ends = found.unknowns.factor_low[0, 0], found.unknowns.factor_high[0, 0]
    assert ends == pytest.approx(each.probability[[0, 2]], rel=0.02)
    assert (found.contribution[0, 0], found.unknowns.reversible[0]) == (0, kind != "number")


@pytest.mark.parametrize("keys", [SCALE.response, NUMBER.response])
def test_many_unknown_factors_are_averaged_as_a_few_are(keys):
    study = numeric_study(5, response=keys.model_dump(exclude_defaults=True))
    weights = np.append(true_weights(study), [0.6, -0.6])
    assessor = Assessor(with_draws(study, weights, 0.05 * (weights > 0.4), draws=40))
    each = assessor.assess(np.indices([3] * 5).reshape(5, -1).T.astype(float))
    found = assessor.assess(np.full((1, 5), np.nan))
    assert found.shares[0] == pytest.approx(each.shares.mean(axis=0), abs=0.003)
    ends = found.unknowns.low[0], found.unknowns.high[0]
    assert ends == pytest.approx((each.probability.min(), each.probability.max()), rel=0.01)


def test_a_number_has_the_quantiles_of_its_formula_and_parts_that_add_up():
    weights = true_weights(NUMBER)
    found = Assessor(with_covariance(NUMBER, weights, 0.01 * np.eye(5))).assess(CASES).number
    log_odds = weights[0] + CASES @ weights[2:] + logit([[0.1], [0.5], [0.9]])
    wanted = np.clip(105 * expit(log_odds / weights[1]) - 2.5, 0, 100)
    assert np.array([found.experts_low, found.median, found.experts_high]) == pytest.approx(wanted)
    assert ((found.low < found.median) & (found.median < found.high)).all()
    assert found.baseline == pytest.approx(50)
    assert found.baseline + found.contribution.sum(axis=1) == pytest.approx(found.median)


@pytest.mark.parametrize(
    ("counts", "verdict", "median", "disagreement"),
    [
        ((1, 1, 1, 5, 5, 7, 40, 30, 10), "appropriate", "7", 0),
        ((30, 30, 10, 10, 5, 5, 5, 3, 2), "inappropriate", "2", 0),
        ((5, 5, 10, 15, 20, 15, 10, 10, 10), "uncertain", "5", 0),
        ((20, 10, 5, 1, 1, 1, 7, 25, 30), "uncertain", "8", 1),
        ((20, 7, 5, 2, 2, 2, 7, 25, 30), "appropriate", "8", 0),
    ],
)
def test_the_rand_verdict_is_the_medians_band_unless_a_third_are_at_each_extreme(
    counts, verdict, median, disagreement
):
    weights = np.append(logit(np.cumsum(counts)[:-1] / 100), 0.0)
    found = Assessor(plain(RATING, weights)).assess(np.zeros((1, 1))).appropriateness
    assert (BANDS[found.verdict[0]], RATING.choices[found.median[0]]) == (verdict, median)
    assert (found.disagreement[0], found.verdict_chances) == (disagreement, None)


def test_a_verdict_near_a_border_says_how_likely_the_other_is():
    weights, variances = np.append(np.arange(-5.0, 3), 0.1), np.append(np.zeros(8), 0.01)
    cases = np.array([[1.0]])
    steps = with_draws(RATING, weights, 0 * variances, draws=2000, error=0.1 / np.sqrt(2))
    for model in (with_covariance(RATING, weights, np.diag(variances)), steps):
        found = Assessor(model).assess(cases).appropriateness
        # The log-odds of 7 or more lie one standard error above even.
        assert found.verdict_chances[0] == pytest.approx([0, 0.16, 0.84], abs=0.03)
        assert found.confidence[0] == found.verdict_chances[0, 2]


def test_the_chance_of_a_verdict_with_disagreement_is_that_of_the_disagreement():
    # Just over a third rate 1 to 3, so the verdict is surely uncertain but hardly surely split.
    cuts = logit(np.cumsum([14, 10, 10, 8, 9, 9, 10, 10]) / 100)
    model = with_covariance(RATING, np.append(cuts, 0.0), np.diag([0] * 8 + [0.1**2]))
    found = Assessor(model).assess(np.array([[1.0]])).appropriateness
    assert (found.disagreement[0], found.verdict_chances[0, 1]) == (1, pytest.approx(1, abs=0.01))
    assert found.confidence[0] == pytest.approx(0.615, abs=0.04)


@pytest.mark.parametrize(
    ("study", "answer", "position"), [(RATING, "9", 8), (CERTAINTY, "Yes", 1)], ids=["9", "yes"]
)
def test_a_knockout_settles_a_case_without_any_figure(study, answer, position):
    keys = {"knockouts": [{"when": "a == 2", "answer": answer, "reason": "Protocol"}]}
    study = numeric_study(1, response=study.response.model_dump(exclude_defaults=True), **keys)
    model = plain(study, np.arange(len(study.choices)) / 2)
    found = Assessor(model).assess(np.array([[2.0], [0.0]]))
    assert found.rulings.answer.tolist() == [position, -1]
    assert np.isnan(found.shares).all(axis=1).tolist() == [True, False]
    assert found.appropriateness is None or found.appropriateness.verdict.tolist() == [-1, 0]


@EACH
def test_real_decisions_show_a_shift_and_move_the_model_towards_it(kind):
    model, study, cases = vetoed(kind), _STUDIES[kind], random_cases(SCALE, 400, 3)
    cases = cases[(cases[:, 0] < 2) | (cases[:, 1] > 0)]
    shares = Assessor(model).assess(cases).shares

    def decided(constant):
        panel = graded_panel(study, len(cases), seed=2, constant=constant)
        choice = panel.answer_rows(np.arange(len(cases)), cases).choice
        return choice // 2 if kind == "certainty" else choice

    assert not drift(shares, decided(None), study).signal
    choice = decided(-2.0)
    assert drift(shares, choice, study).miscalibrated
    updated = update_model(model, cases, choice)
    before, after = (
        score(study, own, choice) for own in (shares, Assessor(updated).assess(cases).shares)
    )
    assert after.log_loss.value < before.log_loss.value - 0.03
    assert before.auc.low > 0.7
    moved = describe_change(model, updated).cases[0]
    assert moved.after < moved.before


@pytest.mark.parametrize("study", [SCALE, NUMBER])
def test_cuts_stay_in_order_where_everyone_gives_the_same_answer(study):
    RUN.most = RUN.least
    answers = graded_answers(study, 4, 8, constant=40.0)
    model = fit_bayes(study, answers).saved(study, FitOptions())
    for weights in model.draws.mean:
        study.kind.check_order(np.array(weights[0]), "weights")
    found = Assessor(model).assess(CASES)
    assert found.shares.min() >= 0
    assert found.shares[:, -1].min() > 0.75
    assert np.isfinite([found.low, found.high]).all()


@pytest.mark.parametrize("study", [CERTAINTY, NUMBER])
def test_the_adaptive_design_asks_closer_calls_than_chance(study):
    panel = graded_panel(study, 4, scale=2.5, constant=3.0)
    asked = adaptive_survey(panel, 12)
    at_random = panel.share(random_cases(study, 500))[:, [0, -1]].sum(axis=1).mean()
    assert panel.share(asked.values[12:])[:, [0, -1]].sum(axis=1).mean() < at_random


@pytest.mark.parametrize("side", [-1, 1])
def test_a_median_at_a_limit_keeps_its_interval(side):
    study, steepness, se = NUMBER, 2.0, 0.6
    cases = np.column_stack([[0.0, 1.0, 2.0], np.zeros((3, 2))])
    weights = np.array([7.0 * side, steepness, 0.8 * side, 0, 0])
    doubt = np.diag([se**2, 0, 0, 0, 0])
    found = Assessor(with_covariance(study, weights, doubt)).assess(cases)
    log_odds = weights[0] + cases[:, 0] * weights[2]
    low, high = (study.kind.number_at((log_odds + z * se) / steepness) for z in (-1.96, 1.96))
    assert found.probability[1:] == pytest.approx([50 + 50 * side] * 2)
    assert found.high[1] - found.low[1] > 1
    assert found.low == pytest.approx(low, abs=0.01)
    assert found.high == pytest.approx(high, abs=0.01)

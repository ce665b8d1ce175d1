"""The panel, its groups and its plan, where answers are on a scale or a number."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from scipy.stats import rankdata

from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.fitting.imported import import_model
from panelwise_analysis.panel.diagnosis import diagnose_panel
from panelwise_analysis.panel.graded_intercept import random_intercept_logit
from panelwise_analysis.panel.own import own_weights
from panelwise_analysis.planning import plan, present_precision
from panelwise_analysis.transfer.groups import compare_groups
from panelwise_analysis.transfer.other_panel import score_model
from panelwise_design import InputError, Weights
from tests.analysis.answer_sets import column, fitted
from tests.analysis.graded_panels import (
    CERTAINTY,
    NUMBER,
    SCALE,
    graded_answers,
    graded_panel,
    true_weights,
    with_given,
)

STUDIES = pytest.mark.parametrize("study", [SCALE, NUMBER], ids=["scale", "number"])


def true_model(study):
    return import_model(study, Weights(true_weights(study)))


def given_of(answers):
    return (answers.choice if answers.number is None else answers.number).astype(float)


def test_the_logit_that_compares_experts_is_the_mixed_logit():
    answers, basis = graded_answers(SCALE, 30, 40), EffectBasis(SCALE)
    logit, mixed = random_intercept_logit(basis, answers), fitted(SCALE, answers, "mixed")
    assert basis.to_weights @ logit.effects == pytest.approx(column(mixed.weights), abs=0.04)
    assert logit.variance**0.5 == pytest.approx(mixed.differences[0].estimate, abs=0.05)


@STUDIES
def test_agreement_counts_how_far_apart_answers_lie(study):
    values = np.unique(random_cases(study, 200), axis=0)
    answers = graded_panel(study, 16, leniency_sd=0, weight_sd=0, cut_sd=0).answer(values)
    found = diagnose_panel(study, answers, true_model(study)).agreement
    given = given_of(answers).reshape(16, -1)
    gaps = np.abs([one - other for one, other in permutations(given, 2)])
    places = given if study is NUMBER else rankdata(given).reshape(16, -1)
    alpha = 1 - places.var(axis=0, ddof=1).mean() / places.var(ddof=1)
    assert found.low < found.alpha == pytest.approx(alpha)
    assert found.observed == pytest.approx(np.mean(gaps <= (10 if study is NUMBER else 0)))
    assert found.distance == pytest.approx(gaps.mean())
    assert found.expected_distance == pytest.approx(found.distance, rel=0.15)
    assert found.expected == pytest.approx(found.observed, abs=0.06)


@STUDIES
def test_careless_experts_are_flagged_and_other_uses_of_the_scale_are_not(study):
    answers = graded_answers(study, 15, 35, leniency_sd=0.3)
    given, top = given_of(answers), 100 if study is NUMBER else 4
    own = [answers.expert == e for e in range(6)]
    given[own[0]] = np.random.default_rng(7).integers(top + 1, size=35)
    given[own[1]] = top - given[own[1]]
    given[own[2]] = top // 2
    given[own[3]] = np.where(given[own[3]] > top / 2, top, 0)
    given[own[4]] = (top / 2 + (given[own[4]] - top / 2) / 2.5).round()
    given[own[5]] = np.minimum(given[own[5]] + top / 4, top)
    experts = diagnose_panel(study, with_given(study, answers, given), true_model(study)).experts
    flags = [[flag.code for flag in e.flags if flag.code != "influential"] for e in experts]
    assert flags == [["unrelated"], ["contrary"], ["same_answer"], *[[]] * 12]
    extreme, modest, high = experts[3:6]
    assert extreme.answer_sd > 1.3 * extreme.others_answer_sd
    assert modest.answer_sd < 0.7 * modest.others_answer_sd
    assert high.leniency_low > 0
    assert high.mean_answer - high.others_mean_answer == pytest.approx(top / 4, rel=0.35)
    assert (high.yes_share is None) == (study is NUMBER)


@STUDIES
def test_an_experts_own_weights_move_towards_the_truth(study):
    panel = graded_panel(study, 1)
    panel.weights[0] = true_weights(study) * np.where(np.array(panel.coding.terms) == "a", 1.5, 1)
    answers = panel.answer(random_cases(study, 150))
    own = own_weights(study, answers, true_model(study), answers.expert_ids[0])
    assert own.weights[-3].own == pytest.approx(2.25, abs=0.4)
    assert own.leniency == pytest.approx(0.75, abs=0.4)


@pytest.mark.parametrize(("study", "side"), [(SCALE, "4 or higher"), (NUMBER, "% or more")])
def test_groups_that_use_the_scale_differently_do_not_differ_in_their_weights(study, side):
    panel = graded_panel(study, 20, weight_sd=0.1, cut_sd=0.05)
    constants, middle = panel.coding.constants, study.kind.constant_rows[study.kind.middle]
    level = panel.weights[:10, constants] @ middle
    panel.weights[:10, constants] *= 2.2
    panel.weights[:10, constants] -= np.outer(1.2 * level, study.kind.level)
    answers = replace(panel.answer(random_cases(study, 30)), groups=("A",) * 10 + ("B",) * 10)
    found = compare_groups(study, answers)
    differing = [test.name for test in found.differences if test.p < 0.05]
    assert (differing, found.p < 0.05, found.weights_p > 0.05) == (["use of the scale"], True, True)
    assert found.parting[0].choice.endswith(side)
    assert all(share.low < share.value < share.high for share in found.parting[0].shares)
    own = given_of(answers)[answers.expert >= 10].mean() + (study is SCALE)
    assert found.groups[1].mean_answer == pytest.approx(own, rel=0.1)


def test_a_panel_with_one_unused_answer_can_be_compared():
    answers = graded_answers(SCALE, 10, 20)
    answers = replace(answers, choice=np.array([0, 1, 1, 3, 3])[answers.choice])
    experts = diagnose_panel(SCALE, answers, true_model(SCALE)).experts
    assert not [flag for e in experts for flag in e.flags if flag.code != "influential"]


@STUDIES
def test_another_panels_model_is_scored_alike_after_any_survey(study):
    answers = graded_answers(study, 20)
    fixed, adaptive = (
        score_model(true_model(study), replace(answers, adaptive=flag)) for flag in (False, True)
    )
    assert (fixed.adjusted, adaptive.adjusted) == (False, True)
    assert adaptive.scores.log_loss.value == pytest.approx(fixed.scores.log_loss.value, abs=0.03)


def test_a_model_with_certainty_is_scored_on_plain_yes_and_no_and_the_reverse():
    answers, plain = graded_answers(CERTAINTY), CERTAINTY.decided
    in_two = replace(answers, choice=answers.choice // 2)
    plain_model = import_model(plain, Weights(np.array([-1, 1.5, -1, 0.5])))
    expected = score_model(plain_model, in_two).scores.brier.value
    assert score_model(true_model(CERTAINTY), in_two, plain).scores.brier.value == pytest.approx(
        expected
    )
    assert score_model(plain_model, answers, CERTAINTY).scores.brier.value == pytest.approx(
        expected
    )


def test_a_number_in_another_unit_is_not_scored():
    other = NUMBER.model_copy(
        update={"response": NUMBER.response.model_copy(update={"unit": "days"})}
    )
    with pytest.raises(InputError, match="same limits and unit"):
        score_model(true_model(NUMBER), graded_answers(NUMBER), other)


def test_grades_need_fewer_answers_and_the_plan_foresees_the_precision():
    for study in (SCALE, NUMBER, CERTAINTY):
        size = {"experts": 12, "scenarios": 20, "method": "efficient"}
        planned = plan(study, prior=true_model(study), **size).error
        reached = present_precision(study, graded_answers(study, 12, 20), method="efficient").error
        assert planned == pytest.approx(reached, rel=0.3)
        assert plan(study, **size).error < plan(CERTAINTY.decided, **size).error

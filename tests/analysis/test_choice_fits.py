"""From answers to a choice among treatments to all that is made of them."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from panelwise_analysis import Assessor, fit, import_model, plan
from panelwise_analysis.bayes import fit_bayes
from panelwise_analysis.bayes.axes import basis_for
from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.bayes.borrowing import borrow
from panelwise_analysis.bayes.prior import Prior
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.fitting.goodness import expected_error
from panelwise_analysis.fitting.patterns import find_patterns
from panelwise_analysis.models.level_functions import LevelFunction, always
from panelwise_analysis.models.model import parse_model
from panelwise_analysis.models.population import Population
from panelwise_analysis.models.renaming import in_words_of
from panelwise_analysis.models.structure import Products, Structure
from panelwise_analysis.numerics.logistic import logit
from panelwise_analysis.panel.diagnosis import diagnose_panel
from panelwise_analysis.panel.own import own_weights
from panelwise_analysis.rules import mimicking
from panelwise_analysis.rules.documents import parse_rule, rule_document
from panelwise_analysis.rules.options import RuleOptions
from panelwise_analysis.simulation import SimulatedPanel, simulate_panel
from panelwise_analysis.transfer.drift import drift
from panelwise_analysis.transfer.groups import compare_groups
from panelwise_analysis.transfer.other_panel import score_model
from panelwise_analysis.transfer.updating import update_model
from panelwise_design import Coding, InputError, Weights, parse_study
from panelwise_design.protocol import Protocol
from panelwise_design.softmax import softmax
from tests.analysis.adaptive_surveys import adaptive_survey
from tests.analysis.answer_sets import by_term, fitted, note_codes, public_set
from tests.support import make_study

FACTORS = [
    {"id": "age", "levels": [40, 55, 70, 85], "coding": "steps", "direction": "lowers"},
    {"id": "lungs", "levels": ["Good", "Fair", "Poor"], "direction": "lowers"},
    {"id": "wish", "levels": ["No", "Yes"], "direction": "raises"},
    {"id": "sepsis", "levels": ["No", "Yes"]},
]


def listed(*answers, **keys):
    return make_study(*FACTORS, response={"kind": "choice", "answers": answers}, **keys)


STUDY, TURNED = listed("Stop", "Trial", "Go"), listed("Trial", "Go", "Stop")
WEIGHTS = np.column_stack(
    [[0.6, -0.4, -0.2, -0.5, 0.7, 0.4], [1.2, -1, -0.6, -1.3, 1.5, 0]]
).ravel()
EXPERT = np.arange(720) // 30
PANEL, EVERYONE = simulate_panel(STUDY, WEIGHTS, 24), simulate_panel(STUDY, WEIGHTS, 1000, seed=1)
ADDING = PANEL.answer_rows(EXPERT, random_cases(STUDY, len(EXPERT), 1))
CASES = np.unique(random_cases(STUDY, 600), axis=0)


def vetoed(values):
    return (values[:, 1] == 2) & (values[:, 3] == 1)


VETOING = replace(ADDING, choice=np.where(vetoed(ADDING.values), 1, ADDING.choice))


def turned(answers):
    return replace(answers, choice=(answers.choice - 1) % 3)


@cache
def default_model():
    return parse_model(json.loads(fit(STUDY, VETOING).model_dump_json()))


def without_folds(study, answers):
    model = fit_bayes(study, answers).saved(study)
    patterns = find_patterns(Population.from_draws(model), answers)
    return model.model_copy(update={"patterns": patterns})


def test_ml_gives_the_multinomial_logit_of_nnet():
    scale, answers, reference = public_set("verbagg_graded")
    response = {"kind": "choice", "answers": scale.choices}
    model = fitted(parse_study(scale.document() | {"response": response}), answers)
    theirs, counts = reference["multinomial_logit"], np.bincount(answers.choice)
    assert by_term(model.weights) == pytest.approx(theirs["coef"], abs=1e-4)
    assert by_term(model.weights, "se_classical") == pytest.approx(theirs["se"], abs=1e-4)
    assert model.fit.log_likelihood == pytest.approx(theirs["loglik"], abs=1e-4)
    assert model.fit.rho2 == pytest.approx(1 + theirs["loglik"] / len(answers) / np.log(3))
    assert model.fit.constant_log_likelihood == pytest.approx(
        counts @ np.log(counts / len(answers))
    )


def test_mixed_gives_every_answer_a_spread_whichever_is_listed_first():
    ours, theirs = fitted(STUDY, ADDING, "mixed"), fitted(TURNED, turned(ADDING), "mixed")
    sds = by_term(ours.differences)
    assert sds.keys() == {f"sd(constant@{answer})" for answer in STUDY.choices}
    assert by_term(theirs.differences) == pytest.approx(sds, abs=0.01)
    weights = Population.from_classes(ours).experts(4000)[0, 0]
    utility = Coding(STUDY).rows(ADDING.values) @ weights.T
    chances = softmax(utility, axis=1)[np.arange(len(ADDING)), ADDING.choice]
    simulated = np.log(chances.reshape(24, 30, -1).prod(axis=1).mean(axis=1)).sum()
    assert ours.fit.log_likelihood == pytest.approx(simulated, abs=0.3)


def test_a_coding_is_tested_for_every_answer_and_a_miss_names_its_answer():
    often_at_55 = (ADDING.values[:, 0] == 55) & (np.arange(len(ADDING)) % 2 == 0)
    bent = replace(ADDING, choice=np.where(often_at_55, 1, ADDING.choice))
    [straight], [crooked] = (fitted(STUDY, own).linearity for own in (ADDING, bent))
    assert (straight.test.df, straight.test.p > 0.01, crooked.test.p < 1e-4) == (4, True, True)
    miss = fitted(STUDY, VETOING).fit.held_out.check.miss
    assert (miss.choice, miss.when[:27]) == ("Trial", "lungs == 'Poor' and sepsis ")
    assert fitted(STUDY, ADDING).fit.held_out.check.miss is None


def test_the_prior_is_the_same_whichever_answer_is_listed_first():
    def covariances(study, answers):
        basis = basis_for(study, answers)
        prior, x = Prior(basis), basis.coding.rows(CASES[::7]) @ basis.to_weights
        x = x[:, np.argsort(study.choices)]
        x = (x - x.mean(axis=1, keepdims=True)).reshape(-1, basis.width)
        assert not prior.mean.any()
        return x @ np.array([*prior.covariance, np.diag(prior.spread_shape**2)]) @ x.T

    assert covariances(TURNED, turned(ADDING)) == pytest.approx(
        covariances(STUDY, ADDING), abs=1e-6
    )


def test_the_default_finds_the_shares_and_a_veto_whichever_answer_is_listed_first():
    truth = np.where(vetoed(CASES)[:, None], [0, 1, 0], EVERYONE.share(CASES))
    other = without_folds(TURNED, turned(VETOING))
    ours, theirs = (Assessor(model).assess(CASES) for model in (default_model(), other))
    assert np.abs(ours.probability - truth).mean() < 1.5 * default_model().fit.expected_error < 0.06
    assert ((ours.low <= truth) & (truth <= ours.high))[~vetoed(CASES)].mean() > 0.9
    assert np.abs(theirs.probability - ours.probability[:, [1, 2, 0]]).mean() < 0.005
    for model in (default_model(), other):
        [veto] = model.patterns
        assert (veto.kind, veto.answer, veto.choice) == ("veto", "pick", "Trial")
        assert veto.when == "lungs == 'Poor' and sepsis == 'Yes'"
        assert veto.evidence.agreeing == veto.evidence.answers == vetoed(VETOING.values).sum()
    assert ours.baseline + ours.contribution.sum(axis=2) == pytest.approx(logit(ours.probability))
    sepsis = ours.contribution[vetoed(CASES), :, 3]
    assert (sepsis * [-1, 1, -1] > 0.5).all()


def test_a_pattern_that_rules_an_answer_out_names_it():
    other = (1 - PANEL.share(ADDING.values)[:, 2]) * np.random.default_rng(0).random(len(ADDING))
    other = other > PANEL.share(ADDING.values)[:, 0]
    barred = (ADDING.values[:, 2:] == 1).all(axis=1) & (ADDING.choice == 2)
    model = without_folds(STUDY, replace(ADDING, choice=np.where(barred, other, ADDING.choice)))
    assert [(p.when, p.answer, p.choice) for p in model.patterns] == [
        ("wish == 'Yes' and sepsis == 'Yes'", "avoid", "Go")
    ]


def test_experts_who_rule_an_answer_out_each_choose_among_the_rest():
    coding, sds = Coding(STUDY), np.array([2.0, 3.0])
    sepsis = (LevelFunction(3, np.array([0.0, 1])), always(STUDY))
    products = Products(STUDY, [], [sepsis], np.array([False]), np.array([2]))
    panel = Population.from_arrays(coding, WEIGHTS, spread=sds**2, entries=[(0, 0), (1, 1)])
    veto = Structure(products, np.zeros((1, 0)), np.ones((1, 1)), np.zeros(1))
    utility = coding.rows(CASES) @ panel.experts(20_000)[0, 0].T
    utility[:, 2] -= 100 * CASES[:, 3:]
    expected = softmax(utility, axis=1).mean(axis=2)
    assert replace(panel, structure=veto).predict(CASES) == pytest.approx(expected, abs=0.012)


def test_an_answer_that_nobody_gave_gets_a_small_share_and_a_knockout_its_own():
    knockouts = [{"when": "lungs == Good", "answer": "Go"}]
    study = listed("Refer", *STUDY.choices, knockouts=knockouts, interactions=[["age", "wish"]])
    model = fit(study, replace(ADDING, choice=ADDING.choice + 1).subset(EXPERT < 8))
    found, settled = Assessor(model).assess(CASES), CASES[:, 1] == 0
    assert {"settled_answers", "separation"} <= set(note_codes(model))
    assert found.probability[~settled, 0].max() < 0.05
    assert found.probability[~settled].sum(axis=1) == pytest.approx(1)
    assert (found.rulings.answer == np.where(settled, 3, -1)).all()


def test_another_studys_model_is_borrowed_by_the_names_of_its_answers():
    other, basis = import_model(STUDY, Weights(WEIGHTS)), EffectBasis(TURNED)
    effects = np.r_[0, 0, *(forms[0].mean for forms in borrow(basis, other).values())]
    ours = np.roll(basis.coding.rows(CASES) @ basis.to_weights @ effects, 1, axis=1)
    gaps = ours - ours[:, :1] - Coding(STUDY).rows(CASES) @ WEIGHTS
    assert np.ptp(gaps, axis=0) == pytest.approx(0, abs=1e-9)
    for unlike in (listed("Stop", "Wait", "Go"), make_study(*FACTORS)):
        with pytest.raises(InputError, match="asks for other answers"):
            borrow(EffectBasis(unlike), other)


def test_an_adaptive_survey_leaves_about_the_error_that_was_planned():
    model = without_folds(STUDY, adaptive_survey(simulate_panel(STUDY, WEIGHTS, 10), 15))
    planned = plan(STUDY, experts=10, scenarios=15, prior=Weights(WEIGHTS)).error
    assert planned == pytest.approx(expected_error(model), rel=0.3)
    assert np.abs(Assessor(model).assess(CASES).shares - EVERYONE.share(CASES)).mean() < 2 * planned


def leaning_to_trial(experts, by):
    weights = PANEL.weights.copy()
    weights[experts, 0] += by
    return SimulatedPanel(PANEL.coding, weights).answer_rows(EXPERT, ADDING.values)


def test_an_expert_who_leans_to_one_answer_is_described_and_not_called_careless():
    answers, model = leaning_to_trial(0, 2.5), import_model(STUDY, Weights(WEIGHTS))
    answers.choice[EXPERT == 1] = np.random.default_rng(0).integers(3, size=30)
    leaning, *others = diagnose_panel(STUDY, answers, model).experts
    trial = leaning.leanings[1]
    assert (trial.answer, trial.low > 0.5, trial.share > trial.others_share) == (
        "Trial",
        True,
        True,
    )
    assert not {flag.code for expert in (leaning, *others[1:]) for flag in expert.flags} - {
        "influential"
    }
    own = own_weights(STUDY, answers, model, leaning.expert)
    assert own.leanings["Trial"] > 1
    wish = {level.answer: level.panel for level in own.factors[2].levels if level.level == "Yes"}
    assert wish == pytest.approx({"Stop": -1.1 / 2, "Trial": -0.05 / 2, "Go": 1.15 / 2})


def test_groups_that_lean_to_other_answers_differ_in_that_alone():
    groups = ("a",) * 12 + ("b",) * 12
    found = compare_groups(STUDY, replace(leaning_to_trial(slice(12), 1.5), groups=groups))
    assert [part.name for part in found.differences if part.p < 0.05] == ["constant"]
    assert found.leniency_p < 0.01 < found.weights_p
    assert found.groups[0].shares["Trial"] > found.groups[1].shares["Trial"] + 0.15


def test_another_panel_may_list_the_answers_in_another_order():
    model = import_model(STUDY, Weights(WEIGHTS))
    assert score_model(model, turned(ADDING), TURNED) == score_model(model, ADDING)
    with pytest.raises(InputError, match="same decision"):
        score_model(model, ADDING, listed("Stop", "Wait", "Go"))


def test_real_decisions_that_lean_to_the_first_answer_are_signalled_and_learnt():
    model, rng = default_model(), np.random.default_rng(0)
    values = np.repeat(CASES[~vetoed(CASES)], 5, axis=0)
    before = Assessor(model).assess(values).shares

    def decided(shares):
        return (np.log(shares) + rng.gumbel(size=shares.shape)).argmax(axis=1)

    stopping = decided(before * [3, 1, 1])
    assert drift(before, stopping, STUDY).miscalibrated
    assert not drift(before, decided(before), STUDY).signal
    updated = update_model(model, values, stopping)
    after = Assessor(updated).assess(values).shares
    assert before[:, 0].mean() + 0.05 < after[:, 0].mean() < np.mean(stopping == 0)
    assert [(p.choice, p.evidence) for p in updated.patterns] == [
        ("Trial", model.patterns[0].evidence)
    ]


def test_a_reworded_answer_is_renamed_in_terms_and_patterns():
    model = in_words_of(default_model(), listed("Stop", "Try", "Go"))
    assert (model.terms[0], model.patterns[0].choice) == ("constant@Try", "Try")
    parse_model(json.loads(model.model_dump_json()))


def test_a_rule_sets_one_answer_against_the_rest_or_gives_the_likeliest(monkeypatch):
    monkeypatch.setattr(mimicking, "CASES", 1000)
    knockouts = [{"when": "age == 85 and lungs == Poor", "answer": "Stop"}]
    model = import_model(listed(*STUDY.choices, knockouts=knockouts), Weights(WEIGHTS))
    rule = parse_rule(rule_document(mimicking.rule_from_model(model, RuleOptions(answer="go"))))
    assert (rule.classes, rule.held_out.accuracy.estimate > 0.9) == (("Stop / Trial", "Go"), True)
    assert rule.study.choices[Protocol(rule.study).answers[0]] == "Stop"
    reworded = mimicking.in_words_of(rule, listed("Stop", "Trial", "Continue", knockouts=knockouts))
    assert reworded.classes[1] == reworded.options.answer == "Continue"
    tree = mimicking.rule_from_model(model, RuleOptions(method="tree"))
    assert tree.classes == STUDY.choices
    assert tree.loss.experts_with_rule == pytest.approx(tree.loss.experts_with_majority, abs=0.02)
    for options, message in (
        (RuleOptions(), "Name one of"),
        (RuleOptions(answer="Wait"), "not an"),
    ):
        with pytest.raises(InputError, match=message):
            mimicking.rule_from_model(model, options)


def test_a_rule_says_where_it_goes_against_a_veto_for_another_answer(monkeypatch):
    monkeypatch.setattr(mimicking, "CASES", 1000)
    rule = mimicking.rule_from_model(default_model(), RuleOptions(answer="Stop", max_cues=1))
    assert "veto_not_followed" in note_codes(rule)

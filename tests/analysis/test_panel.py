import itertools
from dataclasses import replace

import numpy as np
import pytest

from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.fitting.entry import fit
from panelwise_analysis.models.effects import average_row
from panelwise_analysis.models.options import FitOptions
from panelwise_analysis.models.population import Population
from panelwise_analysis.panel.diagnosis import diagnose_panel
from panelwise_analysis.panel.own import own_weights
from panelwise_analysis.panel.random_intercept import RandomInterceptLogit
from panelwise_analysis.simulation import simulate_panel
from panelwise_design import InputError
from tests.analysis.made_models import nec, plain, with_classes
from tests.analysis.made_panels import answered, steered_survey
from tests.support import load_study, make_study

STUDY, WEIGHTS = nec()
MODEL = plain(STUDY, WEIGHTS)
SMALL = make_study({"id": "a", "levels": list(range(12)), "coding": "linear"})


def panel_answers(seed=0, experts=15, each=35, design="fixed"):
    panel = simulate_panel(STUDY, WEIGHTS, experts, scale=1.12, seed=seed)
    return panel, answered(panel, each, seed, design)


def by_hand(*rows):
    """Each row is an expert: a digit for each scenario, or a dot where there is no answer."""
    cells = [(e, s, int(c)) for e, row in enumerate(rows) for s, c in enumerate(row) if c != "."]
    expert, scenario, choice = np.array(cells).T
    return Answers(scenario[:, None] * 1.0, choice, expert, tuple("abcdef"[: len(rows)]))


def codes(expert):
    return [flag.code for flag in expert.flags]


def test_agreement_is_that_of_all_pairs_of_experts():
    rows = ("0100.1101", "011001.01", "1110.1.00", "0.00.1.1.")
    found = diagnose_panel(SMALL, by_hand(*rows), plain(SMALL, [0, 0])).agreement
    units = [
        unit
        for column in zip(*rows, strict=True)
        if len(unit := "".join(column).replace(".", "")) > 1
    ]
    pooled = "".join(units)
    within = sum(a != b for u in units for a, b in itertools.permutations(u, 2) if len(u) == 2)
    within += sum(
        (a != b) / (len(u) - 1)
        for u in units
        for a, b in itertools.permutations(u, 2)
        if len(u) > 2
    )
    overall = np.mean([a != b for a, b in itertools.permutations(pooled, 2)])
    assert (found.scenarios, found.expected) == (7, 0.5)
    assert found.observed == pytest.approx(1 - within / len(pooled))
    assert found.alpha == pytest.approx(1 - within / len(pooled) / overall)
    assert found.low < found.alpha < found.high


def test_the_most_even_scenarios_are_listed_as_splitting():
    report = diagnose_panel(
        SMALL, by_hand("0111", "0111", "0011", "0010", "0110", "0100"), plain(SMALL, [0, 0])
    )
    assert [row.profiles for row in report.splitting] == [[{"a": 3}], [{"a": 1}]]


def test_a_repeat_counts_for_consistency_and_not_as_a_second_expert():
    answers = Answers(
        np.array([[1.0], [2], [1], [2]]), np.array([1, 1, 1, 0]), np.zeros(4, int), ("a",)
    )
    report = diagnose_panel(SMALL, answers, plain(SMALL, [0, 0]))
    assert (report.experts[0].repeats, report.experts[0].repeats_same) == (2, 1)
    assert (report.agreement.alpha, report.experts[0].leniency) == (None, None)
    assert [note.code for note in report.notes] == ["few_experts", "nothing_shared"]


def test_a_unanimous_panel_is_described_without_a_flag():
    report = diagnose_panel(SMALL, by_hand(*["1111111111"] * 4), plain(SMALL, [3, 0]))
    assert (report.agreement.observed, report.agreement.alpha) == (1, None)
    assert not any(map(codes, report.experts))


def test_no_answers_are_refused():
    with pytest.raises(InputError, match="no answers"):
        diagnose_panel(SMALL, by_hand("1").subset(np.zeros(1, bool)), plain(SMALL, [0, 0]))


@pytest.mark.parametrize("design", ["fixed", "close"])
def test_leniency_follows_the_truth_and_few_honest_experts_are_flagged(design):
    panel, answers = panel_answers(experts=150, design=design)
    experts = diagnose_panel(STUDY, answers, MODEL).experts
    truth = panel.weights @ average_row(panel.coding) - 0.13
    assert np.corrcoef(truth, [expert.leniency for expert in experts])[0, 1] > 0.7
    low, high = np.array([[expert.leniency_low, expert.leniency_high] for expert in experts]).T
    assert np.mean((low < truth) & (truth < high)) > 0.85
    assert sum(bool(expert.flags) for expert in experts) <= 3


def test_on_adaptive_answers_leniency_is_not_shrunk_and_agreement_is_on_common_scenarios():
    panel, answers = steered_survey(STUDY, WEIGHTS)
    report = diagnose_panel(STUDY, answers, MODEL)
    truth = panel.weights[:, 0] - panel.weights[:, 0].mean()
    found = [expert.leniency for expert in report.experts]
    assert np.polyfit(found, truth, 1)[0] == pytest.approx(1, abs=0.15)
    low, high = np.array([[e.leniency_low, e.leniency_high] for e in report.experts]).T
    assert np.mean((low < truth) & (truth < high)) > 0.9
    assert report.agreement.scenarios == 3
    assert {row.experts for row in report.splitting} == {150}
    assert "adaptive_panel" in [note.code for note in report.notes]


def test_the_random_intercept_logit_maximises_the_integrated_likelihood():
    from scipy import integrate, optimize, special, stats

    answers = answered(simulate_panel(SMALL, np.array([-1, 0.3]), 5, leniency_sd=1.5), 12, 0)
    logit = RandomInterceptLogit(EffectBasis(SMALL), answers)
    signs, shifts = 2 * answers.choice[:, None] - 1, np.linspace(-12, 12, 999)
    density = stats.norm.pdf(shifts, scale=np.sqrt(logit.variance))

    def cost(effects):
        each = special.expit(signs * (logit.x[:, 1] @ effects[:, None] + shifts))
        own = integrate.simpson(each.reshape(5, 12, -1).prod(axis=1) * density, x=shifts)
        return logit.precision @ effects**2 / 2 - np.log(own).sum()

    assert logit.effects == pytest.approx(optimize.minimize(cost, [0, 0]).x, abs=1e-3)


@pytest.mark.parametrize(("each", "warned"), [(4, True), (60, False)])
def test_the_report_says_when_random_answers_would_go_unnoticed(each, warned):
    notes = diagnose_panel(STUDY, panel_answers(each=each)[1], MODEL).notes
    assert ("carelessness_hidden" in [note.code for note in notes]) == warned


def test_each_way_of_answering_carelessly_is_named():
    _, answers = panel_answers(experts=30, each=60)
    choice, seconds = answers.choice.reshape(30, 60).copy(), np.full((30, 60), 12.0)
    choice[0], choice[1] = np.random.default_rng(0).integers(2, size=60), 1 - choice[1]
    choice[2], choice[3, 30:], seconds[4], seconds[5] = 1, 0, 3, np.nan
    spoilt = replace(answers, choice=choice.ravel(), seconds=seconds.ravel())
    experts = diagnose_panel(STUDY, spoilt, MODEL).experts
    named = ["unrelated", "contrary", "same_answer", "same_answer", "fast"]
    assert [codes(expert)[0] for expert in experts[:5]] == named
    assert (experts[5].median_seconds, experts[5].flags) == (None, [])
    assert experts[0].consistency < experts[0].expected_consistency - 0.15


@pytest.mark.parametrize("experts", [12, 40])
def test_influence_is_what_a_refit_without_the_expert_shows(experts):
    _, answers = panel_answers(experts=experts, each=120)
    cases = random_cases(STUDY, 400)

    def shares(some):
        model = fit(STUDY, some, FitOptions(estimator="ml"))
        return Population.from_model(model).predict(cases)

    found, everyone = diagnose_panel(STUDY, answers, MODEL).experts, shares(answers)
    for e in range(2):
        moved = np.abs(shares(answers.subset(answers.expert != e)) - everyone).mean()
        assert found[e].influence == pytest.approx(moved, rel=0.15)


@pytest.mark.parametrize("opt_out", [None, "Nobody"])
def test_in_a_pick_one_study_leniency_is_not_opting_out(opt_out):
    study = load_study("triage", opt_out=opt_out)
    weights = np.r_[[2.5] * bool(opt_out), np.full(11, 0.5)]
    answers = answered(simulate_panel(study, weights, 12), 24, seed=0)
    experts = diagnose_panel(study, answers, plain(study, weights)).experts
    if opt_out:
        keen = max(experts, key=lambda expert: expert.yes_share)
        assert keen.leniency > 0
        assert keen.yes_share > keen.others_yes_share
    else:
        assert {expert.leniency for expert in experts} == {None}


def test_own_weights_are_nearer_the_truth_than_the_panels():
    panel, answers = panel_answers(experts=30)
    cases, model = random_cases(STUDY, 200), plain(STUDY, panel.weights.mean(axis=0))
    own = [own_weights(STUDY, answers, model, name).weights for name in answers.expert_ids]
    estimate, low, high = np.array([[(w.own, w.low, w.high) for w in rows] for rows in own]).T
    x = panel.coding.matrix(cases)
    before = np.abs(x @ (panel.weights - panel.weights.mean(axis=0)).T).mean()
    assert np.abs(x @ (panel.weights.T - estimate)).mean() < 0.85 * before
    assert np.mean((low < panel.weights.T) & (high > panel.weights.T)) > 0.9


def test_own_weights_find_the_experts_school_and_need_nobody_elses_answers():
    strict = WEIGHTS - 3 * np.eye(22)[0]
    model = with_classes(STUDY, [0.7, 0.3], [WEIGHTS, strict])
    answers = answered(simulate_panel(STUDY, strict, 2, leniency_sd=0), 60, seed=0)
    own = own_weights(STUDY, answers, model, answers.expert_ids[1])
    assert own.leniency == pytest.approx(-2.1, abs=0.6)
    assert own == own_weights(
        STUDY, answers.subset(answers.expert == 1), model, answers.expert_ids[1]
    )
    assert sum(factor.own_importance for factor in own.factors) == pytest.approx(1)
    with pytest.raises(InputError, match="no answers"):
        own_weights(STUDY, answers, model, "nobody")

import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit

from panelwise_analysis.adaptive import (
    UNANSWERED,
    AdaptiveDesign,
    History,
    choose_next,
    learn,
    start_adaptive,
)
from panelwise_analysis.adaptive.gain import Gain
from panelwise_analysis.adaptive.space import design_space
from panelwise_analysis.adaptive.suspects import with_suspects
from panelwise_analysis.bayes.approximation import (
    LENIENCY_SD,
    Leniency,
    approximate,
    uncertain_rows,
)
from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.bayes.prior import Prior
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.fitting.imported import import_model
from panelwise_analysis.simulation import simulate_panel
from panelwise_design import Coding, InputError, ProfileSpace
from tests.analysis.adaptive_surveys import adaptive_survey
from tests.analysis.graded_panels import CERTAINTY, NUMBER, SCALE, graded_panel
from tests.analysis.nec_panels import nec_panel, nec_study
from tests.support import load_study, load_weights, make_study

NOTHING = History([], [], [])
EASY = np.add(*np.divmod(np.arange(200), 10)) % 7 == 0


@cache
def nec_survey():
    return adaptive_survey(nec_panel(10), 20)


def own_values(answers):
    return [answers.values[answers.expert == e] for e in range(answers.experts)]


def test_no_scenario_is_forbidden_and_nobody_sees_one_twice():
    answers = nec_survey()
    assert not ProfileSpace(nec_study()).forbidden(answers.values).any()
    assert all(len(np.unique(own, axis=0)) == 20 for own in own_values(answers))


def test_three_scenarios_are_common_in_differing_orders_and_the_rest_are_not():
    answers = nec_survey()
    counts = np.sort(np.bincount(answers.scenario))
    assert counts[-3:].tolist() == [10, 10, 10]
    assert counts[-4] <= 2
    assert len(set(answers.scenario[:10])) > 1


def test_every_expert_sees_a_varied_ward():
    study, answers = nec_study(), nec_survey()
    for f, factor in enumerate(study.factors):
        shown = answers.values[:, f, None] == factor.level_values
        assert shown.mean(axis=0).min() > 0.45 / len(factor.levels)
        assert all(shown[answers.expert == e].any(axis=0).all() for e in range(10))
    shares = nec_panel(10).share(answers.values)
    assert np.histogram(shares, [0, 0.25, 0.5, 0.75, 1])[0].min() > 0.08 * len(shares)


def test_the_chosen_scenarios_hold_more_information_than_random_ones():
    panel, cases = nec_panel(10), random_cases(nec_study(), 500, 1)

    def information(values):
        x, share = panel.coding.matrix(values), panel.share(values)
        return (x.T * share * (1 - share)) @ x

    def variance(values):
        return np.trace(np.linalg.solve(information(values), information(cases)))

    chosen = nec_survey().values[30:][~EASY[30:]]
    at_random = [variance(random_cases(nec_study(), len(chosen), seed)) for seed in range(2, 22)]
    assert variance(chosen) < 0.8 * np.mean(at_random)


def test_one_scenario_in_seven_is_easy_and_they_go_both_ways():
    shares = nec_panel(10).share(nec_survey().values[100:][EASY[100:]])
    assert np.median(np.abs(shares - 0.5)) > 0.38
    assert 0.3 < np.mean(shares > 0.5) < 0.7


def test_a_veto_that_shows_in_the_answers_is_suspected_and_no_longer_taken_for_a_close_call():
    study, panel = nec_study(), nec_panel(15)
    space, values = design_space(study), random_cases(study, 600, 3)
    answers = panel.answer_rows(np.arange(600) % 15, values)
    vetoed = (study.levels(values)[:, 2] == 0) & (study.levels(values)[:, 6] > 0)
    choice = answers.choice * ~vetoed
    belief = approximate(space.prior, space.basis.rows(values, choice), answers.expert, 15)
    wider, more = with_suspects(space, belief, values, choice, answers.expert)
    rows = space.basis.rows(values[vetoed])
    after = np.concatenate([rows, more(values[vetoed])], axis=2) @ wider.mean
    assert after.mean() < (rows @ belief.panel.mean).mean() - 0.2
    assert np.linalg.eigvalsh(wider.covariance).min() > 0


def test_the_choice_is_a_pure_function_of_what_is_stored():
    study, answers = nec_study(), nec_survey()
    design = AdaptiveDesign.model_validate_json(start_adaptive(study, 20).model_dump_json())
    shown = study.levels(answers.values[:100:10])
    history = History(answers.values[:100], answers.choice[:100], answers.expert[:100])
    again = choose_next(study, design, history, 0, shown.tolist())
    assert (study.values(again) == answers.values[100]).all()
    flipped = History(history.values, 1 - history.choice, history.expert)
    assert (choose_next(study, design, flipped, 0, shown) != again).any()


def test_a_lenient_expert_gets_worse_cases_than_a_strict_one():
    panel = nec_panel(6, weight_sd=0, leniency_sd=0)
    panel.weights[:2, 0] += [2.5, -2.5]
    lenient, strict, *_ = own_values(adaptive_survey(panel, 25))
    assert panel.share(lenient[10:]).mean() < panel.share(strict[10:]).mean() - 0.15


def small_panel(**keys):
    study = make_study(*({"id": name, "levels": [0, 1, 2]} for name in "abc"), **keys)
    return simulate_panel(study, np.full(len(Coding(study).terms), 0.4), 40, constant=0.0)


EVERY_KIND = pytest.mark.parametrize(
    "panel",
    [
        small_panel(),
        small_panel(options=2),
        small_panel(options=2, opt_out="Neither"),
        small_panel(response={"kind": "choice", "answers": list("ABC")}),
        *(graded_panel(study, 40) for study in (SCALE, CERTAINTY, NUMBER)),
    ],
)


@EVERY_KIND
def test_the_gain_is_the_fall_in_the_weighted_variance_by_whole_rows(panel):
    study, expert = panel.coding.study, np.arange(60) % 5
    answers, space = panel.answer_rows(expert, random_cases(study, 60, 1)), design_space(study)
    history = History(answers.values, answers.choice, expert)
    belief = learn(study, start_adaptive(study, 12, common=0), history)
    values, covariance = study.profiles(answers.values), belief.panel.covariance
    rows = np.dstack([space.basis.rows(values), belief.suspects(values)])
    information = uncertain_rows(space.basis.family, rows, belief.panel).mT @ rows
    fall = np.trace(belief.matters @ covariance @ information @ covariance, axis1=1, axis2=2)
    average = Leniency(0.0, 0.0, np.zeros(space.basis.width))
    assert Gain(space, belief, average)(values) == pytest.approx(fall)
    given = values, answers.choice
    assert space.answer_rows(*given) == pytest.approx(space.basis.rows(*given), abs=1e-8)


@EVERY_KIND
def test_an_earlier_belief_and_an_experts_own_answers_tell_their_leniency_as_a_new_one_does(panel):
    study, expert = panel.coding.study, np.arange(1200) // 30
    answers = panel.answer_rows(expert, random_cases(study, 1200, 1))
    choice = np.where(np.arange(1200) == 1199, UNANSWERED, answers.choice)
    design, space = start_adaptive(study, 12, common=0), design_space(study)
    history, before, own = (
        History(answers.values[part], choice[part], expert[part]) for part in np.s_[:, :-24, -30:]
    )
    earlier, wanted = learn(study, design, before), learn(study, design, history).leniency(39)
    found = earlier.leniency_now(space, own, 39)
    assert found.mean == pytest.approx(wanted.mean, abs=0.15 * np.sqrt(wanted.variance))
    assert found.variance == pytest.approx(wanted.variance, rel=0.1)
    assert found.slope == pytest.approx(wanted.slope, abs=0.1)
    chosen = [choose_next(study, design, known, 39, [], earlier) for known in (own, history)]
    assert (chosen[0] == chosen[1]).all()


def test_an_earlier_belief_gives_an_expert_who_turns_out_lenient_worse_cases():
    study, answers = nec_study(), nec_survey()
    design = start_adaptive(study, 20, common=0)
    earlier = learn(study, design, History(answers.values, answers.choice, answers.expert))

    def share_after_always(choice):
        own = (History(answers.values[:12], [choice] * 12, [e] * 12) for e in range(15, 21))
        levels = [choose_next(study, design, one, one.expert[0], [], earlier) for one in own]
        return nec_panel(10).share(study.values(np.array(levels))).mean()

    assert share_after_always(1) < share_after_always(0) - 0.25


def test_a_scenario_that_others_are_still_answering_is_passed_over():
    study = make_study({"id": "site", "levels": list("ABCDEF")})
    design = start_adaptive(study, 1)
    for expert in range(6):
        wanted = choose_next(study, design, NOTHING, expert, [])
        waiting = History([wanted, wanted], [UNANSWERED] * 2, [10, 11])
        assert choose_next(study, design, waiting, expert, []) != wanted


def test_a_small_study_is_used_up_without_a_repeat_even_by_a_pilot_expert():
    factors = ({"id": name, "levels": [0, 1, 2]} for name in "ab")
    study = make_study(*factors, forbid=["a == 0 and b == 0"])
    design, shown = start_adaptive(study, 8), []
    for _ in range(8):
        shown.append(tuple(choose_next(study, design, NOTHING, 41, shown)))
    assert set(shown) == set(np.ndindex(3, 3)) - {(0, 0)}
    with pytest.raises(InputError, match="has seen all 8"):
        choose_next(study, design, NOTHING, 41, shown)
    with pytest.raises(InputError, match="the maximum for this study is 8"):
        start_adaptive(study, 9)


@pytest.mark.parametrize("keys", [{"options": 3}, {"options": ["A", "B"], "opt_out": "Neither"}])
def test_pick_one_sets_have_no_twins_no_obvious_best_and_no_repeats(keys):
    factors = ({"id": name, "levels": [0, 1, 2], "direction": "raises"} for name in "abc")
    study = make_study(*factors, forbid=["a == 2 and b == 2"], **keys)
    panel = simulate_panel(study, np.full(len(Coding(study).terms), 0.7), 3)
    answers = adaptive_survey(panel, 12, in_turn=True)
    assert not ProfileSpace(study).forbidden(answers.values).any()
    for options in answers.values:
        assert len(np.unique(options, axis=0)) == len(options)
        assert not (options == options.max(axis=0)).all(axis=1).any()
    arrange = tuple if "opt_out" in keys else frozenset
    for own in own_values(answers):
        assert len({arrange(map(tuple, options)) for options in own}) == 12


def test_another_studys_model_makes_the_first_scenarios_close_calls():
    study = load_study("nec-levels")
    weights = load_weights("nec-levels-prior", study)
    model, panel = import_model(study, weights), simulate_panel(study, weights, 1, weight_sd=0)

    def spread(prior):
        design = start_adaptive(study, 12, common=0, prior=prior)
        design = AdaptiveDesign.model_validate_json(design.model_dump_json())
        firsts = np.array([choose_next(study, design, NOTHING, e, []) for e in range(20)])
        return (panel.coding.matrix(study.values(firsts)) @ weights.estimate).std()

    assert spread(model) < 0.6 * spread(None)


@pytest.mark.parametrize(
    ("keys", "field"),
    [({"scenarios": 0}, "scenarios"), ({"common": 13}, "common"), ({"seed": -1}, "seed")],
)
def test_impossible_settings_are_refused_by_name(keys, field):
    with pytest.raises(InputError, match=f"^{field}:"):
        start_adaptive(nec_study(), **{"scenarios": 12} | keys)


def test_rules_that_tie_two_factors_are_refused_before_anyone_answers():
    factors = ({"id": name, "levels": [0, 1]} for name in "abc")
    with pytest.raises(InputError, match="forbid"):
        start_adaptive(make_study(*factors, forbid=["a != b"]), 3)


def test_the_quick_posterior_is_the_mode_and_curvature_of_the_joint_one():
    answers, basis = nec_survey(), EffectBasis(nec_study())
    found = approximate(
        Prior(basis), basis.rows(answers.values, answers.choice), answers.expert, 10
    )
    x = np.column_stack([basis.rows(answers.values)[:, 0], np.eye(10)[answers.expert]])
    precision = np.append(found.sites.precision, np.full(10, LENIENCY_SD**-2))
    linear = np.append(found.sites.precision_mean, np.zeros(10))

    def energy(theta):
        fit = np.logaddexp(0, x @ theta).sum() - answers.choice @ x @ theta
        return fit + theta @ (precision * theta / 2 - linear)

    mode = minimize(energy, np.zeros(32)).x
    share = expit(x @ mode)
    covariance = np.linalg.inv((x.T * share * (1 - share)) @ x + np.diag(precision))
    assert np.append(found.panel.mean, found.leniency) == pytest.approx(mode, abs=0.02)
    assert np.diag(found.panel.covariance) == pytest.approx(np.diag(covariance)[:22], rel=0.1)


def test_choosing_imports_nothing_heavy():
    code = "import sys, panelwise_analysis.adaptive; print({'numba', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"

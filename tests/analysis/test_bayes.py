from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit

from panelwise_analysis import FitOptions
from panelwise_analysis.assessing.assessor import Assessor
from panelwise_analysis.bayes import fit_bayes
from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.bayes.borrowing import borrow
from panelwise_analysis.bayes.monte_carlo_error import chain_gap
from panelwise_analysis.bayes.posterior import RUN, sample_posterior
from panelwise_analysis.bayes.prior import Prior
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.fitting.entry import fit
from panelwise_analysis.fitting.imported import import_model
from panelwise_analysis.models.model import parse_model
from panelwise_analysis.models.population import Population
from panelwise_analysis.simulation import SimulatedPanel, simulate_panel
from panelwise_design import Coding, InputError, Weights
from tests.analysis.answer_sets import ADDITIVE, by_term, column, fitted, note_codes, public_set
from tests.analysis.nec_panels import nec_answers, nec_model, nec_panel, nec_study
from tests.patterned import ward_answers, ward_study
from tests.support import make_study

AGE = {"id": "age", "levels": [50, 65, 80], "unit": "years", "direction": "lowers"}
LUNG = {"id": "lung", "levels": ["Weak", "Fair", "Good"], "direction": "raises"}
SEX = {"id": "sex", "levels": ["Boy", "Girl"]}
STUDY = make_study(AGE, LUNG, SEX)
TRUE = np.array([0.0, -1.0, -2.0, 1.5, 2.0, 0.0])


def survey(study, weights, experts=12, each=20, seed=0, **spread):
    panel = simulate_panel(study, np.array(weights), experts, seed=seed, **spread)
    values = random_cases(study, experts * each, seed + 100)
    return panel, panel.answer_rows(np.repeat(np.arange(experts), each), values, seed=seed)


def bayes(study, answers):
    return fitted(study, answers, estimator="bayes")


def additive(study, answers):
    estimate = fit_bayes(study, answers, constants=ADDITIVE)
    return estimate.saved(study, FitOptions(), simulated=True)


def assessed(model):
    return Assessor(model).assess(random_cases(model.study, 300, 7))


def error(model, panel):
    found = assessed(model)
    return np.abs(found.probability - panel.share(found.values)).mean()


def width(model):
    found = assessed(model)
    return (found.high - found.low).mean()


def test_nec_is_fitted_by_bayes_and_beats_ml_on_new_cases():
    models = [nec_model(seed) for seed in range(3)]
    ours = sum(error(model, nec_panel(15, seed)) for seed, model in enumerate(models))
    ml = sum(error(fitted(nec_study(), nec_answers(15, s)), nec_panel(15, s)) for s in range(3))
    assert ours < ml
    for model in models:
        assert (model.estimator, model.weights_of) == ("bayes", "typical expert")
        assert not {"direction_reversed", "direction_broken"} & set(note_codes(model))


@pytest.mark.full_run
def test_a_model_states_its_priors_and_convergence_and_has_ml_beside_it():
    model = fit(nec_study(), nec_answers(15, 2))
    assert model.bayes.r_hat <= (1.05 if model.bayes.iterations < RUN.patience else 1.1)
    assert model.bayes.effective_draws >= 400 or model.bayes.iterations >= RUN.patience
    assert "A declared direction holds with probability 95%" in " ".join(model.bayes.priors)
    assert all(weight.p is None for weight in model.weights)
    assert all(weight.p is not None for weight in model.ml.weights)
    assert parse_model(model.model_dump(mode="json")) == model
    assert len(model.draws.mean) == 400
    assert len(model.spread_entries) < 60


@pytest.mark.full_run
def test_without_rival_patterns_every_weight_has_400_effective_draws():
    estimate = fit_bayes(nec_study(), nec_answers(15, 2), constants=ADDITIVE)
    assert estimate.bayes.effective_draws >= 400
    assert estimate.bayes.r_hat <= 1.05


def test_a_fit_fails_only_if_its_chains_also_disagree_on_the_shares():
    posterior = sample_posterior(Prior(EffectBasis(STUDY)), survey(STUDY, TRUE)[1])
    rivals = replace(posterior, r_hat=posterior.r_hat + 1)
    apart = np.broadcast_to(logit([0.3, 0.5])[:, None], (10, 2, 4))
    assert chain_gap(apart) == pytest.approx(0.1)
    assert not rivals.failed
    assert replace(rivals, chain_gap=chain_gap(apart)).failed


def test_a_lapse_rate_on_the_grid_is_saved_as_the_rates_around_it():
    constants = ADDITIVE.model_copy(update={"slips": ((1, 0.14),)})
    estimate = fit_bayes(STUDY, survey(STUDY, TRUE)[1], constants=constants)
    lapse = Population.from_draws(
        estimate.saved(STUDY, FitOptions(), simulated=True)
    ).structure.lapse
    assert np.quantile(lapse, [0.05, 0.5, 0.95]) == pytest.approx([0.122, 0.14, 0.158], abs=0.005)


def test_an_idle_factor_with_a_direction_has_zero_in_its_interval():
    model = bayes(STUDY, survey(STUDY, [1.0, -1.0, -2.0, 0, 0, 0], 30, 30)[1])
    assert (
        by_term(model.weights, "low")["lung=Good"] < 0 < by_term(model.weights)["lung=Good"] + 0.2
    )


def test_a_backwards_direction_is_flagged_and_gives_the_weights_of_the_right_one():
    answers = survey(STUDY, TRUE, 15, 30)[1]
    wrong = make_study(AGE, LUNG | {"direction": "lowers"}, SEX)
    model = bayes(wrong, answers)
    assert note_codes(model).count("direction_reversed") == 1
    assert "lung is declared with the direction 'lowers'" in model.notes[0].text
    assert column(model.weights) == pytest.approx(column(bayes(STUDY, answers).weights), abs=0.08)


def test_a_bend_against_the_direction_is_followed_and_flagged():
    model = bayes(STUDY, survey(STUDY, [0, -1, -2, 2.5, 0.7, 0], 15, 30)[1])
    assert "direction_broken" in note_codes(model)
    assert "from 'Fair' to 'Good'" in model.notes[0].text
    assert np.diff(model.classes[0].mean[3:5])[0] < -1


def mixed_study(unit=1.0, **keys):
    grams = [500 * unit, 900 * unit, 1500 * unit]
    return make_study(
        {"id": "weight", "levels": grams, "coding": "quadratic", "direction": "raises"},
        {"id": "dose", "levels": [8, 4, 2, 1], "coding": "log", "direction": "lowers"},
        {"id": "year", "levels": [2000, 2010, 2020], "coding": "linear"},
        LUNG | {"coding": "steps"},
        {"id": "site", "levels": list("ABC")},
        interactions=[["year", "site"], ["weight", "lung"]],
        **keys,
    )


@pytest.mark.parametrize("keys", [{}, {"options": 2, "opt_out": "Neither"}])
def test_effects_are_uncorrelated_and_of_unit_variance_in_every_coding(keys):
    study = mixed_study(**keys)
    basis = EffectBasis(study)
    ward = study.values(np.indices((3, 4, 3, 3, 3)).reshape(5, -1).T)
    rows = basis.rows(np.stack([ward, ward], axis=1) if study.option_names else ward)[:, 0]
    assert rows.T @ rows / len(rows) == pytest.approx(np.eye(basis.width), abs=1e-8)
    assert all(b.contrasts[-1, 0] > b.contrasts[0, 0] for b in basis.blocks if b.factor)


@pytest.mark.full_run
def test_every_coding_and_values_between_levels_are_recovered_whatever_the_unit():
    study, rng = mixed_study(), np.random.default_rng(0)
    basis = EffectBasis(study)
    panel = simulate_panel(study, basis.to_weights @ rng.normal(0, 0.5, 12), 30, weight_sd=0)
    values = random_cases(study, 1200, 1)
    values[:, :3] = rng.uniform([500, 1, 2000], [1500, 8, 2020], (1200, 3))
    answers = panel.answer_rows(np.arange(1200) % 30, values)
    grams = bayes(study, answers)
    kilos = bayes(mixed_study(0.001), replace(answers, values=values * [0.001, 1, 1, 1, 1]))
    assert error(grams, panel) < 0.07
    assert np.abs(assessed(grams).probability - assessed(kilos).probability).mean() < 0.005
    assert width(grams) == pytest.approx(width(kilos), rel=0.05)


def test_pick_one_with_named_options_and_an_opt_out_recovers_its_weights():
    study = make_study(AGE, LUNG, options=["Ward", "Home"], opt_out="Neither")
    true = np.array([0.6, -0.5, -1.0, -2.0, 1.5, 2.0])
    answers = survey(study, true, 30, 25, weight_sd=0.1)[1]
    model = fit(study, answers)
    assert model.estimator == "bayes"
    assert (np.abs(column(model.weights) - true) < 3 * column(model.weights, "se")).all()
    assert column(additive(study, answers).weights, "se").max() < 0.35


def test_real_answers_give_the_published_mixed_logit():
    study, answers, reference = public_set("electricity")
    model = additive(study, answers)
    published = reference["mixed_logit"][-1]["mean"]
    assert column(model.weights) == pytest.approx([published[t] for t in model.terms], rel=0.1)


def test_a_factor_that_splits_the_panel_has_the_spread_and_the_wide_interval():
    weights = np.tile(TRUE, (16, 1))
    weights[:, [0, 5]] = np.outer([1, -1] * 8, [-1.5, 3.0])
    answers = SimulatedPanel(Coding(STUDY), weights).answer(random_cases(STUDY, 40))
    model = bayes(STUDY, answers)
    spreads = by_term(model.differences)
    assert spreads["sd(sex=Girl)"] > 2 * spreads["sd(lung=Good)"]
    assert by_term(model.weights, "se")["sex=Girl"] > 0.5


def test_one_expert_gets_wide_intervals_and_a_note():
    one, many = (bayes(STUDY, survey(STUDY, TRUE, e, 120 // e)[1]) for e in (1, 12))
    assert "few_experts" in note_codes(one)
    assert width(one) > width(many)
    one, many = (additive(STUDY, survey(STUDY, TRUE, e, 120 // e)[1]) for e in (1, 12))
    assert width(one) > 1.5 * width(many)


def test_answers_that_are_all_yes_give_high_finite_shares_and_no_companion():
    answers = survey(STUDY, TRUE, 6, 10)[1]
    model = bayes(STUDY, replace(answers, choice=np.ones_like(answers.choice)))
    assert 0.9 < assessed(model).probability.min() < assessed(model).probability.max() < 1
    assert model.ml is None


def test_centres_that_differ_widen_the_intervals():
    centres = simulate_panel(STUDY, TRUE, 6, leniency_sd=1.2, weight_sd=0.4).weights
    answers = SimulatedPanel(Coding(STUDY), centres.repeat(6, axis=0)).answer(
        random_cases(STUDY, 20)
    )
    alone = bayes(STUDY, answers)
    grouped = bayes(STUDY, replace(answers, groups=tuple(str(e // 6) for e in range(36))))
    two = bayes(STUDY, replace(answers, groups=tuple(str(e // 18) for e in range(36))))
    assert width(grouped) > 1.5 * width(alone)
    assert "few_groups" in note_codes(two)


def test_a_like_panel_saves_answers_and_an_unlike_one_is_overruled():
    source = bayes(STUDY, survey(STUDY, TRUE, 30, 30, seed=1)[1])
    few = survey(STUDY, TRUE, 6, 8)[1]
    lent, alone = (column(fit(STUDY, few, prior=p).weights) - TRUE for p in (source, None))
    assert np.abs(lent[1:]).mean() < 0.6 * np.abs(alone[1:]).mean()
    model = fit(STUDY, survey(STUDY, [-1, -1, -2, 1.5, 2, 2.5], 15, 25)[1], prior=source)
    assert by_term(model.weights, "low")["sex=Girl"] > 1.5
    assert model.bayes.borrowed["sex"] < 0.1 < 0.5 < model.bayes.borrowed["age"]
    assert {"unlike_prior", "simulated_prior"} <= set(note_codes(model))


def test_a_prior_is_matched_by_names_and_numbers_and_not_by_position():
    source = import_model(STUDY, Weights(TRUE, np.full(6, 0.1)))
    other = make_study(
        {"id": "Lung", "levels": ["good", "Failing", "Weak", "Fair"]},
        {"id": "age", "levels": [57.5, 80], "unit": "years"},
        {"id": "sex", "levels": ["Male", "Female"]},
    )
    basis = EffectBasis(other)
    borrowed = borrow(basis, source)
    assert set(borrowed) == {"Lung", "age"}
    lung, age = (basis.blocks[b].contrasts for b in (1, 2))
    against_weak, close = lung - lung[2], borrowed["Lung"][0]
    assert (against_weak @ close.mean)[[0, 3]] == pytest.approx([2.0, 1.5])
    variances = np.diag(against_weak @ close.covariance @ against_weak.T)
    assert variances[1] > 10 * variances[0]
    assert np.diff(age @ borrowed["age"][0].mean) == pytest.approx([-1.5])


def test_a_prior_that_shares_nothing_is_refused():
    months = make_study(AGE | {"unit": "months"})
    with pytest.raises(InputError, match="shares no factor"):
        borrow(EffectBasis(months), import_model(STUDY, Weights(TRUE)))


def test_a_veto_that_half_the_panel_holds_is_not_taken_for_an_interaction():
    model = bayes(ward_study(), ward_answers(ward_study(), np.arange(20) < 10, each=80))
    holders = np.array(model.structure.holders)
    assert np.mean(holders.sum(axis=1) > 0.2) > 0.8

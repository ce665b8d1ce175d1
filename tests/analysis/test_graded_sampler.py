"""The default model of graded answers against the same model written out plainly."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.bayes.candidates import EMPTY
from panelwise_analysis.bayes.log_posterior import log_likelihood
from panelwise_analysis.bayes.posterior import make_target
from panelwise_analysis.bayes.prior import Prior
from panelwise_analysis.bayes.saved_form import as_weights
from panelwise_analysis.bayes.state import Trace
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.models.hyperparameters import Hyperparameters
from panelwise_analysis.models.population import Population
from panelwise_design.softmax import softmax
from tests.analysis.answer_sets import finite_differences, make_answers
from tests.analysis.test_bayes_sampler import DOSE, from_the_prior, long_run
from tests.support import make_study

FEVER = {"id": "fever", "levels": ["No", "Yes"]}
SCALE = make_study(DOSE, FEVER, response={"kind": "scale", "answers": list("abcd")})
NUMBER = make_study(DOSE, FEVER, response={"kind": "number", "low": 0, "high": 100})
VALUES = np.array([[0, 1], [0, 1], [2, 0], [0, 1], [1, 0]], dtype=float)
EXPERT = np.array([0, 0, 0, 1, 1])
GRADES = make_answers(VALUES, [0, 0, 3, 0, 2], EXPERT)
"""Nobody uses the second answer."""
_NUMBERS = np.array([0, 20, 70, 35, 43.0])
NUMBERS = replace(make_answers(VALUES, NUMBER.kind.choices_of(_NUMBERS), EXPERT), number=_NUMBERS)
STRETCHES = np.array([[0, 5], [15, 25], [65, 75], [34.5, 35.5], [42.5, 43.5]])
"""The first expert gives tens, and the second whole numbers."""
BOTH = pytest.mark.parametrize(("study", "answers"), [(SCALE, GRADES), (NUMBER, NUMBERS)])


def plain_chances(study, answers, own, added=0.0):
    """(..., N) of each answer from its expert's (..., N, K) free effects, and (N,) at random."""
    basis = EffectBasis(study)
    first = basis.coding.constants.stop
    log_odds = own[..., 0] + np.vecdot(basis.rows(VALUES)[:, 0, first:], own[..., first:]) + added
    if answers.number is None:
        low, high = np.moveaxis(2.25 * np.exp(own[..., 1:2] + own[..., 2:3] * (1, -1)), -1, 0)
        cuts = np.stack([-np.inf * low, -low, 0 * low, high, np.inf * high], axis=-1)
        below, above = (cuts[..., range(5), answers.choice + k] for k in (0, 1))
        return expit(log_odds - below) - expit(log_odds - above), 0.25
    places = np.where(STRETCHES > 0, np.log((STRETCHES + 2.5) / (102.5 - STRETCHES)), -np.inf)
    below, above = (2.5 * np.exp(own[..., 1]) * place for place in places.T)
    return expit(log_odds - below) - expit(log_odds - above), np.diff(STRETCHES)[:, 0] / 100


def plain_likelihood(target, answers, state):
    candidates, own = target.candidates, state.spreads[:, 0] @ target.to_effects
    own = (state.effects + own * state.deviations)[EXPERT].swapaxes(0, 1)
    terms = candidates.of_terms(target.functions, state.terms)[:, :, 0]
    chance, at_random = plain_chances(
        target.basis.study, answers, own, np.vecmat(state.term_weights, terms)
    )
    met = candidates.of_vetoes(target.functions, state.vetoes)[:, :, 0] > 0.5
    met &= state.holds[..., EXPERT] & (state.vetoes != EMPTY)[..., None]
    favours, last = candidates.favours[state.vetoes][..., None], len(target.basis.study.choices) - 1
    chance = np.where((met & favours).any(axis=1), answers.choice == last, chance)
    chance = np.where((met & ~favours).any(axis=1), answers.choice == 0, chance)
    slip = np.array(target.prior.constants.slips)[state.slip, 1:]
    lapse = np.where(state.careless, 1, slip)[:, EXPERT]
    return np.log((1 - lapse) * chance + lapse * at_random).sum(axis=1)


@BOTH
def test_the_posterior_agrees_with_importance_sampling(study, answers):
    few = Hyperparameters(term_counts=(0.5, 0.5), veto_counts=(0.5, 0.3, 0.2), usual_factors=2)
    near = {"constant_sd": 1.0, "total_size": 1.0, "holders": ((0.3, 0.5), (0.7, 0.995))}
    prior = Prior(EffectBasis(study), constants=few.model_copy(update=near))
    target, _ = make_target(prior, answers)
    count = 80_000 if answers.number is None else 250_000  # Exact numbers leave fewer that fit.
    state = from_the_prior(target, count, np.random.default_rng(1))
    logs = plain_likelihood(target, answers, state)
    assert np.quantile(np.abs(log_likelihood(target, state) - logs), 0.999) < 1e-4
    weights = softmax(logs)
    assert 1 / (weights**2).sum() > 1500

    def figures(draws):
        vetoes = (draws.vetoes != EMPTY).sum(axis=1)
        return np.column_stack([vetoes, draws.lapse, draws.effects, draws.sds[:, 0]])

    ours, theirs = figures(long_run(prior, answers, 250)), figures(Trace.of(target, state))
    mean, sd = weights @ theirs, ours.std(axis=0)
    assert (np.abs(ours.mean(axis=0) - mean) < 0.12 * sd).all()
    assert abs(ours - mean).mean(axis=0) == pytest.approx(weights @ abs(theirs - mean), rel=0.15)
    assert (np.abs(theirs.mean(axis=0) - mean) > 0.3 * sd).any()


@BOTH
def test_tiles_give_the_plain_likelihood_and_its_gradient(study, answers):
    basis = EffectBasis(study)
    likelihood = basis.family.panel_likelihood(basis.rows_of(answers), answers)
    likelihood = likelihood.given(np.zeros((2, 2, 5), "f4"), np.full((2, 2), 0.01, "f4"))

    def energy(weights):
        chance, at_random = plain_chances(study, answers, weights.reshape(2, -1)[EXPERT])
        return -np.log(chance + 0.01 * at_random * len(study.choices)).sum()

    weights = np.random.default_rng(0).normal(0, 0.7, (2, 2, basis.width)).astype(np.float32)
    first, second = (weights[:, c].ravel().astype(float) for c in range(2))
    difference = np.diff(likelihood.energy(weights))[0]
    assert difference == pytest.approx(energy(second) - energy(first), abs=1e-3)
    slope = likelihood.gradient(weights)[:, 0].ravel()
    assert slope == pytest.approx(finite_differences(energy, first), abs=1e-3)


@pytest.mark.parametrize("study", [SCALE, NUMBER])
def test_any_effects_give_chances_that_add_up_to_one(study):
    basis, count = EffectBasis(study), len(study.choices)
    effects = basis.cuts.linear(np.random.default_rng(0).normal(0, 2, (200, basis.width)))
    utility = basis.rows(VALUES[[0] * count], np.arange(count)) @ effects.T
    chances = np.exp(basis.family.log_likelihood(utility.swapaxes(1, 2)))
    assert chances.sum(axis=0) == pytest.approx(1)


def test_the_information_of_an_answer_averages_to_fishers():
    basis = EffectBasis(SCALE)
    family, effects = basis.family, np.array([0.3, 1.0, 0.2, 0.5, -0.4, 0.8])
    rows, contrasts = basis.rows(VALUES[[0] * 4], np.arange(4)), basis.rows(VALUES[:1])
    weighted = family.weighted_rows(rows, family.row_shares(rows @ effects))
    chances = np.exp(family.log_likelihood(rows @ effects))
    fishers = SCALE.kind.information(contrasts, (contrasts @ effects)[..., None])[0]
    assert np.einsum("n,nrk,nrl->kl", chances, weighted, rows) == pytest.approx(fishers, abs=1e-6)
    expected = family.weighted_contrasts(contrasts, contrasts @ effects)
    assert expected[0].T @ contrasts[0] == pytest.approx(fishers, abs=1e-6)


@pytest.mark.parametrize("study", [SCALE, NUMBER])
@pytest.mark.parametrize(("stretch", "within"), [(0.3, 0.008), (0.7, 0.04)])
def test_the_saved_normal_experts_stand_for_those_with_log_normal_gaps(study, stretch, within):
    basis, rng = EffectBasis(study), np.random.default_rng(0)
    effects, sds = np.linspace(-0.3, 1, basis.width), np.full(basis.width, 0.2)
    sds[:2] = 0.8, stretch
    experts = basis.cuts.linear(effects + sds * rng.normal(size=(40_000, basis.width)))
    cases = random_cases(study, 6)
    truth = Population.from_arrays(basis.coding, experts @ basis.to_weights.T).predict(cases)
    mean, spread, entries = as_weights(basis, effects[None], sds[None] ** 2)
    saved = Population.from_arrays(basis.coding, mean, spread=spread, entries=entries)
    assert np.abs((saved.predict(cases) - truth).cumsum(axis=1)).max() < within

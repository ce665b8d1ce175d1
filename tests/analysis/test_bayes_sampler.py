"""The sampler against samplers that share none of its moves."""

import itertools
from dataclasses import replace

import emcee
import numpy as np
import pytest
from scipy.special import expit, logsumexp
from scipy.stats import multivariate_normal

from panelwise_analysis.bayes import chains, fit_bayes, posterior
from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.bayes.convergence import diagnose
from panelwise_analysis.bayes.log_posterior import log_posterior
from panelwise_analysis.bayes.moves import hamiltonian
from panelwise_analysis.bayes.posterior import sample_posterior
from panelwise_analysis.bayes.prior import Normal, Prior
from panelwise_analysis.bayes.state import State, Target
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.models.hyperparameters import Hyperparameters
from panelwise_analysis.numerics.optimiser import NotConverged
from panelwise_analysis.simulation import simulate_panel
from panelwise_design.softmax import log_softmax
from tests.analysis.answer_sets import finite_differences, make_answers
from tests.support import make_study

DOSE = {"id": "dose", "levels": ["Low", "Mid", "High"], "direction": "raises"}
SITE = {"id": "site", "levels": list("ABCDE")}


def assert_same_draws(ours, theirs, weights=None):
    """Our 2.5th, 25th, 50th, 75th and 97.5th percentiles are theirs."""
    shares = np.array([0.025, 0.25, 0.5, 0.75, 0.975])
    for own, other in zip(ours.T, theirs.T, strict=True):
        below = [np.average(other < q, weights=weights) for q in np.quantile(own, shares)]
        assert (np.abs(below - shares) < 0.08 * np.sqrt(shares * (1 - shares))).all()


def flat(found):
    return np.column_stack(
        [x.reshape(np.prod(x.shape[:2]), -1) for x in (found.effects, found.sds)]
    )


def test_the_posterior_is_the_one_that_emcee_finds():
    study = make_study(DOSE)
    prior, levels = Prior(EffectBasis(study)), np.arange(3.0)[:, None]
    answers = simulate_panel(study, np.array([-1.5, 2.0, 3.0]), 5).answer(np.tile(levels, (6, 1)))
    counts = np.zeros((5, 3, 2))
    np.add.at(counts, (answers.expert, answers.values[:, 0].astype(int), answers.choice), 1)
    x = prior.basis.coding.matrix(levels) @ prior.basis.to_weights
    # The experts are integrated out by quadrature, and the mixture is written out in full.
    rules = [np.polynomial.hermite_e.hermegauss(n) for n in (11, 5, 3)]
    nodes = np.array(list(itertools.product(*(r[0] for r in rules))))
    log_mass = np.log(list(itertools.product(*(r[1] for r in rules)))).sum(axis=1)
    shares = np.outer(
        prior.shape_shares[1] @ prior.shape_settings, prior.size_shares[1] @ prior.size_settings
    ).ravel()
    means = (prior.mean_scale[1, :, :, None] * prior.mean[:, None, 1:]).reshape(-1, 2)
    covariances = prior.sd_scale[1, :, :, None, None] ** 2 * prior.covariance[:, None, 1:, 1:]
    precisions = np.linalg.inv(covariances.reshape(-1, 2, 2))
    scales = prior.spread_unit[1].ravel() * np.hypot(prior.shared_spread[1], prior.own_spread[1])
    constants = np.log(shares / scales) + 0.5 * np.linalg.slogdet(precisions)[1]

    def sds_of(theta):
        return np.abs(theta[:, [3, 4, 4]]) * prior.spread_shape

    def integrated(theta):
        gaps = theta[:, None, 1:3] - means
        squares = np.vecdot(gaps, np.matvec(precisions, gaps)) + (theta[:, 4:] / scales) ** 2
        log_prior = np.logaddexp.reduce(constants - 0.5 * squares, axis=1)
        log_prior -= 0.5 * ((theta[:, 0] / 2.5) ** 2 + theta[:, 3] ** 2)
        log_odds = (theta[:, None, :3] + nodes * sds_of(theta)[:, None]) @ x.T
        fit = log_odds @ counts[..., 1].T - np.log1p(np.exp(log_odds)) @ counts.sum(axis=2).T
        total = log_prior + np.log(np.exp(fit + log_mass[:, None]).sum(axis=1) + 1e-300).sum(axis=1)
        return np.where((theta[:, 3:] > 0).all(axis=1), total, -np.inf)

    sampler = emcee.EnsembleSampler(64, 5, integrated, moves=emcee.moves.DEMove(), vectorize=True)
    sampler.random_state = np.random.RandomState(0).get_state()
    sampler.run_mcmc(np.random.default_rng(0).uniform(0.05, 0.8, (64, 5)), 2000)
    theirs = sampler.get_chain(discard=300, flat=True)
    ours = flat(sample_posterior(prior, answers, first_draws=8000))
    assert_same_draws(ours, np.column_stack([theirs[:, :3], sds_of(theirs)]))


def test_groups_options_and_wide_factors_agree_with_importance_sampling():
    study = make_study(DOSE, SITE, options=2, opt_out="Neither")
    basis, rng, count = EffectBasis(study), np.random.default_rng(1), 150_000
    borrowed = (Normal(np.array([0.8, 0.1]), v * np.eye(2)) for v in (0.05, 0.2))
    prior = Prior(basis, {"dose": tuple(borrowed)})
    expert, group = np.array([0, 0, 1, 2, 3]), np.array([0, 0, 1, 2])
    choice = [0, 1, 0, 2, 1]
    answers = make_answers(random_cases(study, 5), choice, expert, tuple("aabc"))

    def drawn(shares):
        return (shares.cumsum(axis=1) < rng.random((count, 1))).sum(axis=1)

    settings = [rng.choice(len(p), count, p=p) for p in (prior.shape_settings, prior.size_settings)]
    effects, sds = np.empty((count, basis.width)), np.empty((count, 2, basis.width))
    shared = rng.normal(size=(count, 2))
    for b, block in enumerate(basis.blocks):
        own = block.columns
        s, z = (
            drawn(prior.shape_shares[b].T[settings[0]]),
            drawn(prior.size_shares[b].T[settings[1]]),
        )
        root = np.linalg.cholesky(prior.covariance[:, own, own])[s]
        noise = np.matvec(root, rng.normal(size=(count, block.width)))
        effects[:, own] = prior.mean_scale[b, s, z, None] * prior.mean[s, own]
        effects[:, own] += prior.sd_scale[b, s, z, None] * noise
        relative = prior.shared_spread[b] * shared + prior.own_spread[b] * rng.normal(
            size=(count, 2)
        )
        spread = (
            np.abs(relative) * prior.spread_unit[b, s, z, None] * [1, prior.constants.group_spread]
        )
        sds[:, :, own] = spread[..., None] * prior.spread_shape[own]
    centres = effects + sds[:, 1] * rng.normal(size=(3, *effects.shape))
    experts = centres[group] + sds[:, 0] * rng.normal(size=(4, *effects.shape))
    x = basis.coding.matrix(answers.values) @ basis.to_weights
    fit = sum(log_softmax(x[n] @ experts[e].T, axis=0)[choice[n]] for n, e in enumerate(expert))
    weights = np.exp(fit - logsumexp(fit))
    assert 1 / (weights**2).sum() > 3000
    ours = flat(sample_posterior(prior, answers, first_draws=10_000))
    theirs = np.column_stack([effects, sds.reshape(count, -1)])
    assert_same_draws(ours, theirs, weights)


def largest_imbalance(target, states):
    """In standard errors, over shifts, stretches and rotations of each field of the state.

    Draws from a density p leave for where a map T takes them as readily as for where its inverse
    does: by Barker's rule both chances are the integral of p(x) q(x) / (p(x) + q(x)), where q is p
    carried back through T. That holds for discrete fields too.
    """
    count = len(states[0].effects)
    state = State(
        *(
            np.concatenate(parts, axis=int(name == "deviations"))
            for name, parts in zip(State._fields, zip(*states, strict=True), strict=True)
        )
    )
    here, prior, scores = log_posterior(target, state), target.prior, []
    cycles = {
        "shape": len(prior.mean),
        "size": len(prior.sizes),
        "shape_setting": len(prior.shape_settings),
    }

    def compare(name, forth, back, log_jacobian=0.0):
        forth, back = (log_posterior(target, state._replace(**{name: x})) for x in (forth, back))
        flow = expit(forth + log_jacobian - here) - expit(back - log_jacobian - here)
        by_chain = flow.reshape(-1, count).mean(axis=0)
        scores.append(abs(by_chain.mean()) / (by_chain.std() / np.sqrt(count) + 1e-9))

    for name, value in state._asdict().items():
        last = value.shape[-1] if value.ndim > 1 else 1
        for place in np.eye(last, dtype=int)[[0, last // 2]]:
            if name in cycles:
                compare(name, (value + place) % cycles[name], (value - place) % cycles[name])
            else:
                moved = value.size / last / len(here)
                compare(name, value + 0.1 * place, value - 0.1 * place)
                compare(name, value * 1.2**place, value / 1.2**place, moved * np.log(1.2))
    return max(scores)


@pytest.mark.parametrize(
    ("keys", "group"), [({}, None), ({"options": 2, "opt_out": "Neither"}, np.array([0, 0, 1, 2]))]
)
def test_the_chains_draw_from_log_posterior_and_not_from_a_near_miss(keys, group):
    basis, rng = EffectBasis(make_study(DOSE, SITE, **keys)), np.random.default_rng(0)
    panel = simulate_panel(basis.study, np.linspace(-1, 1, 7), 4)
    answers = panel.answer(random_cases(basis.study, 5))
    rows = basis.rows(answers.values, answers.choice)
    target = Target(Prior(basis), rows, answers.expert, group)
    state = chains.start(target, Normal(np.zeros(7), np.eye(7) / 4), 50, rng)
    state, tuning = chains.warm_up(target, state, 40, rng)
    states = []
    for _ in range(60):
        state, _ = chains.sweep(target, tuning, state, rng)
        states.append(state)
    states = states[::2]
    assert largest_imbalance(target, states) < 4
    missed = Prior(basis, constants=Hyperparameters(own_spread=0.2))
    assert largest_imbalance(Target(missed, rows, answers.expert, group), states) > 6


def test_each_shape_and_size_has_the_normal_density():
    prior = Prior(EffectBasis(make_study(DOSE, SITE)))
    effects = np.random.default_rng(0).normal(size=(1, 7)) * 0.3
    found = prior.log_densities(effects)[0]
    for (b, block), s, z in itertools.product(enumerate(prior.basis.blocks), range(3), (0, 3, 15)):
        own = block.columns
        mean = prior.mean_scale[b, s, z] * prior.mean[s, own]
        covariance = prior.sd_scale[b, s, z] ** 2 * prior.covariance[s, own, own]
        wanted = multivariate_normal(mean, covariance).logpdf(effects[0, own])
        assert found[b, s, z] - block.width * np.log(2 * np.pi) / 2 == pytest.approx(wanted)


@pytest.mark.parametrize("answered", [(6, 6, 6), (40, 1, 2)])
@pytest.mark.parametrize("keys", [{}, {"options": ["Left", "Right"], "opt_out": "Neither"}])
def test_tiles_give_the_plain_likelihood_and_its_gradient(answered, keys):
    study, rng = make_study(DOSE, **keys), np.random.default_rng(0)
    basis, expert = EffectBasis(study), rng.permutation(np.repeat(np.arange(3), answered))
    values = random_cases(study, len(expert))
    choice = rng.integers(len(study.choices), size=len(expert))
    x = basis.coding.rows(values) @ basis.to_weights

    def energy(weights):
        utility = np.matvec(x, weights.reshape(3, -1)[expert])
        return -log_softmax(utility, axis=1)[np.arange(len(x)), choice].sum()

    weights = rng.normal(size=(3, 2, basis.width)).astype(np.float32)
    likelihood = basis.family.panel_likelihood(basis.rows(values, choice), expert)
    first, second = (weights[:, c].ravel().astype(float) for c in range(2))
    difference = np.diff(likelihood.energy(weights))[0]
    assert difference == pytest.approx(energy(second) - energy(first), abs=1e-4)
    slope = likelihood.gradient(weights)[:, 0].ravel()
    assert slope == pytest.approx(finite_differences(energy, first), abs=1e-4)


def test_effective_draws_are_those_of_an_autoregression():
    draws = np.random.default_rng(0).normal(size=(4000, 4, 1))
    for n in range(1, len(draws)):
        draws[n] += 0.8 * draws[n - 1]
    r_hat, effective = diagnose(draws)
    assert r_hat[0] < 1.01
    assert effective[0] == pytest.approx(16_000 * 0.2 / 1.8, rel=0.15)


def test_r_hat_sees_a_chain_that_is_off_too_wide_or_drifting():
    draws = np.random.default_rng(0).normal(size=(500, 4, 3))
    draws[:, 0, 0] += 1.5
    draws[:, 0, 1] *= 4
    draws[:, :, 2] += np.linspace(0, 2, 500)[:, None]
    assert (diagnose(draws)[0] > 1.05).all()


@pytest.fixture
def small():
    study = make_study(DOSE)
    return study, simulate_panel(study, np.array([-1.0, 1.0, 2.0]), 6).answer(
        random_cases(study, 9)
    )


def test_a_run_that_is_too_short_goes_on(small):
    study, answers = small
    found = sample_posterior(Prior(EffectBasis(study)), answers, first_draws=96)
    assert found.converged
    assert found.effective[:3].min() >= 400


def test_chains_that_never_agree_are_a_failure_and_not_a_result(small, monkeypatch):
    monkeypatch.setattr(posterior, "_MOST_SWEEPS", 100)
    others = tuple(move for move in chains.MOVES if move is not hamiltonian.step)
    monkeypatch.setattr(chains, "MOVES", others)
    with pytest.raises(NotConverged, match="R-hat"):
        fit_bayes(*small)


def test_a_seed_repeats_a_fit_and_group_names_do_not_matter(small):
    study, answers = small
    one, same = (fit_bayes(study, replace(answers, groups=tuple(g))) for g in ("aabbcc", "xxyyzz"))
    assert one.draws == same.draws
    assert one.draws != fit_bayes(study, replace(answers, groups=tuple("aabbcc")), seed=1).draws

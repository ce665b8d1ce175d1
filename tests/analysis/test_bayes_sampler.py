"""The sampler against samplers that share none of its moves."""

import itertools
from dataclasses import replace

import emcee
import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import multivariate_normal

from panelwise_analysis.bayes import chains, fit_bayes
from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.bayes.candidates import CONJUNCTION, EMPTY
from panelwise_analysis.bayes.convergence import diagnose
from panelwise_analysis.bayes.log_posterior import log_likelihood, log_posterior
from panelwise_analysis.bayes.moves import lapses, scale
from panelwise_analysis.bayes.posterior import RUN, make_target, sample_posterior
from panelwise_analysis.bayes.prior import Normal, Prior
from panelwise_analysis.bayes.state import State, Target, Trace
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.models.hyperparameters import Hyperparameters
from panelwise_analysis.numerics.optimiser import NotConverged
from panelwise_analysis.simulation import simulate_panel
from panelwise_design.softmax import log_softmax, softmax
from tests.analysis.answer_sets import ADDITIVE, finite_differences, make_answers
from tests.support import make_study

DOSE = {"id": "dose", "levels": ["Low", "Mid", "High"], "direction": "raises"}
SITE = {"id": "site", "levels": list("ABCDE")}
CHOICE = {"kind": "choice", "answers": ["Stop", "Trial", "Go"]}


def assert_same_draws(ours, theirs, weights=None):
    """Our 2.5th, 25th, 50th, 75th and 97.5th percentiles are theirs."""
    shares = np.array([0.025, 0.25, 0.5, 0.75, 0.975])
    for own, other in zip(ours.T, theirs.T, strict=True):
        below = [np.average(other < q, weights=weights) for q in np.quantile(own, shares)]
        assert (np.abs(below - shares) < 0.08 * np.sqrt(shares * (1 - shares))).all()


def long_run(prior, answers, sweeps):
    RUN.warm_up, RUN.least, RUN.patience = sweeps // 5, sweeps, sweeps
    return sample_posterior(prior, answers).draws


def flat(draws):
    return np.column_stack([draws.effects, draws.sds.reshape(len(draws.sds), -1)])


def test_the_posterior_is_the_one_that_emcee_finds():
    study = make_study(DOSE)
    prior, levels = Prior(EffectBasis(study), constants=ADDITIVE), np.arange(3.0)[:, None]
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
    ours = flat(long_run(prior, answers, 500))
    assert_same_draws(ours, np.column_stack([theirs[:, :3], sds_of(theirs)]))


def from_the_prior(target, count, rng):
    """States drawn as the docs describe the model, with none of the sampler's moves."""
    prior, constants, candidates = target.prior, target.prior.constants, target.candidates
    experts, tiers = target.likelihood.experts, len(target.tiers)

    def drawn(shares):
        return (shares.cumsum(axis=1) < rng.random((count, 1))).sum(axis=1)

    def one_of(chances, *shape):
        return rng.choice(len(chances), (count, *shape), p=chances / np.sum(chances))

    def slots(counts, log_prior):
        filled = np.arange(len(counts) - 1) < one_of(np.array(counts))[:, None]
        return np.where(filled, one_of(np.exp(log_prior), len(counts) - 1), EMPTY)

    shape_setting, size_setting = one_of(prior.shape_settings), one_of(prior.size_settings)
    shape = np.column_stack([drawn(own.T[shape_setting]) for own in prior.shape_shares])
    size = np.column_stack([drawn(own.T[size_setting]) for own in prior.size_shares])
    effects = np.empty((count, prior.basis.width))
    for b, block in enumerate(prior.basis.blocks):
        own, s, z = block.columns, shape[:, b], size[:, b]
        root = np.linalg.cholesky(prior.covariance[:, own, own])[s]
        noise = np.matvec(root, rng.normal(size=(count, block.width)))
        effects[:, own] = prior.mean_scale[b, s, z, None] * prior.mean[s, own]
        effects[:, own] += prior.sd_scale[b, s, z, None] * noise
    shared = rng.normal(size=(count, tiers, 1))
    spreads = prior.own_spread * rng.normal(size=(count, tiers, shape.shape[1]))
    spreads += prior.shared_spread * shared
    spreads *= prior.spread_unit[range(shape.shape[1]), shape, size][:, None]
    scales, group_scale = np.array(constants.group_scales), np.zeros(count, dtype=int)
    if tiers > 1:
        group_scale = one_of(scales[:, 0])
        spreads[:, 1] *= scales[group_scale, 1:]
    terms = slots(candidates.term_counts, candidates.term_log_prior)
    vetoes = slots(candidates.veto_counts, candidates.veto_log_prior)
    holding, slips, careless = map(
        np.array, (constants.holders, constants.slips, constants.careless)
    )
    holders, careless_share = one_of(holding[:, 0], vetoes.shape[1]), one_of(careless[:, 0])
    share = holding[holders, 1:]
    if target.group is not None:
        apart, weight = constants.veto_by_group
        shape_of = (*vetoes.shape, target.group.max() + 1)
        steps = rng.binomial(6, rng.beta(weight * share, weight * (1 - share), shape_of))
        own = 0.005 + 0.99 * steps[..., target.group] / 6
        share = np.where(rng.random(share.shape) < apart, own, share)
    return State(
        *(effects, spreads, shared, rng.normal(size=(target.tiers[-1].stop, *effects.shape))),
        *(shape, size, shape_setting),
        terms=terms,
        term_weights=rng.normal(size=terms.shape) * candidates.term_sd[terms] * (terms != EMPTY),
        vetoes=vetoes,
        holders=holders,
        holds=rng.random((*vetoes.shape, experts)) < share,
        slip=one_of(slips[:, 0]),
        careless_share=careless_share,
        careless=rng.random((count, experts)) < careless[careless_share, 1:],
        offset=None,
        group_scale=group_scale,
    )


def by_importance_sampling(prior, answers):
    target, _ = make_target(prior, answers)
    state = from_the_prior(target, 120_000, np.random.default_rng(1))
    weights = softmax(log_likelihood(target, state))
    assert 1 / (weights**2).sum() > 2000
    return Trace.of(target, state), weights


def test_groups_options_and_wide_factors_agree_with_importance_sampling():
    study = make_study(DOSE, SITE, options=2, opt_out="Neither")
    borrowed = (Normal(np.array([0.8, 0.1]), v * np.eye(2)) for v in (0.05, 0.2))
    prior = Prior(EffectBasis(study), {"dose": tuple(borrowed)})
    expert = np.array([0, 0, 1, 2, 3])
    answers = make_answers(random_cases(study, 5), [0, 1, 0, 2, 1], expert, tuple("aabc"))
    theirs, weights = by_importance_sampling(prior, answers)
    assert_same_draws(flat(long_run(prior, answers, 400)), flat(theirs), weights)


@pytest.mark.parametrize("keys", [{}, {"options": 2, "opt_out": "Neither"}, {"response": CHOICE}])
def test_terms_vetoes_and_lapses_agree_with_importance_sampling(keys):
    study = make_study(DOSE, {"id": "fever", "levels": ["No", "Yes"]}, **keys)
    few = Hyperparameters(term_counts=(0.4, 0.3, 0.3), veto_counts=(0.5, 0.3, 0.2), usual_factors=2)
    prior = Prior(EffectBasis(study), constants=few)
    if keys:
        values, choice = random_cases(study, 4)[[0, 0, 1, 2, 3]], [0, 0, 2, 1, 0]
    else:
        values = np.array([[2, 1], [2, 1], [2, 0], [0, 1], [2, 1], [2, 1], [1, 0]], dtype=float)
        choice = [0, 0, 1, 1, 0, 0, 1]
    answers = make_answers(values, choice, np.arange(len(choice)) // 4)
    theirs, weights = by_importance_sampling(prior, answers)
    candidates = make_target(prior, answers)[0].candidates

    def figures(draws):
        terms, vetoes = draws.terms != EMPTY, draws.vetoes != EMPTY
        conjunctions = terms & (candidates.term_kind[draws.terms] == CONJUNCTION)
        against = vetoes & ~candidates.favours[draws.vetoes]
        sums = terms, conjunctions, abs(draws.term_weights), vetoes, against, draws.holders * vetoes
        return np.column_stack([*(part.sum(axis=1) for part in sums), draws.lapse, draws.effects])

    ours, theirs = figures(long_run(prior, answers, 700)), figures(theirs)
    assert (np.abs(ours.mean(axis=0) - weights @ theirs) < 0.09 * ours.std(axis=0)).all()
    # The answers do move these figures, so a move that ignored them would fail.
    assert (np.abs(theirs.mean(axis=0) - weights @ theirs) > 0.09 * ours.std(axis=0))[:7].any()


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
        "slip": len(prior.constants.slips),
        "careless_share": len(prior.constants.careless),
    }
    if target.group is not None:
        cycles["group_scale"] = len(prior.constants.group_scales)

    def compare(name, forth, back, log_jacobian=0.0):
        forth, back = (log_posterior(target, state._replace(**{name: x})) for x in (forth, back))
        flow = expit(forth + log_jacobian - here) - expit(back - log_jacobian - here)
        by_chain = flow.reshape(-1, count).mean(axis=0)
        scores.append(abs(by_chain.mean()) / (by_chain.std() / np.sqrt(count) + 1e-9))

    for name in ("effects", "spreads", "shared", "deviations", *cycles):
        value = getattr(state, name)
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
    candidates = make_target(Prior(basis), answers)[0].candidates
    target = Target(Prior(basis), candidates, answers, group)
    state = chains.start(target, Normal(np.zeros(7), np.eye(7) / 4), 50, rng)
    state, tuning = chains.warm_up(target, state, 40, rng)
    states = []
    for _ in range(60):
        state, _ = chains.sweep(target, tuning, state, rng)
        states.append(state)
    states = states[::2]
    assert largest_imbalance(target, states) < 4
    missed = Prior(basis, constants=Hyperparameters(own_spread=0.2))
    assert largest_imbalance(Target(missed, candidates, answers, group), states) > 6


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
    answers = make_answers(values, choice, expert)
    likelihood = basis.family.panel_likelihood(basis.rows(values, choice), answers)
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


@pytest.mark.full_run
def test_a_run_that_is_too_short_goes_on(small):
    study, answers = small
    RUN.least = 8
    found = sample_posterior(Prior(EffectBasis(study)), answers)
    assert found.r_hat.max() <= 1.05
    assert found.effective[:3].min() >= 400


def test_chains_that_never_agree_are_a_failure_and_not_a_result(small, monkeypatch):
    RUN.patience = RUN.most = 66
    monkeypatch.setattr(chains, "MOVES", (scale.step, lapses.step))
    with pytest.raises(NotConverged, match="still give different shares"):
        fit_bayes(*small)


def test_a_seed_repeats_a_fit_and_group_names_do_not_matter(small):
    study, answers = small
    one, same = (fit_bayes(study, replace(answers, groups=tuple(g))) for g in ("aabbcc", "xxyyzz"))
    assert one.draws == same.draws
    assert one.draws != fit_bayes(study, replace(answers, groups=tuple("aabbcc")), seed=1).draws

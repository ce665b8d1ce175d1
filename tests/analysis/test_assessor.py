import itertools
import math
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from scipy.special import expit, logit, softmax, stdtrit

from panelwise_analysis.assessing.assessor import Assessor
from panelwise_analysis.assessing.contributions import colour
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.models.regret import Regret
from panelwise_analysis.numerics.logistic import logistic_normal
from panelwise_design import Coding, ProfileSpace
from tests.analysis.made_models import (
    nec,
    plain,
    with_classes,
    with_covariance,
    with_draws,
)
from tests.support import load_study, make_study

STUDY, WEIGHTS = nec()
VARIANCES = np.r_[0.5, np.full(21, 0.02)]
TRIAGE = load_study("triage", opt_out="Nobody")
TRIAGE_WEIGHTS = np.array([1.5, 0.8, 1.7, 0.5, 1.0, 0.3, 0.6, 0.2, 0.4, 0.7, 0.3, -0.4])
MODELS = {
    "imported": lambda: plain(STUDY, WEIGHTS),
    "ml": lambda: with_covariance(STUDY, WEIGHTS, 0.01 * np.eye(22), df=14),
    "bayes": lambda: with_draws(STUDY, WEIGHTS, VARIANCES, draws=60),
    "mixed": lambda: with_draws(STUDY, WEIGHTS, VARIANCES, draws=60, estimator="ml"),
    "latent": lambda: with_classes(STUDY, [0.3, 0.7], [WEIGHTS + 2 * np.eye(22)[0], WEIGHTS / 2]),
}
every_model = pytest.mark.parametrize("name", MODELS)


def quadrature(mean, variance):
    z = np.linspace(-8, 8, 1601)
    density = np.exp(-z * z / 2)
    return expit(mean[..., None] + np.sqrt(variance)[..., None] * z) @ (density / density.sum())


def completions(study, case):
    choices = [
        factor.level_values if np.isnan(value) else [value]
        for factor, value in zip(itertools.cycle(study.factors), case.ravel())
    ]
    filled = np.array(list(itertools.product(*choices))).reshape(-1, *case.shape)
    return filled[~ProfileSpace(study).forbidden(filled).reshape(len(filled), -1).any(axis=1)]


@pytest.mark.parametrize(
    ("variance", "error"), [(0, 1e-12), (0.3, 2e-4), (1, 6e-4), (6, 1e-3), (40, 2e-3), (400, 25e-4)]
)
def test_the_closed_form_agrees_with_quadrature(variance, error):
    mean = np.linspace(-6, 6, 201) * math.sqrt(3 + variance)
    variances = np.full_like(mean, variance)
    assert logistic_normal(mean, variances) == pytest.approx(quadrature(mean, variances), abs=error)


def test_a_covariance_gives_students_interval_on_the_log_odds():
    root = np.random.default_rng(0).normal(0, 0.05, (22, 22))
    cases = random_cases(STUDY, 20)
    x = Coding(STUDY).matrix(cases)
    margin = stdtrit(9, 0.975) * np.linalg.norm(x @ root, axis=1)
    assessed = Assessor(with_covariance(STUDY, WEIGHTS, root @ root.T, df=9)).assess(cases)
    assert assessed.probability == pytest.approx(expit(x @ WEIGHTS))
    assert assessed.low == pytest.approx(expit(x @ WEIGHTS - margin))
    assert assessed.high == pytest.approx(expit(x @ WEIGHTS + margin))


def test_a_posterior_is_averaged_over_experts_and_draws():
    model, cases = with_draws(STUDY, WEIGHTS, VARIANCES), random_cases(STUDY, 12)
    x = Coding(STUDY).matrix(cases)
    mean, spread = np.array(model.draws.mean)[:, 0], np.array(model.draws.spread)[:, 0]
    shares = quadrature(x @ mean.T, x**2 @ spread.T)
    assessed = Assessor(model).assess(cases)
    assert assessed.probability == pytest.approx(shares.mean(axis=1), abs=1e-3)
    assert assessed.low == pytest.approx(np.quantile(shares, 0.025, axis=1), abs=4e-3)
    assert assessed.high == pytest.approx(np.quantile(shares, 0.975, axis=1), abs=4e-3)
    assert np.abs(assessed.probability - expit(x @ WEIGHTS)).max() > 0.02


def test_correlated_spread_counts_each_covariance_twice():
    study = make_study({"id": "a", "levels": ["x", "y"]})
    model = with_draws(study, np.array([0.5, 1.0]), [1, 1], estimator="ml")
    point = model.classes[0].model_copy(update={"spread": [1.0, -0.9, 1.0]})
    changes = {"classes": [point], "spread_entries": [(0, 0), (0, 1), (1, 1)], "draws": None}
    assessed = Assessor(model.model_copy(update=changes)).assess(np.array([[1.0]]))
    assert assessed.probability == pytest.approx(quadrature(np.r_[1.5], np.r_[0.2]), abs=2e-4)


def test_classes_count_by_their_share():
    model, cases = MODELS["latent"](), random_cases(STUDY, 5)
    each = expit(Coding(STUDY).matrix(cases) @ np.array([c.mean for c in model.classes]).T)
    assert Assessor(model).assess(cases).probability == pytest.approx(each @ [0.3, 0.7])


def test_a_model_without_a_covariance_has_no_interval():
    assessed = Assessor(MODELS["imported"]()).assess(random_cases(STUDY, 2))
    assert assessed.low is assessed.high is None


@every_model
def test_contributions_add_up_and_are_shrunk_alike(name):
    model, cases = MODELS[name](), random_cases(STUDY, 300)
    assessed = Assessor(model).assess(cases)
    total = assessed.baseline + assessed.contribution.sum(axis=1)
    assert total == pytest.approx(logit(assessed.probability), abs=1e-9)
    drawn = name == "bayes"
    mean = np.mean(model.draws.mean, axis=(0, 1)) if drawn else None
    mean = mean if drawn else sum(c.share * np.array(c.mean) for c in model.classes)
    raw = Assessor(plain(STUDY, mean)).assess(cases).contribution
    shrink = (assessed.contribution * raw).sum(axis=1) / (raw * raw).sum(axis=1)
    assert assessed.contribution == pytest.approx(shrink[:, None] * raw)
    assert 0.3 < shrink.min() <= shrink.max() <= 1 + 1e-12


def test_contributions_are_the_shapley_values_against_the_average_level():
    study = make_study(
        {"id": "a", "levels": ["x", "y", "z"]},
        {"id": "b", "levels": [1, 2, 5], "coding": "quadratic"},
        {"id": "c", "levels": ["p", "q"]},
        interactions=[["a", "b"], ["c", "a"]],
    )
    coding, case = Coding(study), np.array([2.0, 1.7, 0.0])
    weights = np.random.default_rng(3).normal(0, 0.3, len(coding.terms))

    def worth(known):
        partly = np.array([value if f in known else np.nan for f, value in enumerate(case)])
        return (coding.matrix(completions(study, partly)) @ weights).mean()

    shapley = np.zeros(3)
    for order in itertools.permutations(range(3)):
        for at, f in enumerate(order):
            shapley[f] += (worth(order[: at + 1]) - worth(order[:at])) / 6
    assessed = Assessor(plain(study, weights)).assess(case[None])
    assert assessed.contribution[0] == pytest.approx(shapley)
    assert assessed.baseline[0] == pytest.approx(worth(()))


def test_under_a_tenth_there_is_no_colour():
    assert list(map(colour, [0.1, 0.099, -0.099, -0.1])) == ["green", "none", "none", "red"]


def test_a_number_is_interpolated_and_stops_at_the_end_level():
    cases = np.repeat(random_cases(STUDY, 1), 5, axis=0)
    cases[:, 1], cases[:, 2] = 28, [650, 725, 800, 1500, 2000]
    log_odds = logit(Assessor(MODELS["imported"]()).assess(cases).probability)
    assert log_odds[1] == pytest.approx((log_odds[0] + log_odds[2]) / 2)
    assert log_odds[4] == log_odds[3]


def test_a_case_is_outside_only_if_every_completion_is_forbidden():
    study, _ = nec(forbid=["gestational_age <= 24 and birth_weight >= 500"])
    cases = np.repeat(random_cases(STUDY, 1), 4, axis=0)
    cases[:, 1:3] = [[24, 800], [24, np.nan], [np.nan, 800], [26, 800]]
    cases[0, 0] = np.nan
    assessed = Assessor(plain(study, WEIGHTS)).assess(cases)
    assert assessed.outside.tolist() == [True, True, False, False]
    assert np.isfinite(assessed.probability).all()


@every_model
@pytest.mark.parametrize(
    ("unknown", "error", "factor_error"),
    [
        ([1], 1e-9, 1e-9),
        ([1, 2, 8], 1e-9, 1e-9),
        ([0, 1, 2, 4, 8], 1e-3, 3e-3),
        (range(8), 4e-3, 0.02),
    ],
)
def test_unknown_factors_are_averaged_over_the_allowed_completions(
    name, unknown, error, factor_error
):
    assessor, case = Assessor(MODELS[name]()), random_cases(STUDY, 1, seed=4)[0]
    case[2], case[list(unknown)] = 1500, np.nan
    filled = completions(STUDY, case)
    each, assessed = assessor.assess(filled).probability, assessor.assess(case[None])
    assert assessed.probability[0] == pytest.approx(each.mean(), abs=error)
    unknowns, swings = assessed.unknowns, {}
    assert [unknowns.low[0], unknowns.high[0]] == pytest.approx(
        [each.min(), each.max()], abs=3 * error
    )
    assert unknowns.reversible[0] == (each.min() < 0.5 < each.max())
    for f in unknown:
        given = [each[filled[:, f] == level].mean() for level in np.unique(filled[:, f])]
        found = [unknowns.factor_low[0, f], unknowns.factor_high[0, f]]
        assert found == pytest.approx([min(given), max(given)], abs=factor_error)
        swings[f] = np.ptp(given)
        assert assessed.contribution[0, f] == 0
    assert swings[unknowns.most_informative[0]] >= max(swings.values()) - factor_error
    total = assessed.baseline[0] + assessed.contribution.sum()
    assert total == pytest.approx(logit(assessed.probability[0]))


def test_the_interval_with_an_unknown_factor_is_that_of_the_average():
    model, case = with_covariance(STUDY, WEIGHTS, 0.01 * np.eye(22)), random_cases(STUDY, 1)[0]
    case[[8, 12]] = np.nan
    x = Coding(STUDY).matrix(completions(STUDY, case))
    each = expit(x @ WEIGHTS)
    slope = (each * (1 - each)) @ x / len(x) / (each.mean() * (1 - each.mean()))
    margin = 1.959964 * 0.1 * np.linalg.norm(slope)
    assert Assessor(model).assess(case[None]).high == pytest.approx(
        expit(logit(each.mean()) + margin), abs=1e-5
    )


@every_model
def test_a_case_gets_the_same_result_alone_and_in_a_batch(name):
    assessor, cases = Assessor(MODELS[name]()), random_cases(STUDY, 16)
    cases[4:8, 1], cases[8:12, :5], cases[12:15, :9], cases[15] = (np.nan,) * 4
    together = assessor.assess(cases)
    for n, case in enumerate(cases):
        alone = assessor.assess(case[None])
        assert alone.probability[0] == pytest.approx(together.probability[n], abs=1e-12)
        assert alone.contribution[0] == pytest.approx(together.contribution[n], abs=1e-9)
        if alone.low is not None:
            assert alone.low[0] == pytest.approx(together.low[n], abs=1e-9)
            assert alone.low[0] <= alone.probability[0] <= alone.high[0]


def test_extreme_weights_give_finite_numbers():
    cases = random_cases(STUDY, 30)
    cases[:10, 3] = np.nan
    assessed = Assessor(with_covariance(STUDY, WEIGHTS * 500, np.eye(22))).assess(cases)
    assert 0 < assessed.low.min() <= assessed.high.max() < 1
    assert np.isfinite(assessed.baseline).all()


def test_pick_one_contributions_explain_each_utility():
    sets = random_cases(TRIAGE, 6)
    utility = Coding(TRIAGE).matrix(sets) @ TRIAGE_WEIGHTS
    assessed = Assessor(with_covariance(TRIAGE, TRIAGE_WEIGHTS, 0.02 * np.eye(12))).assess(sets)
    share = softmax(utility, axis=1)
    assert assessed.probability == pytest.approx(share)
    explained = assessed.baseline + np.pad(assessed.contribution.sum(axis=2), [(0, 0), (0, 1)])
    assert explained == pytest.approx(utility)
    x = Coding(TRIAGE).matrix(sets)
    slope = (x - np.einsum("nj,njk->nk", share, x)[:, None]) / (1 - share[..., None])
    margin = 1.959964 * math.sqrt(0.02) * np.linalg.norm(slope, axis=2)
    assert assessed.low == pytest.approx(expit(logit(share) - margin), abs=1e-5)


@pytest.mark.parametrize("options", [2, 3])
@pytest.mark.parametrize("estimator", ["ml", "bayes"])
def test_pick_one_shares_are_averaged_over_experts(options, estimator):
    study, weights = load_study("triage", options=options), TRIAGE_WEIGHTS[1:]
    model = with_draws(study, weights, np.full(11, 0.6), error=0.01, estimator=estimator)
    sets = random_cases(study, 4)
    experts = np.random.default_rng(0).normal(weights, math.sqrt(0.6), (100_000, 11))
    truth = softmax(Coding(study).matrix(sets) @ experts.T, axis=1).mean(axis=2)
    assert Assessor(model).assess(sets).probability == pytest.approx(truth, abs=0.006)


def test_a_pick_one_interval_is_that_of_the_draws_averaged_over_experts():
    model = with_draws(TRIAGE, TRIAGE_WEIGHTS, np.full(12, 0.4), error=0.2, draws=81)
    sets, drawn = random_cases(TRIAGE, 3), model.draws
    z, x = np.random.default_rng(0).standard_normal((10_000, 12)), Coding(TRIAGE).matrix(sets)
    shares = [
        softmax(x @ (mean + np.sqrt(spread) * np.vstack([z, -z])).T, axis=1).mean(axis=2)
        for mean, spread in zip(drawn.mean, drawn.spread, strict=True)
    ]
    assessed = Assessor(model).assess(sets)
    found = np.array([assessed.low, assessed.high])
    assert found == pytest.approx(np.quantile(shares, [0.025, 0.975], axis=0), abs=0.008)


@pytest.mark.parametrize(("cells", "error"), [(2, 1e-9), (5, 1e-9), (8, 0.005)])
def test_unknowns_of_several_candidates_are_averaged_together(cells, error):
    assessor, case = Assessor(plain(TRIAGE, TRIAGE_WEIGHTS)), random_cases(TRIAGE, 1)[0]
    case.flat[[0, 7, 14, 3, 6, 12, 1, 8][:cells]] = np.nan
    each = assessor.assess(completions(TRIAGE, case)).probability
    assessed = assessor.assess(case[None])
    assert assessed.probability[0] == pytest.approx(each.mean(axis=0), abs=error)
    assert assessed.unknowns.high[0] == pytest.approx(each.max(axis=0), abs=error)
    assert assessed.unknowns.reversible[0] == (len(set(each.argmax(axis=1))) > 1)


def variant(study, kind, weights, *own):
    model = plain(study, weights)
    point = model.classes[0].model_copy(update={"mean": [*weights, *own]})
    return model.model_copy(update={"model": kind, "classes": [point]})


def test_regret_contributions_are_shapley_values_beside_the_same_rivals():
    study = make_study(
        {"id": "a", "levels": ["x", "y", "z"]},
        {"id": "b", "levels": ["p", "q"]},
        options=3,
        interactions=[["a", "b"]],
    )
    weights, case = np.array([0.5, 1.4, -0.7, 0.9, -0.4]), np.array([[2.0, 1], [1, 0], [0, 1]])
    regret = Regret(Coding(study))

    def worth(*unknown):
        partly = case.copy()
        partly[0, list(unknown)] = np.nan
        return regret.by_attribute(completions(study, partly), weights[None])[0, :, 0].sum(1).mean()

    first = (worth() - worth(0) + worth(1) - worth(0, 1)) / 2
    assessed = Assessor(variant(study, "regret", weights)).assess(case[None])
    assert assessed.contribution[0, 0] == pytest.approx([first, worth() - worth(0, 1) - first])
    explained = assessed.baseline + assessed.contribution.sum(axis=2)
    assert softmax(explained, axis=1) == pytest.approx(assessed.probability)


def test_a_taboo_penalty_goes_to_the_factors_that_are_traded():
    factor = {"levels": [0, 1, 2], "coding": "steps", "direction": "raises"}
    study = make_study(factor | {"id": "life", "sacred": True}, factor | {"id": "money"})
    assessed = Assessor(variant(study, "taboo", [0, 0, 0], -1.0)).assess(
        np.array([[0.0, 2], [2, 2]])
    )
    assert assessed.probability == pytest.approx(expit([-1, 0]))
    assert assessed.contribution.ravel() == pytest.approx([-0.5, -0.5, 0, 0])


def test_nests_change_the_shares_but_not_the_contributions():
    study = load_study("triage", options=["A", "B", "C"], nests={"near": ["A", "B"]})
    weights, sets = np.r_[0, 0, TRIAGE_WEIGHTS[1:]], random_cases(study, 3)
    nested = Assessor(variant(study, "nested", weights, 0.4)).assess(sets)
    utility = Coding(study).matrix(sets) @ weights
    nest = np.exp(utility[:, :2] / 0.4).sum(axis=1) ** 0.4
    assert nested.probability[:, 2] == pytest.approx(expit(utility[:, 2] - np.log(nest)))
    assert nested.baseline + nested.contribution.sum(axis=2) == pytest.approx(utility)


def test_memory_does_not_grow_with_cases_times_draws():
    assessor, cases = Assessor(with_draws(STUDY, WEIGHTS, VARIANCES)), random_cases(STUDY, 40_000)
    tracemalloc.start()
    assessor.assess(cases)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40_000 * 200 * 8 * 0.75


def test_assessing_imports_nothing_heavy():
    code = "import sys, panelwise.assessments.records; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    heavy = {b"numba", b"statsmodels", b"scipy.stats", b"fastapi", b"sqlalchemy", b"pandas"}
    assert heavy.isdisjoint(loaded.split())

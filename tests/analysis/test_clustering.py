"""Clustered errors: right against a naive version, honest in coverage, and never collapsed."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import fractional_matrix_power

from panelwise_analysis.assessing.assessor import Assessor
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.data.choices import Choices
from panelwise_analysis.estimators import sandwich
from panelwise_analysis.estimators.pooled import fit_pooled
from panelwise_design import Coding
from tests.analysis.answer_sets import (
    answers_from,
    by_term,
    column,
    fitted,
    make_answers,
    note_codes,
    numeric_study,
    utilities_of,
)
from tests.analysis.nec_panels import (
    nec_answers,
    nec_panel,
    nec_scenarios,
    nec_study,
    population_weights,
)
from tests.support import make_study

WARDS = make_study(
    {"id": "age", "levels": [0, 1, 2], "coding": "linear"},
    {"id": "ward", "levels": ["North", "South", "East"]},
)


def uneven_panel(study, counts, sd=0.5, seed=0):
    """Experts who differ, each with scenarios of their own."""
    rng, coding = np.random.default_rng(seed), Coding(study)
    expert = np.repeat(np.arange(len(counts)), counts)
    values = random_cases(study, len(expert), seed)
    weights = rng.normal(0.2, sd, (len(counts), len(coding.terms)))[expert]
    utilities = np.einsum("n...k,nk->n...", coding.matrix(values), weights)
    return make_answers(values, answers_from(values, utilities[None], rng).choice, expert)


def test_the_multinomial_correction_matches_cr2_on_full_hat_matrices():
    study = numeric_study(2, options=3)
    answers = uneven_panel(study, [5, 9, 14, 30, 7, 11])
    model = fitted(study, answers)
    x = Coding(study).matrix(answers.values)
    p = np.exp(x @ column(model.weights))
    p /= p.sum(axis=1, keepdims=True)
    rows = (np.sqrt(p)[..., None] * (x - p[:, None] @ x)).reshape(-1, 2)
    residuals = ((np.eye(3)[answers.choice] - p) / np.sqrt(p)).ravel()
    bread = np.linalg.inv(rows.T @ rows)
    rest = np.eye(len(rows)) - rows @ bread @ rows.T
    sums, spans = [], []
    for e in range(6):
        own = np.repeat(answers.expert, 3) == e
        corrected = fractional_matrix_power(rest[np.ix_(own, own)], -0.5).real @ rows[own] @ bread
        sums.append(residuals[own] @ corrected)
        spans.append(rest[:, own] @ corrected)
    between = np.einsum("gnk,hnk->kgh", spans, spans)
    df = np.trace(between, axis1=1, axis2=2) ** 2 / np.square(between).sum(axis=(1, 2))
    assert column(model.weights, "se") == pytest.approx(np.linalg.norm(sums, axis=0))
    assert column(model.weights, "df") == pytest.approx(df)


def test_long_and_short_experts_get_the_same_correction(monkeypatch):
    choices = Choices.of(Coding(WARDS), uneven_panel(WARDS, [150, 20, 40, 8], sd=1.5))
    tables = []
    for most in (0, 1000):
        monkeypatch.setattr(sandwich, "_MOST_ROWS_TO_DECOMPOSE", most)
        tables.append(fit_pooled(choices).weights)
    for field in ("se", "df"):
        assert column(tables[0], field) == pytest.approx(column(tables[1], field), rel=1e-5)


def test_intervals_cover_with_fifteen_experts_who_differ():
    spread = {"leniency_sd": 1.0, "weight_sd": 0.4}
    everyone, cases = nec_panel(5000, **spread), random_cases(nec_study(), 100)
    weights, shares = population_weights(everyone, nec_scenarios()), everyone.share(cases)
    covered = []
    for seed in range(1, 41):
        model = fitted(nec_study(), nec_answers(15, seed, **spread))
        low, high = column(model.weights, "low"), column(model.weights, "high")
        assessed = Assessor(model).assess(cases)
        covered.append(
            [
                np.mean((low <= weights) & (weights <= high)),
                np.mean((assessed.low <= shares) & (shares <= assessed.high)),
            ]
        )
    assert np.mean(covered, axis=0) == pytest.approx([0.94, 0.94], abs=0.04)


def test_groups_are_the_independent_units_where_they_are_named():
    answers = uneven_panel(WARDS, [12] * 24, sd=1.0)
    grouped = fitted(WARDS, replace(answers, groups=tuple("abcdef" * 4)))
    merged = fitted(WARDS, make_answers(answers.values, answers.choice, answers.expert % 6))
    assert (grouped.fit.cluster, grouped.fit.clusters, grouped.fit.experts) == ("group", 6, 24)
    assert column(grouped.weights, "low") == pytest.approx(column(merged.weights, "low"))
    assert grouped.fit.held_out.log_loss == pytest.approx(merged.fit.held_out.log_loss)


def test_two_groups_are_too_few_to_cluster_by_and_the_result_says_so():
    model = fitted(WARDS, replace(uneven_panel(WARDS, [12] * 8), groups=tuple("ab" * 4)))
    assert model.fit.cluster == "expert"
    assert "few_groups" in note_codes(model)


def test_identical_experts_get_the_classical_error_and_not_zero():
    one = uneven_panel(WARDS, [60])
    expert, row = np.indices((8, 60)).reshape(2, -1)
    model = fitted(WARDS, make_answers(one.values[row], one.choice[row], expert))
    classical = column(model.weights, "se_classical")
    assert column(model.weights, "se") == pytest.approx(classical)
    assert np.sqrt(np.diag(model.covariance.matrix)) == pytest.approx(classical)
    assert "collapsed_errors" in note_codes(model)
    alone = fitted(WARDS, one).linearity[0].test
    assert model.linearity[0].test.statistic == pytest.approx(8 * alone.statistic)


def test_no_case_gets_a_collapsed_interval_with_fewer_experts_than_weights():
    answers = nec_answers(6)
    model, x = fitted(nec_study(), answers), Coding(nec_study()).matrix(answers.values)
    p = 1 / (1 + np.exp(-x @ column(model.weights)))
    ratios = np.linalg.eigvals(model.covariance.matrix @ (x.T * p * (1 - p) @ x)).real
    assert ratios.min() > 0.249


def test_a_separated_level_keeps_a_wide_interval_that_leans_outwards():
    answers = uneven_panel(WARDS, [20] * 10)
    choice = np.where(answers.values[:, 1] == 2, 1, answers.choice)
    model = fitted(WARDS, replace(answers, choice=choice))
    east = model.weights[-1]
    assert (model.estimator, model.separation.levels) == ("firth", ["ward=East"])
    assert east.se == east.se_classical > 1.3
    assert east.high - east.estimate > east.estimate - east.low > 2 * east.se
    assert model.covariance.matrix[-1][-1] >= east.se**2 * 0.999


def test_a_level_that_one_expert_saw_has_one_degree_of_freedom():
    answers = uneven_panel(WARDS, [40] * 10)
    model = fitted(WARDS, answers.subset((answers.values[:, 1] != 2) | (answers.expert == 0)))
    east = model.weights[-1]
    assert east.df == 1
    assert east.se >= east.se_classical
    assert by_term(model.weights, "df")["ward=South"] > 8
    assert "ward: East" in model.notes[note_codes(model).index("single_source")].text
    assessed = Assessor(model).assess(np.array([[1.0, 2.0], [1.0, 1.0]]))
    rare, common = assessed.high - assessed.low
    assert rare > 0.9 > 0.5 > common


def test_the_joint_test_holds_its_size_with_few_experts_who_differ():
    study, rng = numeric_study(4), np.random.default_rng(0)
    coding, values = Coding(study), random_cases(study, 30)
    x, rejected = coding.matrix(values), []
    x[:, 1:] = values - 1
    for _ in range(300):
        answers = answers_from(values, utilities_of(x, rng.normal(0, 0.7, (10, 5))), rng)
        rejected.append(fit_pooled(Choices.of(coding, answers)).wald.p < 0.05)
    assert 0.015 < np.mean(rejected) < 0.08

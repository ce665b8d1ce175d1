import csv
import math
from itertools import product

import numpy as np
import pytest

from panelwise_analysis import Assessor, import_model
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.models.level_functions import LevelFunction, always
from panelwise_analysis.models.structure import Products, Structure
from panelwise_analysis.numerics.logistic import logit
from panelwise_analysis.simulation import simulate_panel
from panelwise_design import Coding, Weights
from tests.support import load_study, load_weights, study_path

LST = load_study("lst-choice")
WEIGHTS = load_weights("lst-choice-weights", LST)
PUBLISHED = Assessor(import_model(LST, WEIGHTS))
CASES = random_cases(LST, 40)
AGE, VALUES = map(LST.factor_ids.index, ("age", "values"))


def listed(*answers):
    return load_study("lst-choice", response={"kind": "choice", "answers": answers})


def test_the_example_gives_baitlists_three_shares():
    with study_path("lst-choice-weights.csv").open() as file:
        published = {row["term"]: float(row["estimate"]) for row in csv.DictReader(file)}
    for levels, found in zip(LST.levels(CASES), PUBLISHED.assess(CASES).probability, strict=True):
        x = {"constant": 1, **dict(zip(LST.factor_ids, levels, strict=True))}
        odds = [1] + [
            math.exp(sum(published[f"{term}@{answer}"] * x[term] for term in x))
            for answer in ("Trial", "Continue")
        ]
        assert found == pytest.approx(np.array(odds) / sum(odds), abs=1e-12)


def test_contributions_add_up_to_each_answers_log_odds_against_the_rest():
    found = PUBLISHED.assess(CASES)
    assert found.baseline + found.contribution.sum(axis=2) == pytest.approx(logit(found.shares))
    assert np.ptp(found.baseline, axis=0) == pytest.approx(0, abs=1e-3)


def test_youth_speaks_for_a_trial_where_the_rival_is_to_withdraw_and_else_against_it():
    best = np.array([len(f.levels) - 1 if f.sign > 0 else 0 for f in LST.factors])
    worst = np.array([len(f.levels) - 1 for f in LST.factors]) - best
    worst[AGE] = 0
    youth = PUBLISHED.assess(LST.values(np.array([best, worst]))).contribution[..., AGE]
    assert np.sign(youth).tolist() == [[-1, -1, 1], [-1, 1, 1]]


def test_assessments_and_importance_do_not_depend_on_the_first_answer():
    trial, go = Coding(LST).by_set(WEIGHTS.estimate)
    turned = Weights(np.column_stack([go - trial, -trial]).ravel())
    other = Assessor(import_model(listed("Trial", "Continue", "Withdraw"), turned))
    cases = CASES.copy()
    cases[::2, AGE] = np.nan
    ours, theirs = PUBLISHED.assess(cases), other.assess(cases)
    assert theirs.probability == pytest.approx(ours.probability[:, [1, 2, 0]])
    assert theirs.contribution == pytest.approx(ours.contribution[:, [1, 2, 0]])
    shares = [[row.share for row in own.model.importance] for own in (PUBLISHED, other)]
    assert shares[1] == pytest.approx(shares[0])
    ranges = np.abs([trial, go, go - trial]).max(axis=0)[1:] * np.ptp(LST.levels(CASES), axis=0)
    assert shares[0] == pytest.approx(ranges / ranges.sum())


def test_unknown_factors_are_averaged_over_and_each_answer_gets_their_ranges():
    grid = np.tile(CASES[0], (4, 2, 1))
    grid[..., AGE], grid[..., VALUES] = np.meshgrid([40, 55, 70, 85], [0, 1], indexing="ij")
    each = PUBLISHED.assess(grid.reshape(8, -1)).probability.reshape(4, 2, 3)
    case = CASES[:1].copy()
    case[0, [AGE, VALUES]] = np.nan
    found = PUBLISHED.assess(case)
    assert found.probability[0] == pytest.approx(each.mean(axis=(0, 1)))
    assert found.unknowns.factor_low[0, :, AGE] == pytest.approx(each.mean(axis=1).min(axis=0))
    assert found.unknowns.factor_high[0, :, VALUES] == pytest.approx(each.mean(axis=0).max(axis=0))
    assert found.unknowns.most_informative[0] == AGE
    assert not found.contribution[0][:, [AGE, VALUES]].any()


@pytest.mark.parametrize("study", [LST, listed(*"ABCDE")])
def test_vetoes_leave_each_expert_the_answers_that_rank_highest(study):
    old = (LevelFunction(AGE, np.array([0.0, 0, 1, 1])), always(study))
    favours, aims = np.array([True, True, False, False]), np.array([0, 2, 2, 1])
    holders, count = np.array([0.8, 0.6, 0.3, 0.5]), len(study.choices)
    products = Products(study, [], [old] * 4, favours, aims)
    structure = Structure(products, np.zeros((1, 0)), holders[None], np.zeros(1))
    odds, expected = np.arange(1.0, count + 1), np.zeros(count)
    for holds in map(np.array, product([0, 1], repeat=4)):
        own = odds * np.exp(np.bincount(aims, holds * np.where(favours, 20, -100), count))
        expected += np.where(holds, holders, 1 - holders).prod() * own / own.sum()
    cases = np.tile(CASES[0], (2, 1))
    cases[:, AGE] = 85, 40
    shares = np.tile(odds[:, None] / odds.sum(), (2, 1, 1))
    found = structure.overrule(shares, products(cases)[1])[..., 0]
    assert found == pytest.approx(np.array([expected, odds / odds.sum()]), abs=1e-6)


def test_simulated_experts_differ_as_much_between_any_two_answers():
    panel, everything = simulate_panel(LST, WEIGHTS, 2000), random_cases(LST, 5000)
    utility = panel.coding.matrix(everything).mean(axis=0) @ panel.weights.T
    assert (utility - np.roll(utility, 1, axis=0)).std(axis=1) == pytest.approx([0.7] * 3, abs=0.04)
    answers = panel.answer(CASES[:2])
    given = np.eye(3)[answers.choice].reshape(2000, 2, 3).mean(axis=0)
    assert given == pytest.approx(panel.share(CASES[:2]), abs=0.03)

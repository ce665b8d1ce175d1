"""What a feedback round may tell, whatever the kind of answer and however few share a scenario."""

from itertools import product

import numpy as np
import pytest

from panelwise_analysis.data.answers import Answers
from panelwise_analysis.panel.feedback import consensus, contested, deal
from panelwise_design import InputError, parse_study
from tests.installation import SMALL, SMALL_WEIGHTS

STUDY = parse_study(SMALL)
NINE = {"kind": "scale", "answers": list(range(1, 10))}


def one_scenario(choices):
    count = len(choices)
    values = np.tile([60.0, 0, 0], (count, 1))
    return Answers(values, np.array(choices), np.arange(count), tuple(map(str, range(count))))


@pytest.mark.parametrize("response", [None, {"kind": "choice", "answers": ["A", "B", "C"]}])
def test_whoever_subtracts_their_own_answer_is_left_with_others_who_disagree(response):
    study, told = parse_study(SMALL | {"response": response}), 0
    for counts in product(range(6), repeat=len(study.choices)):
        choices = np.repeat(range(len(counts)), counts)
        try:
            found = contested(study, one_scenario(choices), most=1)
        except InputError:
            continue
        told += 1
        assert found.experts.tolist() == [len(choices)]
        assert len(choices) >= 5
        assert all(len(set(np.delete(choices, own))) > 1 for own in range(len(choices)))
    assert told > 10


def test_neighbouring_grades_are_of_one_mind():
    shares = np.array([[0, 0, 0, 0, 0, 1, 1, 1, 0], [1, 0, 0, 0, 1, 0, 0, 0, 1]]) / 3
    assert consensus(parse_study(SMALL | {"response": NINE}), shares) == pytest.approx([1, 1 / 3])
    sided = parse_study(SMALL | {"response": NINE | {"yes_from": 7}})
    assert consensus(sided, shares) == pytest.approx([2 / 3, 2 / 3])


def test_where_nobody_shares_a_scenario_each_gets_their_own_close_calls_with_an_estimate():
    rng, count = np.random.default_rng(0), 240
    values = np.column_stack(
        [rng.uniform(40, 80, count), *(rng.integers(k, size=count) for k in (2, 3))]
    )
    log_odds = (
        np.column_stack([np.ones(count), values[:, :2], values[:, 2:] == [1, 2]]) @ SMALL_WEIGHTS
    )
    truth = 1 / (1 + np.exp(-2 * log_odds))
    choice, expert = (rng.random(count) < truth).astype(int), np.arange(count) // 30
    answers = Answers(values, choice, expert, tuple("abcdefgh"))
    found = contested(STUDY, answers, most=3)
    dealt = deal(answers, found.values, 3)
    assert [expert[own].tolist() for own in dealt] == [[e] * 3 for e in range(8)]
    assert not found.experts.any()
    assert found.shares * 20 == pytest.approx((found.shares * 20).round())
    assert np.abs(truth[np.concatenate(dealt)] - 0.5).mean() < np.abs(truth - 0.5).mean() / 2

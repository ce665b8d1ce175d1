"""Separation is found exactly, and named."""

from itertools import product

import numpy as np
import pytest

from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.data.choices import Choices
from panelwise_analysis.estimators.logit import Softmax, maximise_logit
from panelwise_analysis.estimators.separation import find_separation
from panelwise_design import Coding, InputError
from tests.analysis.answer_sets import answers_from, column, fitted, make_answers, numeric_study
from tests.support import make_study

RISK = {"id": "risk", "levels": ["Low", "Medium", "High"]}
AGE = {"id": "age", "levels": [0, 1, 2], "coding": "linear"}


def test_every_pattern_on_a_line_is_separated_exactly_when_a_threshold_splits_it():
    study, x = numeric_study(1, levels=(0, 1, 2, 3)), np.array([0, 1, 1, 2, 2, 3])
    for pattern in map(np.array, product([False, True], repeat=6)):
        yes, no = x[pattern], x[~pattern]
        expected = not len(yes) or not len(no) or yes.min() >= no.max() or no.min() >= yes.max()
        choices = Choices.of(Coding(study), make_answers(x[:, None], pattern, np.zeros(6)))
        weights = maximise_logit(choices.x, choices.counts).theta
        assert (find_separation(choices) is not None) == expected
        assert Softmax.linear(choices.x, choices.counts, weights).is_surely_finite() != expected


def test_a_reference_level_that_always_gets_no_is_named():
    study = make_study(RISK, AGE)
    values = random_cases(study, 20)
    odds = np.tile(np.where(values[:, 0] == 0, -50.0, 0.0), (6, 1))
    answers = answers_from(values, odds, np.random.default_rng(0))
    model = fitted(study, answers)
    assert model.separation.levels == ["risk=Low"]
    assert model.separation.terms == ["constant", "risk=Medium", "risk=High"]
    assert "risk: Low" in model.notes[0].text
    for kind in ("mixed", "latent"):
        with pytest.raises(InputError, match="risk=Low"):
            fitted(study, answers, kind)


def test_separation_by_a_combination_names_the_weights():
    study = numeric_study(3)
    values = np.indices((3, 3, 3)).reshape(3, -1).T
    odds = np.tile(50.0 * (values[:, 0] - values[:, 1]), (5, 1))
    model = fitted(study, answers_from(values, odds, np.random.default_rng(0)))
    assert (model.separation.terms, model.separation.levels) == (["a", "b"], [])


def test_one_contrary_answer_in_thousands_is_no_separation():
    study = make_study({"id": "risk", "levels": ["Low", "High"]})
    values = np.repeat([0, 1], [10, 5000])[:, None]
    choice = np.append(np.arange(10) % 2, np.arange(5000) > 0)
    model = fitted(study, make_answers(values, choice, np.zeros(5010)))
    assert (model.estimator, model.separation) == ("ml", None)
    assert column(model.weights) == pytest.approx([0, np.log(4999)], abs=1e-6)


def test_an_option_that_nobody_picks_is_named_and_gets_a_finite_weight():
    study = make_study(RISK, AGE, options=2, opt_out="Neither")
    utilities = np.tile([0.0, 0.0, -50.0], (8, 15, 1))
    model = fitted(
        study, answers_from(random_cases(study, 15), utilities, np.random.default_rng(0))
    )
    assert (model.estimator, model.separation.levels) == ("firth", ["option=Neither"])
    assert -8 < model.weights[0].estimate < model.weights[0].high < 0


def test_profiles_that_would_take_hours_are_refused_at_once():
    study = make_study(*({"id": f"f{f}", "levels": list("abcdef")} for f in range(30)))
    values = random_cases(study, 50 * 4)
    answers = make_answers(values, np.random.default_rng(0).random(200) < 0.5, np.arange(200) // 50)
    with pytest.raises(InputError, match="too few to estimate 151 weights"):
        fitted(study, answers)

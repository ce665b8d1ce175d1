"""Levels that are far from zero for their range give what 1, 2 and 3 give."""

from dataclasses import replace

import numpy as np
import pytest

from panelwise_analysis import Assessor, FitOptions, fit, import_model
from panelwise_analysis.models.model import parse_model
from panelwise_analysis.simulation import simulate_panel
from panelwise_design import Coding, ProfileSpace, Weights, make_design, parse_study

CASES = np.array([[1.0, 0], [1.5, 1], [3.0, 1]])


def study_of(shift, coding="quadratic", **more):
    year = {"id": "year", "levels": [shift + 1, shift + 2, shift + 3], "coding": coding} | more
    factors = [year, {"id": "fever", "levels": ["No", "Yes"]}]
    return parse_study({"id": "far", "title": "Far", "question": "Treat?", "factors": factors})


def shares(shift, coding, estimator):
    near = study_of(0)
    levels = ProfileSpace(near).sample(24, np.random.default_rng(0))
    answers = simulate_panel(near, np.array([-2, 1.5, -0.2, 1]), 8).answer(near.values(levels))
    moved = replace(answers, values=answers.values + np.array([shift, 0]))
    model = fit(study_of(shift, coding), moved, FitOptions(estimator=estimator))
    found = Assessor(parse_model(model.model_dump(mode="json"))).assess(
        CASES + np.array([shift, 0])
    )
    return np.array([found.probability, found.low, found.high])


@pytest.mark.parametrize(
    ("shift", "coding", "like"),
    [
        (2019, "quadratic", "quadratic"),
        (-1e9, "quadratic", "quadratic"),
        (1e9, "linear", "linear"),
        (1e9, "log", "linear"),
    ],
)
def test_maximum_likelihood_gives_the_same_shares_and_intervals(shift, coding, like):
    assert shares(shift, coding, "ml") == pytest.approx(shares(0, like, "ml"), abs=1e-5)


def test_the_default_model_and_a_design_take_levels_near_a_billion():
    assert shares(1e9, "quadratic", "bayes") == pytest.approx(
        shares(0, "quadratic", "bayes"), abs=0.05
    )
    assert len(np.unique(make_design(study_of(1e9), 6, blocks=1).levels, axis=0)) == 6


def test_terms_name_their_origin_and_a_released_model_keeps_its_meaning():
    assert Coding(study_of(2019)).terms[1:3] == ("(year-2020)", "(year-2020)^2")
    weights = Weights(np.array([-2021.0, 1, 0, 0]), None)
    released = import_model(study_of(2019, origin=0), weights).model_dump(mode="json")
    del released["study"]["factors"][0]["origin"]
    found = Assessor(parse_model(released)).assess(np.array([[2021.0, 0]]))
    assert found.probability == pytest.approx(0.5)

"""Designs for answers in an order, judged by the textbook's information."""

import itertools

import numpy as np
import pytest

from panelwise_design import Coding, InputError, Weights
from panelwise_design.designs import make_design
from panelwise_design.evaluation import evaluate_design
from panelwise_design.feasibility import fewest_scenarios
from panelwise_design.priors import default_prior
from panelwise_design.weights import on_asked_levels
from tests.design import naive

SCALE = {"kind": "scale", "answers": [1, 2, 3, 4, 5]}
NUMBER = {"kind": "number", "low": 0, "high": 100}
RESPONSES = [SCALE, NUMBER, {"kind": "yes_no", "certainty": True}]


def d_error(study, levels, weights):
    rows = Coding(study).contrasts(study.values(levels))
    at_least = 1 / (1 + np.exp(-rows @ weights))
    shares = -np.diff(at_least, prepend=1, append=0)
    slopes = np.diff(rows * (at_least * (1 - at_least))[..., None], axis=1, prepend=0, append=0)
    information = np.einsum("nak,na,nal->kl", slopes, 1 / shares, slopes)
    sign, log = np.linalg.slogdet(information)
    return np.exp(-log / len(weights)) if sign > 0 else np.inf


@pytest.mark.parametrize("response", RESPONSES)
def test_the_report_has_the_d_error_of_the_cumulative_logit(response):
    study = naive.mixed_study(response=response, interactions=[["weeks", "dose"]])
    design, prior = make_design(study, 12, blocks=2, core=3), default_prior(study).estimate
    report = evaluate_design(study, design)
    assert report.d_error == pytest.approx(2 * d_error(study, design.levels, prior), rel=1e-5)
    assert report.d_error_zero < 2 * report.d_error
    assert report.prior == "directions"


def test_by_default_the_average_case_gets_every_answer_equally_often():
    study = naive.grid_study([3, 3], "linear", "raises", response=SCALE)
    utilities = Coding(study).contrasts(np.ones((1, 2))) @ default_prior(study).estimate
    assert study.kind.shares(utilities[..., None]).ravel() == pytest.approx([0.2] * 5)


@pytest.mark.parametrize(("response", "constants"), [(SCALE, [0, 1, 2, 3]), (NUMBER, [-1, 2])])
def test_a_small_design_is_within_two_percent_of_the_best_possible(response, constants):
    study = naive.grid_study([2, 2, 3], response=response)
    prior = np.array([*constants, 0.7, 1.5, -0.4, 1.1])
    profiles = np.indices([2, 2, 3]).reshape(3, -1).T
    subsets = itertools.combinations(range(12), 6)
    best = min(d_error(study, profiles[list(rows)], prior) for rows in subsets)
    assert d_error(study, make_design(study, 6, prior=Weights(prior)).levels, prior) < 1.02 * best


def test_more_answers_on_the_scale_do_not_stand_in_for_scenarios():
    study = naive.grid_study([3, 3, 3], response=SCALE)
    assert fewest_scenarios(Coding(study)) == 7
    assert evaluate_design(study, make_design(study, 7)).prior == "zero"
    assert evaluate_design(study, make_design(study, 9, method="orthogonal")).orthogonal
    with pytest.raises(InputError, match="the minimum is 7"):
        make_design(study, 6)


def test_a_prior_whose_draws_would_cross_their_cuts_still_has_a_d_error():
    study, cuts = naive.grid_study([2, 3], response=SCALE), [-0.2, 0, 0.2, 0.4]
    prior = Weights(np.array([*cuts, 1, 0.5, 1]), np.full(7, 0.5))
    report = evaluate_design(study, make_design(study, 5, prior=prior), prior)
    assert 0.5 < report.d_error / report.d_error_zero < 2


@pytest.mark.parametrize(
    ("response", "weights", "cause"),
    [(SCALE, [0, 2, 1, 3, 0], "'cut@3' is 2 and 'cut@4' is 1"), (NUMBER, [0, 0, 1], "steepness")],
)
def test_a_prior_that_gives_negative_shares_is_refused(response, weights, cause):
    with pytest.raises(InputError, match=cause):
        make_design(naive.grid_study([2], response=response), 2, prior=Weights(np.array(weights)))


@pytest.mark.parametrize("response", [SCALE, NUMBER])
def test_weights_say_the_same_after_a_knockout_takes_their_reference_level(response):
    also = [{"id": "rating", "question": "?", "response": response}]
    whole, asked = (
        Coding(
            naive.grid_study([3, 2], also=also, interactions=[["f0", "f1"]], **keys).asking(
                "rating"
            )
        )
        for keys in ({}, {"knockouts": [{"when": "f0 == 0", "answer": "No"}]})
    )
    weights = np.random.default_rng(0).normal(size=len(whole.terms))
    carried = on_asked_levels(Weights(weights), whole, asked).estimate
    cases = np.array([[1.0, 0], [2, 0], [1, 1], [2, 1]])
    assert asked.contrasts(cases) @ carried == pytest.approx(whole.contrasts(cases) @ weights)

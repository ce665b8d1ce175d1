import numpy as np
import pytest

from panelwise_design import Coding, Weights, evaluate_design, make_design
from panelwise_design.coding import count_terms
from panelwise_design.priors import default_prior
from panelwise_design.weights import on_asked_levels
from tests.support import make_study

RESPONSE = {"kind": "choice", "answers": ["Stop", "Trial", "Go"]}
FACTORS = [
    {"id": "age", "levels": [40, 60, 80], "coding": "quadratic", "direction": "lowers"},
    {"id": "lungs", "levels": ["Good", "Fair", "Poor"]},
    {"id": "wish", "levels": ["No", "Yes"], "coding": "steps", "direction": "raises"},
]
STUDY = make_study(*FACTORS, response=RESPONSE, interactions=[["age", "wish"]])
BINARY = make_study(*FACTORS, interactions=[["age", "wish"]])
LEVELS = np.indices((3, 3, 2)).reshape(3, -1).T


def test_each_answer_but_the_first_has_every_term_as_its_own():
    coding, binary = Coding(STUDY), Coding(BINARY)
    x, own = coding.matrix(STUDY.values(LEVELS)), binary.matrix(STUDY.values(LEVELS))
    assert len(coding.terms) == count_terms(STUDY) == 2 * len(binary.terms)
    assert not x[:, 0].any()
    for a, answer in enumerate(STUDY.choices[1:], 1):
        columns = [coding.terms.index(f"{term}@{answer}") for term in binary.terms]
        assert x[:, a, columns] == pytest.approx(own)
        assert not np.delete(x[:, a], columns, axis=1).any()


def test_a_direction_sets_the_other_answers_against_the_first():
    coding = Coding(STUDY)
    utility = coding.matrix(STUDY.values(LEVELS)) @ default_prior(STUDY).estimate
    assert utility.mean(axis=0) == pytest.approx(0, abs=1e-9)
    by_wish = utility.reshape(9, 2, 3)
    assert by_wish[:, 1] - by_wish[:, 0] == pytest.approx(np.tile([0, 1, 1], (9, 1)))


def test_a_design_has_the_d_error_of_the_multinomial_logit_and_beats_chance():
    rng, coding = np.random.default_rng(0), Coding(STUDY)
    scale = np.abs(coding.matrix(STUDY.values(LEVELS))).max(axis=(0, 1))
    prior = Weights(rng.normal(size=len(scale)) / scale)

    def d_error(levels):
        x = coding.matrix(STUDY.values(levels))
        p = np.exp(x @ prior.estimate)
        p /= p.sum(axis=1, keepdims=True)
        centred = (x - p[:, None] @ x) / scale
        log_size = np.linalg.slogdet(np.einsum("na,nak,nal->kl", p, centred, centred))[1]
        return np.exp(-(log_size + 2 * np.log(scale).sum()) / len(scale))

    design = make_design(STUDY, 12, prior=prior)
    found = evaluate_design(STUDY, design, prior).d_error
    assert found == pytest.approx(d_error(design.levels), rel=1e-6)
    assert found < np.quantile([d_error(rng.permutation(LEVELS)[:12]) for _ in range(50)], 0.1)


def test_weights_for_a_study_without_its_knockouts_say_the_same_with_them():
    knockouts = [{"when": "lungs == Good", "answer": "Go"}]
    whole, asked = (
        Coding(make_study(*FACTORS, response=RESPONSE, interactions=[["lungs", "wish"]], **keys))
        for keys in ({}, {"knockouts": knockouts})
    )
    weights = np.random.default_rng(0).normal(size=len(whole.terms)) / 100
    carried = on_asked_levels(Weights(weights), whole, asked).estimate
    values = STUDY.values(LEVELS[LEVELS[:, 1] > 0])
    assert asked.matrix(values) @ carried == pytest.approx(whole.matrix(values) @ weights)

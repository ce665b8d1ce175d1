"""Single precision and work in pieces change no assessment by more than a millionth."""

import numpy as np
import pytest
from scipy.special import softmax

from panelwise_analysis import Assessor
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.models.population import Population
from panelwise_analysis.models.saved_structure import SavedStructure, SavedVeto
from panelwise_analysis.numerics.pairwise import by_pairs, share_moments
from panelwise_design import Coding
from tests.analysis.made_models import with_draws
from tests.support import make_study

TOLERANCE = 1e-6
DRAWS = 1000
KINDS = {
    "yes or no": {},
    "1 to 9": {"response": {"kind": "scale", "answers": list(range(1, 10))}},
    "number": {"response": {"kind": "number", "low": 0, "high": 100}},
    "choice": {"response": {"kind": "choice", "answers": ["Home", "Ward", "Theatre"]}},
    "pick-one": {"options": 3, "opt_out": "Nobody"},
}


def learned_model(kind):
    """With strong weights, a learned term, a veto and lapses."""
    study = make_study(*({"id": name, "levels": [0, 1, 2]} for name in "abc"), **KINDS[kind])
    coding, rng = Coding(study), np.random.default_rng(0)
    weights = study.kind.neutral(len(coding.terms))
    factors = slice(coding.constants.stop, None)
    weights[factors] = rng.normal(0, 3, len(weights[factors]))
    variances = np.zeros(len(weights))
    variances[factors] = 0.5
    structure = SavedStructure(
        terms=[{"a": [-1, 0, 1], "b": [-1, 0, 1]}],
        aims=[1] if kind == "choice" else [],
        weights=rng.normal(0.5, 0.1, (DRAWS, 1)).tolist(),
        vetoes=[SavedVeto(conditions={"a": [1, 0, 0], "c": [0, 0, 1]}, favours=False)],
        holders=rng.uniform(0.3, 0.9, (DRAWS, 1)).tolist(),
        lapse=rng.uniform(0, 0.02, DRAWS).tolist(),
    )
    model = with_draws(study, weights, variances, draws=DRAWS, error=0.02)
    return model.model_copy(update={"structure": structure})


@pytest.mark.parametrize("kind", KINDS)
def test_a_batch_has_the_shares_that_each_case_has_in_double_precision(kind):
    model = learned_model(kind)
    cases, population = random_cases(model.study, 120), Population.from_model(model)
    found = Assessor(model).assess(cases)
    drawn = np.concatenate([population.probabilities(case[None]) for case in cases[::7]])
    assert drawn.dtype == np.float64
    assert found.shares[::7] == pytest.approx(drawn.mean(axis=-1), abs=TOLERANCE)
    if not found.number:
        low = np.sort(drawn)[:, model.study.kind.reported, DRAWS // 40]
        ours = (found.answers or found).low[::7]
        assert ours.reshape(low.shape) == pytest.approx(low, abs=TOLERANCE)


@pytest.mark.parametrize("scale", [1, 12])
def test_the_moments_of_simulated_experts_are_those_of_their_softmax(scale):
    rng = np.random.default_rng(0)
    x, experts = scale * rng.normal(size=(20, 4, 2)), rng.normal(size=(500, 2)) / 2
    shares = softmax(x @ experts.T, axis=1)
    found = share_moments(np.float32(x[:, 1:] - x[:, :1]), np.float32(experts))
    assert found == pytest.approx(np.mean([shares, shares**2], axis=-1), abs=TOLERANCE)


def test_the_contests_of_pairs_give_the_softmax_where_experts_do_not_differ():
    rng = np.random.default_rng(0)
    x, weights = rng.normal(size=(6, 4, 3)), rng.normal(size=(3, 5))
    found = by_pairs(lambda difference: np.exp(difference @ weights), x)
    assert found == pytest.approx(softmax(x @ weights, axis=1), abs=1e-12)

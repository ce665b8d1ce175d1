"""The quick arithmetic of the sampler's proposals, against the plain."""

import numpy as np
import pytest
from scipy import stats

from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.bayes.candidates import Candidates
from panelwise_analysis.bayes.scoring import Scorer
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.models.hyperparameters import HYPERPARAMETERS
from panelwise_analysis.numerics.categorical import among_many
from panelwise_analysis.numerics.cholesky import inverse_roots
from panelwise_analysis.numerics.mixtures import log_mixture
from tests.support import make_study

FACTORS = [{"id": f"f{f}", "levels": list("abc")} for f in range(4)]


def candidates_of(study):
    basis = EffectBasis(study)
    return Candidates(basis, HYPERPARAMETERS, np.linspace(1, 2, basis.width))


@pytest.mark.parametrize(
    "keys",
    [{}, {"options": ["A", "B"]}, {"response": {"kind": "choice", "answers": ["x", "y", "z"]}}],
)
def test_sums_are_those_of_each_candidate_over_each_answer(keys):
    study, rng = make_study(*FACTORS, **keys), np.random.default_rng(0)
    candidates = candidates_of(study)
    functions = candidates.evaluate(random_cases(study, 400)).T.astype(np.float32)
    each = candidates.of_terms(functions, np.arange(len(candidates.terms)))
    figures = rng.standard_normal((300, *each.shape[1:]), np.float32)
    found = Scorer(candidates, functions, candidates.terms)(figures)
    np.testing.assert_allclose(found, np.tensordot(figures, each, ([1, 2], [1, 2])), atol=1e-3)


def test_of_factors_with_many_levels_those_with_the_largest_effects_take_part():
    study = make_study(*({"id": f"f{f}", "levels": list("abcdef")} for f in range(12)))
    assert set(candidates_of(study).factor[1:]) == set(range(2, 12))


def test_a_draw_among_many_follows_the_weights():
    rng = np.random.default_rng(0)
    weights = rng.uniform(0.2, 3, 150).astype(np.float32)
    drawn, total = among_many(np.tile(weights, (30_000, 1)), rng)
    expected = 30_000 * weights.astype(float) / weights.sum(dtype=float)
    assert stats.chisquare(np.bincount(drawn, minlength=150), expected).pvalue > 0.01
    assert total[0] == pytest.approx(weights.sum())


def test_inverse_roots_and_mixtures():
    rows = np.random.default_rng(0).normal(size=(3, 9, 5))
    roots = inverse_roots(rows.mT @ rows)
    np.testing.assert_allclose(roots.mT @ roots, np.linalg.inv(rows.mT @ rows))
    shares, gain = np.array([0.005, 0.5, 0.995]), np.array([-900.0, -3, 0, 2, 900])
    plain = np.logaddexp(np.log1p(-shares)[:, None], np.log(shares)[:, None] + gain)
    np.testing.assert_allclose(log_mixture(shares, gain), plain, atol=1e-12)

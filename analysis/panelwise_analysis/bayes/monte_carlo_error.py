"""How far another seed would move the ends of new cases' intervals."""

import numpy as np

from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.numerics.logistic import expit
from panelwise_analysis.numerics.quantiles import cornish_fisher
from panelwise_design.arrays import Floats

_ROWS, _REPEATS = 100, 20
_MOST_SWEEPS = 1_500
"""A longer run mixes slowly, and loses nothing if only some of its sweeps are looked at."""


def usual_contrasts(basis: EffectBasis) -> Floats:
    """(M, K) of random allowed cases."""
    cases = random_cases(basis.study, -(-_ROWS // (len(basis.study.choices) - 1)))
    return basis.rows(cases).reshape(-1, basis.width)


def attenuation(variance: Floats) -> Floats:
    """About what log-odds are divided by when averaged over experts who differ by this much."""
    return np.sqrt(1 + 0.35 * variance)


def seed_shift(contrasts: Floats, effects: Floats, variances: Floats) -> float:
    """What 99% of cases' ends stay within between two runs like this, as a share of 1.

    The draws are (D, C, K). The error of an end is a jackknife over the halves of the chains.
    """
    stride = -(-len(effects) // _MOST_SWEEPS)
    effects, variances = effects[::stride], variances[::stride]
    half = len(effects) // 2
    log_odds = effects[-2 * half :] @ contrasts.T
    log_odds /= attenuation(variances[-2 * half :] @ contrasts.T**2)
    centre = log_odds.mean(axis=(0, 1))
    gaps = (log_odds - centre).reshape(2, half, -1, len(contrasts))
    powers = np.array([x.mean(axis=1) for x in (gaps, gaps * gaps, gaps * gaps * gaps)])
    powers = powers.reshape(3, -1, len(contrasts))
    others = powers.shape[1] - 1
    one, two, three = (powers.sum(axis=1, keepdims=True) - powers) / others
    ends = cornish_fisher(centre + one, two - one**2, three - 3 * one * two + 2 * one**3)
    errors = expit(ends).std(axis=1) * np.sqrt(others)
    shifts = np.sqrt(2) * errors * np.random.default_rng(0).normal(size=(_REPEATS, *errors.shape))
    return float(np.quantile(np.abs(shifts).max(axis=1), 0.99))

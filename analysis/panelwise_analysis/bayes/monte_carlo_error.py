"""How far another seed would move the ends of new cases' intervals."""

import numpy as np

from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.models.population import Population
from panelwise_analysis.numerics.logistic import expit, logit
from panelwise_analysis.numerics.quantiles import cornish_fisher
from panelwise_design.arrays import Floats

_SHARES, _REPEATS = 100, 20


def usual_log_odds(population: Population) -> Floats:
    """(D, M) in each version, of the reported shares in random allowed cases."""
    reported = population.family.kind.reported
    count = -(-_SHARES // len(population.family.reported_choices))
    shares = population.probabilities(random_cases(population.coding.study, count))[:, reported]
    return logit(shares.reshape(-1, shares.shape[2]).T)


def chain_gap(log_odds: Floats) -> float:
    """How far one chain's share for a case lies from that of all chains, on average."""
    shares = expit(log_odds).mean(axis=0)
    return float(np.abs(shares - shares.mean(axis=0)).mean())


def seed_shift(log_odds: Floats) -> float:
    """What 99% of cases' ends stay within between two runs like this, as a share of 1.

    The draws are (D, C, M). The error of an end is a jackknife over the halves of the chains.
    """
    half, _, cases = np.array(log_odds.shape) // (2, 1, 1)
    centre = log_odds.mean(axis=(0, 1))
    gaps = (log_odds[-2 * half :] - centre).reshape(2, half, -1, cases)
    powers = np.array([x.mean(axis=1) for x in (gaps, gaps * gaps, gaps * gaps * gaps)])
    powers = powers.reshape(3, -1, cases)
    others = powers.shape[1] - 1
    one, two, three = (powers.sum(axis=1, keepdims=True) - powers) / others
    ends = cornish_fisher(centre + one, two - one**2, three - 3 * one * two + 2 * one**3)
    errors = expit(ends).std(axis=1) * np.sqrt(others)
    shifts = np.sqrt(2) * errors * np.random.default_rng(0).normal(size=(_REPEATS, *errors.shape))
    return float(np.quantile(np.abs(shifts).max(axis=1), 0.99))

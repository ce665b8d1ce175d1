"""The design criterion as a textbook writes it, and made-up studies of any size."""

import numpy as np

from panelwise_design import Coding
from tests.support import make_study


def information(study, levels, weights):
    """(D, K, K) for (D, K) weights, in the study's own columns."""
    x = Coding(study).matrix(study.values(levels))
    if not study.option_names:
        p = 1 / (1 + np.exp(-weights @ x.T))
        return (x.T * (p * (1 - p))[:, None]) @ x
    odds = np.exp(np.einsum("njk,dk->dnj", x, weights))
    p = odds / odds.sum(axis=2, keepdims=True)
    centred = (x - np.einsum("dnj,njk->dnk", p, x)[:, :, None]).reshape(len(p), -1, x.shape[2])
    return (centred * p.reshape(len(p), -1, 1)).mT @ centred


def d_error(study, levels, prior=None, draws=4000):
    """With no prior, at zero. For a Bayesian one, the geometric mean over independent draws."""
    terms = len(Coding(study).terms)
    weights = np.zeros((1, terms)) if prior is None else prior.estimate[None]
    if prior is not None and prior.se is not None:
        weights = weights + prior.se * np.random.default_rng(99).standard_normal((draws, terms))
    parts = np.array_split(weights, -(-len(weights) // 200))
    logs = [np.linalg.slogdet(information(study, levels, part))[1] for part in parts]
    return np.exp(-np.concatenate(logs).mean() / terms)


def grid_study(counts, coding="levels", direction="unknown", **keys):
    """Factors f0, f1, … with these numbers of levels, 0, 1, …"""
    factors = [
        {"id": f"f{f}", "levels": list(range(count)), "coding": coding, "direction": direction}
        for f, count in enumerate(counts)
    ]
    return make_study(*factors, **keys)


def mixed_study(**keys):
    """Every coding, in awkward units, with interactions."""
    return make_study(
        {"id": "grams", "levels": [500, 650, 800, 1500], "coding": "quadratic"},
        {"id": "weeks", "levels": [30, 27, 24], "coding": "linear", "direction": "lowers"},
        {"id": "dose", "levels": [0.01, 0.1, 1], "coding": "log", "direction": "raises"},
        {"id": "lung", "levels": ["Weak", "Fair", "Good"], "coding": "steps"},
        {"id": "site", "levels": ["North", "East", "South"]},
        **{"interactions": [["grams", "site"], ["weeks", "dose"], ["lung", "weeks"]]} | keys,
    )


KINDS = {
    "yes/no": {},
    "pair": {"options": 2},
    "three": {"options": 3},
    "opt-out": {"options": 2, "opt_out": "Neither"},
    "named": {"options": ["A", "B", "C"], "opt_out": "None"},
}

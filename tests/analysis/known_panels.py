"""Simulated panels with known parameters, for each kind of model.

The choice rules are written out here one scenario at a time, apart from the estimators' own.
"""

from dataclasses import dataclass
from functools import cache
from math import exp, log

import numpy as np

from panelwise_analysis.data.answers import Answers
from panelwise_analysis.data.cases import random_cases
from panelwise_design import Coding, Study
from tests.analysis.answer_sets import answers_from, numeric_study, utilities_of
from tests.support import make_study

THREE = {"levels": [0, 1, 2], "coding": "linear"}
NAMED_NESTS = numeric_study(
    2,
    options=["drug", "infusion", "keyhole", "open"],
    nests={"medical": ["drug", "infusion"], "surgical": ["keyhole", "open"]},
)
FACTOR_NESTS = make_study(
    {"id": "a"} | THREE,
    {"id": "b"} | THREE,
    {"id": "ward", "levels": ["North", "South"]},
    options=4,
    opt_out="None",
    nest_factor="ward",
)
TRADE_OFFS = [
    {"id": "survival", "direction": "raises", "sacred": True} | THREE,
    {"id": "cost", "direction": "lowers"} | THREE,
    {"id": "comfort", "direction": "raises"} | THREE,
]


@dataclass(frozen=True)
class KnownPanel:
    kind: str
    study: Study
    answers: Answers
    truth: dict[str, float]
    """By the terms of `Model.weights` and `Model.differences`."""


def naive_nested(utilities, nests, scales):
    """P(nest) × P(option | nest), where `nests` names each option's nest."""
    sums = {
        nest: sum(exp(u / scales[nest]) for u, n in zip(utilities, nests, strict=True) if n == nest)
        for nest in nests
    }
    total = sum(size ** scales[nest] for nest, size in sums.items())
    return [
        sums[nest] ** scales[nest] / total * exp(u / scales[nest]) / sums[nest]
        for u, nest in zip(utilities, nests, strict=True)
    ]


def naive_regret(profiles, weights):
    regrets = [
        sum(
            log(1 + exp(weight * (rival[m] - own[m])))
            for j, rival in enumerate(profiles)
            if j != i
            for m, weight in enumerate(weights)
        )
        for i, own in enumerate(profiles)
    ]
    return [exp(-regret) / sum(exp(-other) for other in regrets) for regret in regrets]


def is_taboo(own, rival):
    return own[0] < rival[0] and (own[1] < rival[1] or own[2] > rival[2])


@cache
def _fixed_rule(name):
    """The kind, the study, its scenarios, their utilities and the true parameters."""
    if name == "nested":
        study, weights = NAMED_NESTS, [0.2, -0.3, 0.1, 0.8, -0.6]
        own, values = {"nest=medical": 0.5, "nest=surgical": 0.7}, random_cases(NAMED_NESTS, 24)
        nests = 2 * ["nest=medical"] + 2 * ["nest=surgical"]
        rows = Coding(study).matrix(values) @ weights
        utilities = np.log([naive_nested(row, nests, own) for row in rows])
    elif name == "nested by factor":
        study, weights, own = FACTOR_NESTS, [0.5, 0.8, -0.6, 0.4], {"nest=ward": 0.5}
        values = random_cases(study, 24)
        rows, scales = Coding(study).matrix(values) @ weights, {0: 0.5, 1: 0.5, "out": 1}
        nests = [[*wards, "out"] for wards in values[..., 2]]
        utilities = np.log([naive_nested(*pair, scales) for pair in zip(rows, nests, strict=True)])
    elif name == "regret":
        study, weights, own = numeric_study(3, options=3), [1.2, -0.8, 0.5], {}
        values = random_cases(study, 24)
        utilities = np.log([naive_regret(profiles, weights) for profiles in values])
    elif name == "taboo":
        study, weights, own = make_study(*TRADE_OFFS, options=3), [0.7, -0.5, 0.4], {"taboo": -1.0}
        values = random_cases(study, 24)
        taboo = [[any(is_taboo(a, b) for b in options) for a in options] for options in values]
        utilities = values @ weights - np.array(taboo)
    else:
        assert name == "taboo, yes/no"
        study, weights, own = make_study(*TRADE_OFFS), [-0.3, 0.7, -0.5, 0.4], {"taboo": -1.0}
        values = np.indices((3, 3, 3)).reshape(3, -1).T.astype(float)
        taboo = [is_taboo(case, (1, 1, 1)) for case in values]
        utilities = Coding(study).matrix(values) @ weights - np.array(taboo)
    truth = dict(zip(Coding(study).terms, weights, strict=True)) | own
    return name.split()[0].rstrip(","), study, values, utilities, truth


def known_panel(name, experts, seed=0):
    rng = np.random.default_rng([seed, 7])
    if name.startswith("mixed"):
        return _mixed_panel(name == "mixed, pick-one", experts, rng)
    if name == "latent":
        return _latent_panel(experts, rng)
    kind, study, values, utilities, truth = _fixed_rule(name)
    answers = answers_from(values, np.repeat(utilities[None], experts, axis=0), rng)
    return KnownPanel(kind, study, answers, truth)


def _mixed_panel(pick_one, experts, rng):
    if pick_one:
        study, mean, sd = numeric_study(3, options=3), [0.9, -0.6, 0.4], [0.6, 0.4, 0.5]
    else:
        study, mean, sd = numeric_study(3), [-0.7, 0.9, -0.6, 0.4], [1.0, 0, 0, 0]
    coding, values = Coding(study), random_cases(study, 24)
    weights = rng.normal(mean, sd, (experts, len(mean)))
    truth = dict(zip(coding.terms, mean, strict=True))
    truth |= {f"sd({term})": size for term, size in zip(coding.terms, sd, strict=True) if size}
    answers = answers_from(values, utilities_of(coding.matrix(values), weights), rng)
    return KnownPanel("mixed", study, answers, truth)


def _latent_panel(experts, rng):
    study, shares = numeric_study(3), [0.7, 0.3]
    schools = np.array([[-1.5, 1.5, 0.0, 0.3], [1.0, 0.0, -1.4, 0.3]])
    coding, values = Coding(study), random_cases(study, 30)
    weights = schools[rng.choice(2, experts, p=shares)]
    truth = dict(zip(coding.terms, shares @ schools, strict=True))
    for c, school in enumerate(schools):
        named = zip([*coding.terms, "share"], [*school, shares[c]], strict=True)
        truth |= {f"class {c + 1}: {term}": value for term, value in named}
    answers = answers_from(values, utilities_of(coding.matrix(values), weights), rng)
    return KnownPanel("latent", study, answers, truth)

"""Simulated answers whose makers are known."""

from dataclasses import replace

import numpy as np

from panelwise_analysis.data.answers import Answers
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.simulation import simulate_panel
from panelwise_design.designs import make_design
from tests.analysis.adaptive_surveys import adaptive_survey


def answered(panel, each, seed, design="fixed"):
    """`fixed`: the same random scenarios for all, or `efficient` ones.

    `close`: everyone their own, among the half of
    all cases that splits the panel most, a quick stand-in for `adaptive`."""
    study, experts = panel.coding.study, len(panel.weights)
    if design == "fixed":
        return panel.answer(random_cases(study, each, seed), seed=seed)
    if design == "efficient":
        return panel.answer(study.values(make_design(study, each, seed=seed % 3).levels), seed=seed)
    if design == "adaptive":
        return adaptive_survey(panel, each, seed, in_turn=True)
    pool = random_cases(study, 2 * experts * each, seed)
    close = np.sort(np.argsort(np.abs(panel.share(pool) - 0.5))[: experts * each])
    return panel.answer_rows(np.arange(experts).repeat(each), pool[close], seed=seed)


def steered_survey(study, weights, experts=150, each=30):
    """A quick adaptive survey, by a staircase: three common scenarios, and from then on a worse
    case after each yes and a better one after each no."""
    panel = simulate_panel(study, weights, experts, leniency_sd=1, weight_sd=0)
    pool, rng = random_cases(study, 201), np.random.default_rng(0)
    pool, everyone = pool[np.argsort(panel.share(pool))], np.arange(experts)
    place, values, choice = np.full(experts, 100), [], []
    for turn in range(each):
        values.append(pool[np.full(experts, 40 + 60 * turn) if turn < 3 else place])
        choice.append(panel.choose(everyone, values[-1], rng))
        place = np.clip(place - (2 * choice[-1] - 1) * rng.integers(0, 25, experts), 0, 200)
    values, choice, expert = np.vstack(values), np.hstack(choice), np.tile(everyone, each)
    return panel, Answers(values, choice, expert, panel.expert_ids, simulated=True, adaptive=True)


def two_groups(study, weights, sizes, each, seed, other=None, design="fixed", **second):
    """Groups `a` and `b`. The second may have `other` weights, and `simulate_panel`'s options."""
    a = simulate_panel(study, weights, sizes[0], scale=1.12, seed=2 * seed)
    other = weights if other is None else other
    b = simulate_panel(study, other, sizes[1], scale=1.12, seed=2 * seed + 1, **second)
    answers = answered(replace(a, weights=np.vstack([a.weights, b.weights])), each, seed, design)
    return replace(answers, groups=("a",) * sizes[0] + ("b",) * sizes[1])

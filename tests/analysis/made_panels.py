"""Simulated answers whose makers are known."""

from dataclasses import replace

import numpy as np

from panelwise_analysis.adaptive import History, choose_next, start_adaptive
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.simulation import simulate_panel
from panelwise_design.designs import make_design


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
        return _adaptive(panel, each, seed)
    pool = random_cases(study, 2 * experts * each, seed)
    close = np.sort(np.argsort(np.abs(panel.share(pool) - 0.5))[: experts * each])
    return panel.answer_rows(np.arange(experts).repeat(each), pool[close], seed=seed)


def _adaptive(panel, each, seed):
    study, experts, rng = panel.coding.study, len(panel.weights), np.random.default_rng([seed, 1])
    design, expert = start_adaptive(study, each, seed=seed), np.arange(experts).repeat(each)
    levels = np.zeros((len(expert), *study.scenario_shape), dtype=np.int64)
    choice = np.zeros(len(expert), dtype=np.int64)
    for n, e in enumerate(expert):
        history = History(study.values(levels[:n]), choice[:n], expert[:n])
        levels[n] = choose_next(study, design, history, e, levels[e * each : n])
        choice[n] = panel.choose(e, study.values(levels[[n]]), rng)[0]
    return Answers(study.values(levels), choice, expert, panel.expert_ids, simulated=True)


def two_groups(study, weights, sizes, each, seed, other=None, **second):
    """Groups `a` and `b`. The second may have `other` weights, and `simulate_panel`'s options."""
    a = simulate_panel(study, weights, sizes[0], scale=1.12, seed=2 * seed)
    other = weights if other is None else other
    b = simulate_panel(study, other, sizes[1], scale=1.12, seed=2 * seed + 1, **second)
    answers = answered(replace(a, weights=np.vstack([a.weights, b.weights])), each, seed)
    return replace(answers, groups=("a",) * sizes[0] + ("b",) * sizes[1])

"""A simulated panel that answers an adaptive design, as a server would put it to them."""

import numpy as np

from panelwise_analysis.adaptive import UNANSWERED, History, choose_next, learn, start_adaptive
from panelwise_analysis.data.answers import Answers


def adaptive_survey(panel, scenarios, seed=0, *, prior=None, in_turn=False, afresh=False):
    """All get their next scenario before any of them answers it, unless they go `in_turn`.

    With `afresh`, no belief is kept, however long the history.
    """
    study, experts = panel.coding.study, len(panel.weights)
    design = start_adaptive(study, scenarios, prior=prior, seed=seed)
    rng, order = np.random.default_rng([seed, 1]), np.arange(experts * scenarios)
    expert = order // scenarios if in_turn else order % experts
    levels = np.zeros((len(order), *study.scenario_shape), dtype=np.int64)
    values, choice = np.zeros(levels.shape), np.full(len(order), UNANSWERED)
    given, kind = np.zeros(len(order)), study.kind
    kept, until = None, 0
    for batch in order.reshape(-1, 1 if in_turn else experts):
        for n in batch:
            history = History(values[:n], choice[:n], expert[:n])
            if n >= until and history.lasts and not afresh:
                kept, until = learn(study, design, history), n + history.lasts
            shown = levels[:n][expert[:n] == expert[n]]
            levels[n] = choose_next(study, design, history, int(expert[n]), shown, kept)
            values[n] = study.values(levels[n])
        given[batch] = panel.give(expert[batch], values[batch], rng)
        choice[batch] = kind.choices_of(given[batch])
    marks = {"simulated": True, "adaptive": True, "number": kind.numbers_of(given)}
    return Answers(values, choice, expert, panel.expert_ids, **marks)

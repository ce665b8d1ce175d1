"""Runs under the released version's packages: its adaptive design and its default fit."""

import json
from functools import cache

import numpy as np
from peer_pipe import serve

from panelwise_analysis import Answers, Assessor, fit
from panelwise_analysis.adaptive import UNANSWERED, History, choose_next, start_adaptive
from panelwise_design import parse_study


@cache
def _started(document, scenarios, seed):
    study = parse_study(json.loads(document))
    return study, start_adaptive(study, scenarios, seed=seed)


def next_round(study, scenarios, seed, experts, values, choice):
    """Every expert's next scenario, as in `tests.analysis.adaptive_surveys`."""
    study, design = _started(json.dumps(study), scenarios, seed)
    for e in range(experts):
        expert = np.arange(len(choice)) % experts
        shown = study.levels(values[expert == e])
        levels = choose_next(study, design, History(values, choice, expert), e, shown)
        values, choice = (
            np.append(values, study.values(levels)[None], 0),
            np.append(choice, UNANSWERED),
        )
    return values[-experts:]


def assess(study, values, choice, expert, cases):
    answers = Answers(values, choice, expert, tuple(map(str, range(expert.max() + 1))))
    model = fit(parse_study(study), answers)
    found = Assessor(model).assess(cases)
    return found.probability, found.low, found.high, model.fit.expected_error


serve(next_round, assess)

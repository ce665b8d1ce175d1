"""Small simulated panels who answer on a scale or with a number."""

from dataclasses import replace

import numpy as np

from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.simulation import simulate_panel
from tests.analysis.answer_sets import numeric_study

SCALE = numeric_study(3, response={"kind": "scale", "answers": [1, 2, 3, 4, 5], "yes_from": 4})
NUMBER = numeric_study(3, response={"kind": "number", "low": 0, "high": 100, "unit": "%"})
CERTAINTY = numeric_study(3, response={"kind": "yes_no", "certainty": True})
FACTOR_WEIGHTS = [1.5, -1.0, 0.5]
_CONSTANTS = {"scale": [-1.0, 0.4, 1.6, 3.0], "number": [-1.0, 2.0], "certainty": [-0.5, 1.0, 2.5]}


def true_weights(study):
    return np.array([*_CONSTANTS[study.kind.name], *FACTOR_WEIGHTS])


def graded_panel(study, experts=12, seed=0, **differences):
    return simulate_panel(study, true_weights(study), experts, seed=seed, **differences)


def graded_answers(study, experts=12, each=25, seed=0, **differences):
    """Each expert answers random scenarios of their own."""
    values = random_cases(study, experts * each, seed)
    panel = graded_panel(study, experts, seed, **differences)
    return panel.answer_rows(np.arange(len(values)) // each, values, seed=seed)


def with_given(study, answers, given):
    """With other answers, as they are stored."""
    return replace(
        answers, choice=study.kind.choices_of(given), number=study.kind.numbers_of(given)
    )

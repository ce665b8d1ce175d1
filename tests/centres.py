"""Simulated answers of a lenient centre, a strict one, and one expert who works alone."""

import numpy as np

from panelwise.files.answers import answer_rows
from panelwise.files.writing import write_table
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.simulation import SimulatedPanel, simulate_panel
from panelwise_design import Coding, parse_study

CENTRES = ("North",) * 7 + ("Sint <Zuid> 5%",) * 6 + ("Hamlet",)
SOUTH = CENTRES[7]


def centre_answers(study, weights, scenarios=16):
    own = [
        simulate_panel(
            study, weights, count, constant=constant, leniency_sd=0.3, seed=count
        ).weights
        for count, constant in ((7, 1.5), (6, -1.5), (1, 0))
    ]
    return SimulatedPanel(Coding(study), np.vstack(own)).answer(random_cases(study, scenarios))


def centre_table(document, weights):
    """Any further questions get the opposite answer."""
    study = parse_study(document)
    answers = centre_answers(study, weights)
    further = dict.fromkeys(study.question_ids[1:], 1.0 - answers.choice)
    extra = {"Hospital": [CENTRES[e] for e in answers.expert]}
    return write_table(*answer_rows(study, answers, extra=extra, further=further), "answers.csv")

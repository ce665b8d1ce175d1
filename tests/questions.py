"""A study with further questions, and simulated answers to them."""

import numpy as np

from panelwise.files.answers import answer_rows
from panelwise.files.writing import write_table
from panelwise_analysis.simulation import simulate_panel
from panelwise_design import ProfileSpace, parse_study
from tests.installation import SMALL, SMALL_WEIGHTS

CALLS = {"id": "call", "question": "Would you call the family?", "positive": "Call"}
CHANCE = {
    "id": "chance",
    "question": "What is the chance of a good outcome?",
    "response": {"kind": "number", "low": 0, "high": 100, "unit": "%"},
}
ASKS_MORE = SMALL | {"also": [CALLS, CHANCE]}


def answers_table(experts=6, scenarios=16):
    """Experts call where they would not admit, skip every fifth, and never give the chance."""
    study = parse_study(ASKS_MORE)
    levels = ProfileSpace(study).sample_scenarios(scenarios, np.random.default_rng(0))
    answers = simulate_panel(study, SMALL_WEIGHTS, experts).answer(study.values(levels))
    calls = np.where(np.arange(len(answers)) % 5, 1.0 - answers.choice, np.nan)
    return write_table(*answer_rows(study, answers, further={"call": calls}), "answers.csv")

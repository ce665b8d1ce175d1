"""An invented study with knockouts and frequencies, and what they mean, worked out by hand."""

import numpy as np

from panelwise_design import Study, Weights, parse_study

DOCUMENT = {
    "id": "ward",
    "title": "Intensive care",
    "question": "Continue treatment?",
    "positive": "Continue",
    "negative": "Withdraw",
    "factors": [
        {
            "id": "age",
            "levels": [40, 60, 80],
            "unit": "years",
            "coding": "linear",
            "accepts": [18, 100],
            "frequencies": [10, 30, 60],
        },
        {"id": "frailty", "levels": ["Fit", "Mild", "Severe"], "frequencies": [0.7, 0.25, 0.05]},
        {"id": "organs", "levels": [1, 2, 3], "coding": "steps"},
        {"id": "family", "levels": ["Doubts", "Hopes"], "frequencies": [1, 4]},
        {
            "id": "directive",
            "label": "Advance directive",
            "levels": ["Absent", "Refuses"],
            "frequencies": [97, 3],
        },
    ],
    "forbid": ["age <= 40 and frailty == Severe"],
    "knockouts": [
        {
            "when": "directive == Refuses",
            "answer": "Withdraw",
            "reason": "The patient has refused.",
        },
        {
            "when": "age <= 40 and organs == 1 and directive == Absent",
            "answer": "Continue",
            "reason": "Young, with one failing organ",
        },
    ],
}


def ward(**changes: object) -> Study:
    return parse_study(DOCUMENT | changes)


WARD = ward()
WEIGHTS = Weights(np.array([4.0, -0.04, -0.7, -2.0, -0.8, 0.9]))
WEIGHTS_TABLE = (
    b"term,estimate\nconstant,4\nage,-0.04\nfrailty=Mild,-0.7\nfrailty=Severe,-2\norgans,-0.8\n"
    b"family=Hopes,0.9\ndirective=Refuses,-3"
)
"""As from before the knockouts, with a weight for the level that they settle."""
CASE = {"age": 70, "frailty": "Mild", "organs": 2, "family": "Hopes", "directive": "Absent"}


def settled_by_hand(case) -> int | None:
    """The protocol's answer to a fully known case."""
    age, _, organs, _, refuses = case
    return 0 if refuses else 1 if age <= 40 and organs == 1 else None

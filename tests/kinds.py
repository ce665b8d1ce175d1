"""The small study with each further kind of answer, and weights to simulate it from."""

import numpy as np

from panelwise_design import Coding, parse_study
from tests.installation import SMALL

_EFFECTS = [0.05, 1.2, -0.6, -1.2]
_ASKED = {
    "choice": (
        {"kind": "choice", "answers": ["Home", "Ward", "Intensive care"]},
        [-2.0, -5.0, 0.04, 0.07, 0.8, 2.0, -0.6, -0.3, -1.2, -0.6],
    ),
    "scale": (
        {"kind": "scale", "answers": [*range(1, 10)], "yes_from": 7, "ends": ["Never", "Always"]},
        [*np.linspace(0.5, 5.5, 8), *_EFFECTS],
    ),
    "words": (
        {"kind": "scale", "answers": ["Low", "Moderate", "High"]},
        [2.0, 4.0, *_EFFECTS],
    ),
    "certainty": ({"kind": "yes_no", "certainty": True}, [1.8, 3.0, 4.2, *_EFFECTS]),
    "number": ({"kind": "number", "low": 0, "high": 100, "unit": "%"}, [-3.0, 1.5, *_EFFECTS]),
}
DOCUMENTS = {name: SMALL | {"response": response} for name, (response, _) in _ASKED.items()}
WEIGHTS = {name: np.array(weights) for name, (_, weights) in _ASKED.items()}


def weights_table(kind):
    terms = Coding(parse_study(DOCUMENTS[kind])).terms
    rows = (f"{term},{weight}" for term, weight in zip(terms, WEIGHTS[kind], strict=True))
    return "\n".join(["term,estimate", *rows])

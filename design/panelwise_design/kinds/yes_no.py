"""One patient, and yes or no. The row of no is zero, so the row of yes gives the log-odds."""

import numpy as np

from panelwise_design.arrays import Floats
from panelwise_design.kinds.kind import AnswerKind


class YesNo(AnswerKind):
    name = "yes_no"
    choices = ("no", "yes")
    profiled = reported = slice(1, 2)
    constants = ("constant",)
    constant_rows = np.array([[0.0], [1.0]])
    leniency = 0
    yes_from = 1

    def __init__(self, negative: str, positive: str):
        self.labels = (negative, positive)

    def contrasts(self, profile_rows: Floats) -> Floats:
        profile_rows[..., 0] = 1.0
        return profile_rows

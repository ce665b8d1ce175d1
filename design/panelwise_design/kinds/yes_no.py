"""One patient, and yes or no. The row of no is zero, so the row of yes gives the log-odds."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from panelwise_design.arrays import Floats
from panelwise_design.kinds.kind import AnswerKind


class YesNo(AnswerKind):
    name = "yes_no"
    reference = 0
    refused_keys: ClassVar[Mapping[str, str]] = {
        "opt_out": "only a pick-one study has an opt-out. Add options.",
        "nests": "only a pick-one study has nests. Add options.",
        "nest_factor": "only a pick-one study has nests. Add options.",
    }
    choices = ("no", "yes")
    options = 1
    profiled = reported = slice(1, 2)
    constants = ("constant",)
    constant_rows = np.array([[0.0], [1.0]])
    leniency = 0

    def __init__(self, negative: str, positive: str):
        self.labels = (negative, positive)

    def contrasts(self, profile_rows: Floats) -> Floats:
        profile_rows[..., 0] = 1.0
        return profile_rows

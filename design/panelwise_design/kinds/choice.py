"""One patient, and one of three or more answers that have no order, such as treatments."""

import numpy as np

from panelwise_design.arrays import Floats
from panelwise_design.kinds.kind import AnswerKind


class Choice(AnswerKind):
    """Each answer but the first has a constant and weights of its own."""

    name = "choice"
    reported = slice(None)
    profiled = slice(1, None)

    def __init__(self, answers: tuple[str, ...]):
        self.choices = self.labels = answers
        self.constants = tuple(f"constant@{answer}" for answer in answers[1:])
        self.constant_rows = np.eye(len(answers))[:, 1:]

    def contrasts(self, profile_rows: Floats) -> Floats:
        raise NotImplementedError

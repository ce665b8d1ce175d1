"""One patient, and one of three or more answers that have no order, such as treatments."""

import numpy as np

from panelwise_design.arrays import Floats
from panelwise_design.kinds.kind import AnswerKind


class Choice(AnswerKind):
    """The first answer's row is zero. Each other has a constant and weights of its own.

    A factor that `raises` is expected to speak for all the others against the first.
    """

    name = "choice"
    reported = profiled = slice(0, None)

    def __init__(self, answers: tuple[str, ...]):
        self.choices = self.labels = self.aim_names = answers
        self.weight_sets = tuple(f"@{answer}" for answer in answers[1:])
        self.constants = tuple(f"constant{suffix}" for suffix in self.weight_sets)
        self.constant_rows = np.eye(len(answers))[:, 1:]
        self.aims = np.eye(len(answers))
        self.against_rest = self.aims - (1 - self.aims) / (len(answers) - 1)
        self.raised = -self.against_rest[0]

    def rows(self, profile_rows: Floats) -> Floats:
        sets = len(self.weight_sets)
        x = profile_rows * np.tile(self.constant_rows, profile_rows.shape[-1] // sets)
        x[..., :sets] = self.constant_rows
        return x

    def contrasts(self, profile_rows: Floats) -> Floats:
        return self.rows(profile_rows)[..., 1:, :]

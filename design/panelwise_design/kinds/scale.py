"""One patient, and answers in an order: the cumulative logit (McCullagh 1980).

The row of each answer but the lowest gives the log-odds of *at least* that answer.
"""

import numpy as np

from panelwise_design.arrays import Floats
from panelwise_design.folding import fold
from panelwise_design.kinds.kind import AnswerKind


class Cumulative(AnswerKind):
    profiled = slice(1, None)
    reported = slice(None)

    def contrasts(self, profile_rows: Floats) -> Floats:
        x = np.repeat(profile_rows, len(self.choices) - 1, axis=-2)
        x[..., : len(self.constants)] = self.constant_rows[1:]
        return x

    def shares(self, utilities: Floats) -> Floats:
        at_least = _at_least(utilities)
        exactly = -np.diff(at_least, axis=1, append=0.0)
        return np.concatenate([exactly, 1 - at_least[:, :1]], axis=1)

    def information(self, contrasts: Floats, utilities: Floats) -> Floats:
        at_least = _at_least(utilities).transpose(2, 0, 1)[..., None]
        slopes = np.diff(contrasts * (at_least * (1 - at_least)), axis=2, prepend=0.0, append=0.0)
        shares = -np.diff(at_least, axis=2, prepend=1.0, append=0.0)
        roots = slopes / np.sqrt(np.maximum(shares, 1e-12))
        flat = roots.reshape(len(roots), -1, contrasts.shape[-1])
        information: Floats = flat.transpose(0, 2, 1) @ flat
        return information


class Scale(Cumulative):
    """P(at least an answer) is the logistic of x′β less that answer's cut."""

    name = "scale"

    def __init__(self, answers: tuple[str, ...], yes_from: str | None):
        self.choices = self.labels = answers
        self.constants = tuple(f"cut@{answer}" for answer in answers[1:])
        self.constant_rows = -np.eye(len(answers))[:, 1:]
        self.yes_from = [*map(fold, answers)].index(fold(yes_from)) if yes_from else None


class Certainty(Scale):
    """Yes or no on four buttons."""

    name = "certainty"

    def __init__(self, negative: str, positive: str):
        answers = ("surely no", "probably no", "probably yes", "surely yes")
        super().__init__(answers, answers[2])
        self.verdicts = (negative, positive)


def _at_least(log_odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)

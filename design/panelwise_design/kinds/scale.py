"""One patient, and answers in an order: the cumulative logit (McCullagh 1980).

The row of each answer but the lowest gives the log-odds of *at least* that answer.
"""

from contextlib import suppress

import numpy as np

from panelwise_design import limits
from panelwise_design.arrays import Floats
from panelwise_design.errors import InputError, choices_hint
from panelwise_design.folding import fold
from panelwise_design.kinds.kind import AnswerKind, Threshold
from panelwise_design.softmax import expit


class Cumulative(AnswerKind):
    profiled = slice(1, None)
    reported = slice(None)
    graded = True

    def scenarios_for(self, terms: int) -> int:
        return terms - len(self.constants) + 1

    def contrasts(self, profile_rows: Floats) -> Floats:
        x = np.repeat(profile_rows, len(self.choices) - 1, axis=-2)
        x[..., : len(self.constants)] = self.constant_rows[1:]
        return x

    def shares(self, utilities: Floats) -> Floats:
        at_least = expit(utilities)
        exactly = -np.diff(at_least, axis=1, append=0.0)
        return np.concatenate([exactly, 1 - at_least[:, :1]], axis=1)

    def sides(self, utilities: Floats) -> Floats:
        upper = expit(utilities[:, self.middle - 1])
        return np.stack([upper, 1 - upper], axis=1)

    def information(self, contrasts: Floats, utilities: Floats) -> Floats:
        at_least = expit(utilities).transpose(2, 0, 1)[..., None]
        slopes = np.diff(contrasts * (at_least * (1 - at_least)), axis=2, prepend=0.0, append=0.0)
        shares = -np.diff(at_least, axis=2, prepend=1.0, append=0.0)
        roots = slopes / np.sqrt(np.maximum(shares, 1e-12))
        flat = roots.reshape(len(roots), -1, contrasts.shape[-1])
        return flat.transpose(0, 2, 1) @ flat

    # One row stands for all cuts, as if the distances between them were known. A scenario then
    # tells (1 − Σp³) / 3 of its log-odds (Whitehead 1993), and the search is as quick as yes/no.

    def search_rows(self, contrasts: Floats) -> Floats:
        return np.asarray(contrasts.mean(axis=-2, keepdims=True))

    def search_information(self, rows: Floats, utilities: Floats, weights: Floats) -> Floats:
        precision = self._precision(utilities[:, 0], weights).T
        return (rows[:, 0].T * precision[:, None]) @ rows[:, 0]

    def search_spreads(self, utilities: Floats, weights: Floats) -> tuple[Floats, Floats]:
        precision = np.moveaxis(self._precision(np.moveaxis(utilities[0], 0, -1), weights), -1, 0)
        return 1 / precision[None, None], np.log(precision)

    def _precision(self, utility: Floats, weights: Floats) -> Floats:
        """(..., D) from the utility at the average cut."""
        rows = self.constant_rows[1:]
        offsets = weights[:, : rows.shape[1]] @ (rows - rows.mean(axis=0)).T
        at_least = expit(utility[..., None] + offsets)
        steps = at_least[..., :-1] - at_least[..., 1:]
        cubes = (1 - at_least[..., 0]) ** 3 + np.vecdot(steps * steps, steps)
        return np.asarray(np.maximum((1 - cubes - at_least[..., -1] ** 3) / 3, 1e-12))


class Scale(Cumulative):
    """P(at least an answer) is the logistic of x′β less that answer's cut."""

    name = "scale"

    def __init__(self, answers: tuple[str, ...], yes_from: str | None):
        self.choices = self.labels = answers
        self.constants = tuple(f"cut@{answer}" for answer in answers[1:])
        self.constant_rows = -np.eye(len(answers))[:, 1:]
        self.yes_from = [*map(fold, answers)].index(fold(yes_from)) if yes_from else None

    @property
    def level(self) -> Floats:
        return -np.ones(len(self.constants))

    @property
    def points(self) -> Floats:
        """Answers that are rising numbers stand for themselves, and others count from 1."""
        with suppress(ValueError):
            own = np.array(self.choices, dtype=float)
            if np.isfinite(own).all() and (np.diff(own) > 0).all():
                return own
        return super().points

    def from_up(self, choice: int) -> str:
        if self.decided_in_two and choice == self.yes_from:
            return "yes"
        return self.choices[choice] + " or higher" * (choice < len(self.choices) - 1)

    def threshold(self, lowest: str | None) -> Threshold:
        names, grade = self.choices, self.yes_from
        if lowest is not None:
            grade = {fold(name): a for a, name in enumerate(names)}.get(fold(lowest))
        if not grade:
            hint = choices_hint(lowest or "", names[1:])
            raise InputError(f"name the lowest answer that is to count as yes. {hint}", "answer")
        below, above = (
            " – ".join(dict.fromkeys([side[0], side[-1]]))[: limits.NAME_LENGTH]
            for side in (names[:grade], names[grade:])
        )
        return Threshold(grade - 1, (below, above))

    def neutral(self, terms: int) -> Floats:
        below = np.arange(1, len(self.choices))
        return np.pad(np.log(below / below[::-1]), (0, terms - len(below)))

    def in_order(self, weights: Floats) -> Floats:
        cuts, rest = np.split(weights, [len(self.constants)], axis=-1)
        return np.concatenate([np.sort(cuts, axis=-1), rest], axis=-1)

    def check_order(self, weights: Floats, field: str) -> None:
        for k in np.flatnonzero(np.diff(weights[: len(self.constants)]) <= 0):
            raise InputError(
                f"the cuts must rise with the answers, but '{self.constants[k]}' is {weights[k]:g} "
                f"and '{self.constants[k + 1]}' is {weights[k + 1]:g}. Check the order of the "
                "answers. If the source adds its intercepts to the log-odds of at least an "
                "answer, change their signs.",
                field,
            )


class Certainty(Scale):
    """Yes or no on four buttons."""

    name = "certainty"
    decided_in_two = True

    def __init__(self, negative: str, positive: str):
        answers = ("surely no", "probably no", "probably yes", "surely yes")
        super().__init__(answers, answers[2])
        self.verdicts = (negative, positive)

"""One patient, and a number between two limits."""

from contextlib import suppress
from itertools import pairwise

import numpy as np

from panelwise_design import limits
from panelwise_design.arrays import Bools, Floats, Ints
from panelwise_design.errors import InputError
from panelwise_design.kinds.kind import Threshold
from panelwise_design.kinds.scale import Cumulative
from panelwise_design.notation import Notation

_EDGES = np.array([0.025, 0.075, 0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 0.925, 0.975])
"""Between the bands, as parts of the range. None is a round number, which people favour."""
_MARGIN = 0.025
"""The part of the range that is added at each end, so that the limits have a position too."""


class Number(Cumulative):
    """P(at least y) is the logistic of constant + x′β − steepness × `position`(y).

    Its choices are bands of the range, which serve wherever answers are counted.
    """

    name = "number"
    constants = ("constant", "steepness")
    leniency = 0

    def __init__(self, low: float, high: float, unit: str):
        self.low, self.high, self.unit = low, high, unit
        self.edges = low + (high - low) * _EDGES
        ends = [low, *self.edges, high]
        self.choices = self.labels = tuple(f"{a:g} to {b:g}" for a, b in pairwise(ends))
        self.constant_rows = np.zeros((len(self.choices), 2))
        self.constant_rows[1:] = np.column_stack([np.ones(len(_EDGES)), -self.position(self.edges)])

    @property
    def points(self) -> Floats:
        return np.linspace(self.low, self.high, 201, dtype=np.float64)

    def from_up(self, choice: int) -> str:
        return f"{self.edges[choice - 1]:g} {self.unit}".rstrip() + " or more"

    def threshold(self, lowest: str | None) -> Threshold:
        number = self._typed(lowest or "")
        if number is None or not self.low < number < self.high:
            raise InputError(
                f"give the number from which an answer is to count as yes, between {self.low:g} "
                f"and {self.high:g}.",
                "answer",
            )
        edges, own = self.position(self.edges), self.position(np.array(number))
        a = int(np.clip(edges.searchsorted(own) - 1, 0, len(edges) - 2))
        name = f"{number:.12g} {self.unit}".rstrip()[: limits.NAME_LENGTH - 2]
        place = a + float(own - edges[a]) / (edges[a + 1] - edges[a])
        return Threshold(place, (f"< {name}", f"≥ {name}"))

    def neutral(self, terms: int) -> Floats:
        return np.where(np.arange(terms) == 1, 1.0, 0.0)

    def in_order(self, weights: Floats) -> Floats:
        return np.where(np.arange(weights.shape[-1]) == 1, np.abs(weights), weights)

    def check_order(self, weights: Floats, field: str) -> None:
        if not weights[1] > 0:
            raise InputError(
                f"'steepness' is {weights[1]:g}, and must be above 0. At 1 the answers for one "
                "case spread over the whole range, and at 3 they lie close together.",
                field,
            )

    def position(self, numbers: Floats) -> Floats:
        """The log-odds of the part of the range that lies below, with a margin at each end."""
        part = (numbers - self.low) / (self.high - self.low)
        return np.log((part + _MARGIN) / (1 - part + _MARGIN))

    def number_at(self, positions: Floats) -> Floats:
        """The reverse. Whatever lies beyond a limit is answered as that limit."""
        part = 0.5 + (0.5 + _MARGIN) * np.tanh(positions / 2)
        return np.clip(self.low + (self.high - self.low) * part, self.low, self.high)

    def named(self, name: str) -> int | None:
        with suppress(InputError):
            number = self._typed(name)
            if number is not None and self.low <= number <= self.high:
                return int(self.choices_of(np.array(number)))
        return None

    def naming_hint(self, name: str) -> str:
        return f"Give a number from {self.low:g} to {self.high:g}."

    def lowest_of(self, grade: int) -> str:
        return f"{(self.low, *self.edges)[grade]:g} {self.unit}".strip()

    def choices_of(self, given: Floats) -> Ints:
        return np.asarray(self.edges.searchsorted(given, side="right"))

    def numbers_of(self, given: Floats) -> Floats:
        return given

    def admits(self, given: Floats) -> Bools:
        return (self.low <= given) & (given <= self.high)

    def _typed(self, text: str) -> float | None:
        """With or without the unit."""
        return Notation().number(text.removesuffix(self.unit).strip())

"""What every kind of answer states, and the multinomial logit that follows from it.

A scenario has J profiles and several choices. Its R *contrasts* are the rows of the other choices
less the row of the `reference`.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar, NamedTuple

import numpy as np

from panelwise_design.arrays import Bools, Floats, Ints
from panelwise_design.errors import InputError, choices_hint
from panelwise_design.softmax import softmax


class Threshold(NamedTuple):
    """Where graded answers are cut in two."""

    place: float
    """Among the rows of the contrasts. Between two rows, the log-odds follow a straight line."""
    sides: tuple[str, str]
    """The answers below it and from it up, in signs that suit any language."""


class AnswerKind(ABC):
    name: ClassVar[str]
    reference: ClassVar[int] = 0
    """The choice that the others are set against."""
    refused_keys: ClassVar[Mapping[str, str]] = {
        "opt_out": "only a pick-one study has an opt-out. Add options.",
        "nests": "only a pick-one study has nests. Add options.",
        "nest_factor": "only a pick-one study has nests. Add options.",
    }
    """The keys of a study that do not go with this kind, and what to say of each."""
    choices: tuple[str, ...]
    """What can be answered, as tables name it and in the order in which answers are numbered."""
    labels: tuple[str, ...]
    """The same, as experts read it."""
    options: int = 1
    """J"""
    option_names: tuple[str, ...] = ()
    """Of the profiles, where a scenario has several."""
    named_choices: tuple[str, ...] = ()
    """The choices that may be preferred for their name, whatever their profile."""
    ordered: bool = False
    """Whether the same profiles in another order are another scenario."""
    profiled: slice
    """The choices that the J profiles describe."""
    reported: slice
    """The A choices that results are given for."""
    weight_sets: tuple[str, ...] = ("",)
    """W endings of the terms' names. Several, where answers have weights of their own."""
    aims: Floats = np.ones((1, 1))
    """(S, S) what one reason can speak for: a profile, or each answer with weights of its own."""
    aim_names: tuple[str | None, ...] = (None,)
    against_rest: Floats = np.ones((1, 1))
    """(S, S) each aim less the mean of the others."""
    raised: Floats = np.ones(1)
    """(S,) the contrast between those that a factor's direction is about."""
    constants: tuple[str, ...]
    """The terms that no factor enters. They come first."""
    constant_rows: Floats
    """(choices, len(constants))"""
    leniency: int | None = None
    """The constant that says how readily any profile is accepted, if one can be refused."""
    leniency_sign: float = 1.0
    """−1 where a higher constant means a stricter expert."""
    yes_from: int | None = None
    """The lowest choice that counts as yes, if any does."""
    graded: ClassVar[bool] = False
    """Whether the choices are grades, and each row the log-odds of at least its grade."""
    decided_in_two: ClassVar[bool] = False
    """Whether the grades only serve the fit, and what is decided or assessed is yes or no."""

    @property
    def level(self) -> Floats:
        """The change in the constants that adds 1 to the log-odds of every profile, if any does."""
        return np.where(np.arange(len(self.constants)) == self.leniency, self.leniency_sign, 0.0)

    @property
    def middle(self) -> int:
        """The lowest grade of the upper side: of yes, or else of the upper half."""
        return self.yes_from or len(self.choices) // 2

    @property
    def points(self) -> Floats:
        """What can be answered as numbers on a line: for a number, a fine grid of them."""
        return np.arange(1.0, len(self.choices) + 1)

    def from_up(self, choice: int) -> str:
        """A grade and all above it, in words."""
        return self.choices[choice]

    def threshold(self, lowest: str | None) -> Threshold:
        """From the lowest answer that is to count as yes, as a user writes it."""
        raise InputError("this kind of answer has no grades to cut in two.", "answer")

    def neutral(self, terms: int) -> Floats:
        """(K,) the weights under which nothing matters and no answer is preferred."""
        return np.zeros(terms)

    def in_order(self, weights: Floats) -> Floats:
        """(..., K) weights that were drawn freely, mended so that no share is negative."""
        return weights

    def check_order(self, weights: Floats, field: str) -> None:
        """Refuse (K,) weights under which a share would be negative."""
        return

    def scenarios_for(self, terms: int) -> int:
        """The fewest different scenarios from which so many weights can be estimated."""
        return -(-terms // (len(self.choices) - 1))

    def named(self, name: str) -> int | None:
        """The position in `choices` of an answer, named as experts read it or as tables do."""
        for names in (self.labels, self.choices):
            if name.casefold() in (folded := [own.casefold() for own in names]):
                return folded.index(name.casefold())
        return None

    def naming_hint(self, name: str) -> str:
        """For a name that is no answer."""
        return choices_hint(name, self.labels)

    def lowest_of(self, grade: int) -> str:
        """The lowest answer that falls in this choice, as experts read it."""
        return self.labels[grade]

    def choices_of(self, given: Floats) -> Ints:
        """Positions in `choices`, of answers as they are stored."""
        return given.astype(np.int64)

    def numbers_of(self, given: Floats) -> Floats | None:
        """The same answers as numbers, where they say more than their choices do."""
        return None

    def admits(self, given: Floats) -> Bools:
        """Which of these could be stored answers."""
        return np.isin(given, range(len(self.choices)))

    def published(self, reported: Floats) -> Floats:
        """(N, A, ...) figures as users get them: without the axis of choices, if it has one."""
        return reported[:, 0] if reported.shape[1] == 1 else reported

    def rows(self, profile_rows: Floats) -> Floats:
        """(N, choices, K) the design matrix, from the (N, J, K) rows of the profiles."""
        x = np.zeros((len(profile_rows), len(self.choices), profile_rows.shape[-1]))
        x[:, self.profiled] = profile_rows
        x[..., : len(self.constants)] = self.constant_rows
        return x

    @abstractmethod
    def contrasts(self, profile_rows: Floats) -> Floats:
        """(..., R, K) from the (..., J, K) rows of the profiles, which may be overwritten."""

    def shares(self, utilities: Floats) -> Floats:
        """(N, R + 1, D) probabilities, the reference's last, from the contrasts' (N, R, D)."""
        full = np.concatenate([utilities, np.zeros_like(utilities[:, :1])], axis=1)
        return softmax(full, axis=1)

    def sides(self, utilities: Floats) -> Floats:
        """`shares`, with the choices taken together that come to the same decision."""
        return self.shares(utilities)

    def information(self, contrasts: Floats, utilities: Floats) -> Floats:
        """(D, K, K) Fisher's, in one answer to each scenario, given (N, R, D) utilities."""
        count, rows, terms = contrasts.shape
        shares = np.maximum(self.shares(utilities), 1e-300).transpose(2, 0, 1)[..., None]
        # A scenario's information is the covariance of its rows. Built up a row at a time
        # (Welford), it is a sum of R squares, with no cancellation where a choice is near certain.
        roots = np.empty((len(shares), count, rows, terms))
        mean, seen = np.zeros((1, 1, 1)), shares[:, :, rows]
        for j in range(rows):
            gap, part = contrasts[:, j] - mean, shares[:, :, j] / (seen + shares[:, :, j])
            roots[:, :, j] = gap * np.sqrt(seen * part)
            if j + 1 < rows:
                mean, seen = mean + gap * part, seen + shares[:, :, j]
        flat = roots.reshape(len(shares), -1, terms)
        return flat.transpose(0, 2, 1) @ flat

    # What the search for a design works with, under (D, K) weights

    def search_rows(self, contrasts: Floats) -> Floats:
        """(..., R, K) as few rows as carry a scenario's information on the factors."""
        return contrasts

    def search_information(self, rows: Floats, utilities: Floats, weights: Floats) -> Floats:
        """`information` of `search_rows`."""
        return self.information(rows, utilities)

    def search_spreads(self, utilities: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Of the information on (R, D, S, M) utilities: its inverse, and its log-determinant."""
        odds, rows = np.exp(utilities), len(utilities)
        total = 1 + odds.sum(axis=0)
        inverse = total * (1 + np.eye(rows)[:, :, None, None, None] / odds)
        return inverse, utilities.sum(axis=0) - (rows + 1) * np.log(total)

"""What the answers so far say, in a form whose use costs the same however many they are."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from panelwise_analysis.adaptive.space import DesignSpace
from panelwise_analysis.adaptive.suspects import Columns, with_suspects
from panelwise_analysis.bayes.approximation import (
    Approximation,
    Leniency,
    approximate,
    leniency_given,
    uncertain_rows,
)
from panelwise_analysis.bayes.prior import Normal, Prior
from panelwise_design.arrays import Bools, Floats, Ints

UNANSWERED = -1
_AFRESH_UP_TO = 1_000
"""Showings. Among so few, each can change what is best to ask next."""
_MOST_MISSED = 0.02
"""The part of a longer history that a belief may lack."""


@dataclass(frozen=True)
class History:
    """Everything that was shown so far, to anyone whose answers count."""

    values: Floats
    """(N, F) or (N, J, F)"""
    choice: Ints
    """(N,) a position in `Study.choices`, or `UNANSWERED`."""
    expert: Ints
    """(N,) any number from 0 up that stays the same for one expert."""

    @property
    def lasts(self) -> int:
        """For how many further scenarios a `Belief` from this history is as good as a new one."""
        count = len(self.choice)
        return int(_MOST_MISSED * count) if count > _AFRESH_UP_TO else 0


@dataclass(frozen=True)
class Belief:
    """It never changes, so threads may share it."""

    experts: Ints
    """(E,) their numbers, rising."""
    plain: Approximation
    """Over the study's own K effects."""
    panel: Normal
    """Over those and the Q suspects."""
    suspects: Columns
    matters: Floats
    """(K + Q, K + Q) weighs an error in the effects by how far it moves the ward's shares."""
    level_counts: Ints
    """(F, L) how often each level was shown."""
    profiles: int
    """How many were shown."""
    has_answers: bool

    @classmethod
    def of(cls, space: DesignSpace, prior: Prior, history: History) -> Self:
        values, choice, whose = _unsettled(space, history)
        experts, place = np.unique(whose, return_inverse=True)
        rows, answered = _rows(space, values, choice)
        plain = approximate(prior, rows, place, len(experts), answered)
        given = values[answered], choice[answered], place[answered]
        panel, suspects = with_suspects(space, plain, *given)
        cases = np.concatenate([space.cases, suspects(space.ward)], axis=2)
        weighted, width = uncertain_rows(space.basis.family, cases, panel), cases.shape[2]
        matters = weighted.reshape(-1, width).T @ cases.reshape(-1, width)
        profiles = np.ascontiguousarray(values.reshape(-1, values.shape[2]).T)
        counts = np.count_nonzero(profiles[:, None] == space.level_values[..., None], axis=2)
        shown = counts, profiles.shape[1], bool(answered.any())
        return cls(experts, plain, panel, suspects, matters, *shown)

    def leniency(self, expert: int) -> Leniency:
        """As it was when this was learnt."""
        place = int(np.searchsorted(self.experts, expert))
        if place == len(self.experts) or self.experts[place] != expert:
            return Leniency.unknown(len(self.plain.panel.mean))
        return self.plain.leniency_of(place)

    def leniency_now(self, space: DesignSpace, history: History, expert: int) -> Leniency:
        """By all of the expert's part of a later history."""
        values, choice, whose = _unsettled(space, history)
        rows, answered = _rows(space, values[whose == expert], choice[whose == expert])
        return leniency_given(space.basis, self.plain.panel.mean, rows, answered)


def _unsettled(space: DesignSpace, history: History) -> tuple[Floats, Ints, Ints]:
    values = space.basis.study.profiles(np.asarray(history.values, dtype=float))
    choice = np.asarray(history.choice, dtype=np.int64)
    whose = np.asarray(history.expert, dtype=np.int64)
    # Only imported answers can be to settled cases.
    if (settled := space.scenarios.profiles.protocol.settles(values[:, 0])).any():
        return values[~settled], choice[~settled], whose[~settled]
    return values, choice, whose


def _rows(space: DesignSpace, values: Floats, choice: Ints) -> tuple[Floats, Bools]:
    """And which of them are answered."""
    # What a grade will tell depends on the grade. A middling one stands in until it is known.
    answered, middling = choice != UNANSWERED, (len(space.basis.study.choices) - 1) // 2
    return space.answer_rows(values, np.where(answered, choice, middling)), answered

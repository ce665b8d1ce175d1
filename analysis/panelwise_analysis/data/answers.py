"""A panel's answers, as arrays."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from panelwise_analysis.numerics.distinct import distinct_rows
from panelwise_design import InputError, Study
from panelwise_design.arrays import Bools, Floats, Ints
from panelwise_design.protocol import Protocol

FEWEST_EXPERTS = 5
"""Fewer would give a share that means little, and that says too much about each of them."""


@dataclass(frozen=True)
class Answers:
    """N answers by E experts. One expert's rows are in the order in which they were given."""

    values: Floats
    """(N, F) or (N, J, F): the scenario that was answered."""
    choice: Ints
    """(N,) a position in `Study.choices`: 1 is yes, and the opt-out comes last."""
    expert: Ints
    """(N,) a position in `expert_ids`. Every expert has at least one answer."""
    expert_ids: tuple[str, ...]
    seconds: Floats | None = None
    """(N,) the time that each answer took; NaN where it is not known."""
    groups: tuple[str, ...] | None = None
    """(E,) each expert's centre or specialty, where a grouping was asked for."""
    simulated: bool = False
    adaptive: bool = False
    """Whether any scenario is known to have been chosen from its expert's earlier answers."""
    feedback: bool = False
    """Whether any was given after its expert had seen how the panel answered."""
    number: Floats | None = None
    """(N,) where a number was asked for, the number itself. `choice` is then its band."""
    centres: tuple[str, ...] | None = None
    """(E,) each expert's centre or specialty, or the empty name. Without `groups`, these get their
    own shares, and the experts remain the independent units."""

    def __len__(self) -> int:
        return len(self.choice)

    @property
    def experts(self) -> int:
        return len(self.expert_ids)

    @property
    def given(self) -> Floats:
        """(N,) the answers as they are stored: the number, or else the choice."""
        return self.choice.astype(np.float64) if self.number is None else self.number

    @cached_property
    def scenario(self) -> Ints:
        """(N,) a number from 0 that is the same wherever the scenario is the same."""
        return distinct_rows(self.values + 0.0)[1]  # Adding zero turns −0 into 0.

    @property
    def scenario_values(self) -> Floats:
        """The `values` of each different `scenario`, in the order of their numbers."""
        return self.values[np.unique(self.scenario, return_index=True)[1]]

    @property
    def pair(self) -> Ints:
        """(N,) a number that is the same wherever one expert answered the same scenario."""
        return self.scenario * self.experts + self.expert

    def subset(self, rows: Bools | Ints) -> "Answers":
        """These rows only, without the experts who then have no answer."""
        kept, expert = np.unique(self.expert[rows], return_inverse=True)
        return replace(
            self,
            values=self.values[rows],
            choice=self.choice[rows],
            expert=expert,
            expert_ids=tuple(self.expert_ids[e] for e in kept),
            seconds=None if self.seconds is None else self.seconds[rows],
            number=None if self.number is None else self.number[rows],
            groups=None if self.groups is None else tuple(self.groups[e] for e in kept),
            centres=self.centres and tuple(self.centres[e] for e in kept),
        )

    def replaced(self, round: Ints, feedback: Bools) -> Bools:
        """(N,) whether the same expert answered the same scenario in a later feedback round."""
        if not feedback.any():
            return feedback
        _, pair = np.unique(self.pair, return_inverse=True)
        latest = np.zeros(len(self), np.int64)
        np.maximum.at(latest, pair, round * feedback)
        return np.asarray(round < latest[pair])

    def standing(self, round: Ints, feedback: Bools) -> "Answers":
        """Without the `replaced` ones."""
        if not feedback.any():
            return self
        return replace(self.subset(~self.replaced(round, feedback)), feedback=True)

    def unsettled(self, study: Study, values: Floats | None = None) -> "Answers":
        """Without the answers to cases that a knockout settles, which no model is about.

        Of another study than their own, give the `values` in its terms.
        """
        settled = Protocol(study).settles(self.values if values is None else values)
        if len(self) and settled.all():
            raise InputError(
                "every answer is to a case that a knockout settles. Narrow the knockouts, or "
                "collect answers to other cases.",
                "answers",
            )
        return self.subset(~settled) if settled.any() else self

    def in_standard_order(self) -> "Answers":
        """Experts and rows sorted by content, so that the order of a table cannot matter."""
        rank = self.choice if self.number is None else np.unique(self.number, False, True)[1]
        cell = self.scenario * (int(rank.max()) + 1) + rank
        rows = np.lexsort((cell, self.expert))
        own = np.split(cell[rows], np.cumsum(np.bincount(self.expert))[:-1])
        groups = self.groups or self.centres or ("",) * self.experts
        order = sorted(range(self.experts), key=lambda e: (own[e].tobytes(), groups[e]))
        ranked = replace(
            self,
            expert=np.argsort(order)[self.expert],
            expert_ids=tuple(self.expert_ids[e] for e in order),
            groups=self.groups and tuple(groups[e] for e in order),
            centres=self.centres and tuple(self.centres[e] for e in order),
        )
        return ranked.subset(np.lexsort((cell, ranked.expert)))

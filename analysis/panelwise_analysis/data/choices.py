"""Answers as every likelihood reads them: a yes/no answer is a choice between two options."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from panelwise_analysis.data.answers import Answers
from panelwise_design import Coding, Study
from panelwise_design.arrays import Bools, Floats, Ints

FEWEST_CLUSTERS = 3


@dataclass(frozen=True)
class Clusters:
    """The G independent units."""

    unit: Literal["expert", "group"] | None
    """None where there are too few to cluster by."""
    of_expert: Ints
    """(E,)"""

    @classmethod
    def of(cls, answers: Answers) -> "Clusters":
        if answers.groups is not None and len(set(answers.groups)) >= FEWEST_CLUSTERS:
            return cls("group", np.unique(answers.groups, return_inverse=True)[1])
        enough = answers.experts >= FEWEST_CLUSTERS
        return cls("expert" if enough else None, np.arange(answers.experts))

    @property
    def count(self) -> int:
        return int(self.of_expert.max()) + 1


@dataclass(frozen=True)
class Choices:
    """N answers to S distinct scenarios. A panel repeats few scenarios, so most work is on S."""

    coding: Coding
    values: Floats
    """(S, J, F)"""
    x: Floats
    """(S, choices, K) in column-major order, since the last two are short."""
    terms: list[str]
    scenario: Ints
    choice: Ints
    expert: Ints
    clusters: Clusters
    adaptive: bool
    """As the answers are marked; from `checked_choices`, also where they show it."""
    number: Floats | None = None

    @classmethod
    def of(cls, coding: Coding, answers: Answers) -> "Choices":
        values = coding.study.profiles(answers.scenario_values)
        return cls(
            coding,
            values,
            np.asfortranarray(coding.rows(values)),
            list(coding.terms),
            answers.scenario,
            answers.choice,
            answers.expert,
            Clusters.of(answers),
            answers.adaptive,
            answers.number,
        )

    @property
    def cluster(self) -> Ints:
        """(N,)"""
        return self.clusters.of_expert[self.expert]

    @property
    def experts(self) -> int:
        return len(self.clusters.of_expert)

    @cached_property
    def counts(self) -> Floats:
        """(S, J) how often each choice was made."""
        return self.tally()

    def tally(self, weights: Floats | Bools | None = None) -> Floats:
        """(S, J) `counts`, with a weight for each of the N answers."""
        return tally(self.scenario, self.choice, self.x.shape, weights)

    def answers(self) -> Answers:
        """With nameless experts."""
        values, names = self.values[self.scenario], ("",) * self.experts
        return Answers(values, self.choice, self.expert, names, number=self.number)

    @property
    def median_grade(self) -> int:
        """The one at which `cut_in_two` parts the answers most evenly."""
        below = self.counts.sum(axis=0).cumsum()[:-1] / len(self.choice)
        return 1 + int(np.abs(below - 0.5).argmin())

    def cut_in_two(self, grade: int) -> "Choices":
        """Graded answers as two choices: below this grade, and from it up."""
        upper = (self.choice >= grade).astype(np.int64)
        return replace(self, x=self.x[:, [0, grade]], choice=upper, number=None)

    def as_counted(self) -> "Choices":
        """With each number as its band."""
        return self if self.number is None else replace(self, number=None)

    def recoded(self, study: Study) -> "Choices":
        """The same answers under other codings or interactions."""
        coding = Coding(study)
        x = np.asfortranarray(coding.rows(self.values))
        return replace(self, coding=coding, x=x, terms=list(coding.terms))

    def with_columns(self, columns: Floats, names: list[str]) -> "Choices":
        """With more columns, given as (S, J, k) for the options that have a profile."""
        x = np.concatenate([self.x, self.every_choice(columns)], axis=2)
        return replace(self, x=np.asfortranarray(x), terms=self.terms + names)

    def every_choice(self, columns: Floats | Bools) -> Floats:
        """(S, choices, k) with zeros for no and for the opt-out."""
        every = np.zeros((*self.x.shape[:2], columns.shape[-1]))
        every[:, self.coding.kind.profiled] = columns
        return every


def tally(
    scenario: Ints, choice: Ints, shape: tuple[int, ...], weights: Floats | Bools | None = None
) -> Floats:
    """Answers counted in a table that has the first two axes of `shape`."""
    scenarios, choices, *_ = shape
    cells = choice * scenarios + scenario
    return np.bincount(cells, weights, scenarios * choices).reshape(choices, -1).T.astype(float)


def sum_by(labels: Ints, rows: Floats) -> Floats:
    """Rows added up by their label. Every label from 0 to the largest occurs."""
    order = np.argsort(labels, kind="stable")
    starts = np.flatnonzero(np.diff(labels[order], prepend=-1))
    return np.add.reduceat(rows[order], starts, axis=0)


def rows_by(labels: Ints) -> list[Ints]:
    """The row numbers of each label."""
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])


def distinct_by(labels: Ints, items: Ints) -> Ints:
    """How many different items, numbered from 0, go with each label."""
    count = items.max() + 1
    return np.bincount(np.unique(labels * count + items) // count)

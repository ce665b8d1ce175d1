"""The columns `round`, `feedback` and `outdated` of an answers table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from panelwise.files import limits
from panelwise.files.faults import Faults
from panelwise.files.labels import label_key, number_labels, read_marks
from panelwise.files.tables import Table
from panelwise_analysis.data.answers import Answers
from panelwise_design import InputError
from panelwise_design.arrays import Bools, Ints
from panelwise_design.cells import shown

_SURELY_ROUNDS = 3
"""Beyond this, a column that never holds two scenarios of one expert only counts their tasks."""


@dataclass(frozen=True)
class Rounds:
    number: Ints
    """(N,) from 1."""
    feedback: Bools
    """(N,) whether each answer was given after feedback."""


def read_numbers(table: Table, column: int | None, per_answer: int) -> Ints | None:
    """Each row's round. None if the table does not say. An answer has up to `per_answer` rows."""
    if column is None or not len(table):
        return None
    label, names = number_labels(table.columns[column])
    if len(names) > _SURELY_ROUNDS and (whose := table.find("expert")) is not None:
        pairs = number_labels(table.columns[whose])[0] * len(names) + label
        if np.unique(pairs, return_counts=True)[1].max() <= per_answer:
            return None

    def read(cell: str) -> int:
        key = label_key(cell)
        if not (
            key.isascii() and key.isdigit() and len(key) < 9 and 1 <= int(key) <= limits.ROUNDS
        ):
            raise InputError(
                f"{shown(cell)} is not a round. Number the rounds 1, 2, 3, …, or rename the column."
            )
        return int(key)

    faults = Faults()
    numbers = table.convert(column, read, faults)
    faults.check()
    return numbers.astype(np.int64)


def in_use(
    table: Table, outdated: int | None, numbers: Ints | None, chosen: Sequence[int]
) -> tuple[Bools, list[str]]:
    """The rows of the chosen rounds that no amendment has outdated, and a note on the others."""
    faults = Faults()
    marked = read_marks(table, outdated, faults)
    faults.check()
    own = np.ones(len(table), np.int64) if numbers is None else numbers
    if absent := sorted(set(chosen) - set(own.tolist())):
        raise InputError(f"the table has no answers of round {absent[0]}.", "round")
    wanted = np.isin(own, chosen) if chosen else np.ones(len(table), bool)
    if len(table) and marked[wanted].all():
        raise InputError("all answers are marked 'outdated'. Clear some marks.", "outdated")
    count = int((wanted & marked).sum())
    return wanted & ~marked, [f"Left out: {count} row(s) marked 'outdated'."] * bool(count)


def rounds_of(answers: Answers, numbers: Ints, marks: Bools | None) -> Rounds:
    """Without `marks`, a round in which most answers are to scenarios that their expert had
    answered in an earlier one is a feedback round."""
    if marks is None:
        _, pair = np.unique(answers.pair, return_inverse=True)
        first = np.full(len(answers), limits.ROUNDS)
        np.minimum.at(first, pair, numbers)
        again = np.bincount(numbers, first[pair] < numbers)
        marks = (2 * again > np.bincount(numbers))[numbers]
    return Rounds(numbers, marks)

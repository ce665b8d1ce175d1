"""Tell a scenario that was asked again from rows pasted twice, and from experts of one name."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from panelwise.files.faults import name_rows
from panelwise.files.labels import number_labels
from panelwise.files.tables import Table
from panelwise_design import InputError, Problem
from panelwise_design.arrays import Ints
from panelwise_design.cells import shown

CENTRES = ("centre", "center", "centrum", "site", "hospital", "ziekenhuis", "group")
ROUNDS = ("round", "ronde", "wave", "session", "occasion", "repeat", "position", "trial")
"""Columns that tell apart the times that one expert was asked one scenario."""

_RETESTS = 5
"""A survey may ask this many scenarios again, to see whether an expert is consistent."""
_MOST_PROBLEMS = 20
_IF_REPEATED = "If these scenarios were really asked again, number the times in a column 'round'."


def by_centre(
    expert: Ints, names: Sequence[str], centres: Sequence[str], scenario: Ints | None
) -> tuple[Ints, tuple[str, ...]] | None:
    """The experts as `North 1` and `South 1`, if centres each use the same names for their own.

    A column that varies within a name may instead describe the scenario, or hold a slip.
    """
    centre, places = number_labels(centres)
    pairs, pair, sizes = np.unique(
        expert * len(places) + centre, return_inverse=True, return_counts=True
    )
    shared = np.bincount(pairs // len(places))[pairs // len(places)] > 1
    if not shared.any() or "" in places or np.median(sizes[shared]) < 2:
        return None
    stacked = _stretches(centre) == len(places) and _stretches(pair) == len(pairs)
    stacked = stacked and _stretches(expert) > len(names)
    asked_in_both = scenario is not None and (
        _distinct(pair, scenario) - _distinct(expert, scenario) > sizes[shared].size
    )
    if not (stacked or asked_in_both):
        return None
    own = [f"{places[p % len(places)]} {names[p // len(places)]}" for p in pairs.tolist()]
    return number_labels([own[p] for p in pair.tolist()])


def repeat_numbers(expert: Ints, scenarios: Sequence[object]) -> list[int] | None:
    """(N,) 1 for a first showing, 2 for a second; only where a reader would doubt so many."""
    times = Counter[tuple[int, object]]()
    numbers = []
    for key in zip(expert.tolist(), scenarios, strict=True):
        times[key] += 1
        numbers.append(times[key])
    again = np.bincount(expert[np.array(numbers, dtype=np.int64) > 1])
    return numbers if again.max(initial=0) > _RETESTS else None


def _stretches(labels: Ints) -> int:
    return int(np.count_nonzero(np.diff(labels))) + 1


def _distinct(first: Ints, second: Ints) -> int:
    return len(np.unique(first * (second.max() + 1) + second))


@dataclass(frozen=True)
class _Expert:
    """The answers under one name."""

    name: str
    answers: Ints
    """Their positions among all answers."""
    asked: list[int]
    cells: list[object]
    """Of each answer, all that the table says."""

    @property
    def repeats(self) -> int:
        return len(self.asked) - len(set(self.asked))

    @property
    def copies(self) -> list[int]:
        first: dict[object, int] = {}
        return [n for n, cells in enumerate(self.cells) if first.setdefault(cells, n) != n]


def check_repeats(
    table: Table, sets: Ints, expert: Ints, names: Sequence[str], asked: Ints, *, timed: bool
) -> list[str]:
    """Refuse answers that would count twice, or for the wrong expert. Returns notes on the rest.

    `sets` is (N, J), each answer's rows. `asked` is the same where the question is the same.
    `timed` says that no two real answers would have the same cells.
    """
    if not len(expert) or _distinct(expert, asked) == len(expert):
        return []
    order = np.argsort(expert, kind="stable")
    experts = []
    for own in np.split(order, np.flatnonzero(np.diff(expert[order])) + 1):
        times = Counter(questions := asked[own].tolist())
        cells: list[object] = [
            tuple(c[r] for r in rows if r >= 0 for c in table.columns) if times[q] > 1 else q
            for rows, q in zip(sets[own].tolist(), questions, strict=True)
        ]
        experts.append(_Expert(names[expert[own[0]]], own, questions, cells))
    # Those who ever changed their mind show how often this survey really asked again.
    genuine = [e.repeats for e in experts if len(e.copies) < 0.96 * e.repeats]
    allowed = max(_RETESTS, 2 * float(np.median(genuine or [0])))
    numbers = np.array(table.row_numbers)

    def rows(answers: Ints) -> str:
        own = sets[answers].ravel()
        return name_rows(np.sort(numbers[own[own >= 0]]).tolist())

    problems = [
        Problem(rows(e.answers[which]), f"{message} {_IF_REPEATED}")
        for e in experts
        for which, message in _doubts(e, 0 if timed else allowed)
    ]
    if problems:
        raise InputError(problems=problems[:_MOST_PROBLEMS])
    copies = np.concatenate([e.answers[e.copies] for e in experts])
    if genuine or not 0 < len(copies) <= _MOST_PROBLEMS:
        return []
    return [f"The same as an earlier row, and counted as asked again: {rows(copies)}."]


def _doubts(expert: _Expert, allowed: float) -> Iterator[tuple[Sequence[int], str]]:
    pasted = f"these repeat earlier rows of {shown(expert.name)}, as if pasted twice. Delete them."
    breaks = np.flatnonzero(np.diff(expert.answers) > 1) + 1
    first, *later = (part.tolist() for part in np.split(np.arange(len(expert.asked)), breaks))
    before = {expert.asked[n] for n in first}
    for part in later if len(first) > 1 else ():
        if [expert.cells[n] for n in part] == [expert.cells[n] for n in first]:
            yield part, pasted
            return
        again = before.intersection(expert.asked[n] for n in part)
        if len(again) > max(2, 0.7 * len(first), 0.7 * len(part)):
            yield (
                part,
                f"{shown(expert.name)} starts the same scenarios again. If this is someone else, "
                "use another name, or add a column 'centre'.",
            )
            return
    copies, times = expert.copies, Counter(expert.cells)
    # Few factors make many rows alike, but not nearly every repeat, and not in pairs.
    in_pairs = len(copies) >= 0.9 * expert.repeats and len(copies) < 1.5 * sum(
        count > 1 for count in times.values()
    )
    if len(copies) > allowed and (in_pairs or not allowed):
        yield copies, pasted

"""Tell a scenario that was asked again from rows pasted twice, and from experts of one name."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np

from panelwise.files.faults import name_rows
from panelwise.files.labels import number_labels
from panelwise.files.tables import Table
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.data.choices import rows_by
from panelwise_design import InputError, Problem
from panelwise_design.arrays import Ints
from panelwise_design.cells import shown

CENTRES = ("centre", "center", "centrum", "site", "hospital", "ziekenhuis", "group")

_RETESTS = 5
"""A survey may ask this many scenarios again, to see whether an expert is consistent."""
_MOST_PROBLEMS = 20
_EXPORTED = re.compile(r"expert-\d+")
_DOWNLOADED = re.compile(r"[g-z][0-9a-f]{16}")
_IF_REPEATED = "If these scenarios were really asked again, number the times in a column 'repeat'."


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
    def changed_mind(self) -> bool:
        return len(self.copies) < 0.96 * self.repeats

    @cached_property
    def copies(self) -> list[int]:
        first: dict[object, int] = {}
        return [n for n, cells in enumerate(self.cells) if first.setdefault(cells, n) != n]


def check_repeats(
    table: Table, sets: Ints, answers: Answers, asked: Ints, *, numbered: bool
) -> list[str]:
    """Refuse answers that would count twice, or for the wrong expert. Returns notes on the rest.

    `sets` is (N, J), each answer's rows. `asked` is the same where the question is the same, and
    `numbered` says that the table names its scenarios.
    """

    def cells(n: int) -> object:
        return tuple(column[r] for r in sets[n].tolist() if r >= 0 for column in table.columns)

    def rows(which: Ints) -> str:
        return name_rows(
            sorted(table.row_numbers[r] for r in sets[which].ravel().tolist() if r >= 0)
        )

    if not (experts := _with_repeats(answers, asked, cells)):
        return []
    timed = _finely_timed(answers)
    trusted = numbered and not timed and _from_first_release(table, answers)
    allowed = math.inf if trusted else _copies_allowed(experts, timed, numbered)
    problems = [
        Problem(rows(e.answers[which]), f"{message} {_IF_REPEATED}")
        for e in experts
        for which, message in _doubts(e, allowed)
    ]
    if problems:
        raise InputError(problems=problems[:_MOST_PROBLEMS])
    copies = np.concatenate([e.answers[e.copies] for e in experts])
    if any(e.changed_mind for e in experts) or not 0 < len(copies) <= _MOST_PROBLEMS:
        return []
    return [f"The same as an earlier row, and counted as asked again: {rows(copies)}."]


def repeat_numbers(answers: Answers, scenarios: Sequence[object]) -> list[int] | None:
    """(N,) 1 for a first showing, 2 for a second; only where the reader would doubt them."""
    asked = number_labels(list(map(str, scenarios)))[0]
    seconds = np.zeros(len(answers)) if answers.seconds is None else np.nan_to_num(answers.seconds)
    given = answers.given
    experts = _with_repeats(answers, asked, lambda n: (asked[n], given[n], seconds[n]))
    allowed = _copies_allowed(experts, _finely_timed(answers), numbered=True) if experts else 0
    if not any(any(_doubts(e, allowed)) for e in experts):
        return None
    times = defaultdict[tuple[int, int], Iterator[int]](lambda: count(1))
    return [next(times[key]) for key in zip(answers.expert.tolist(), asked.tolist(), strict=True)]


def _with_repeats(answers: Answers, asked: Ints, cells: Callable[[int], object]) -> list[_Expert]:
    """All experts, or none if nobody was asked anything twice."""
    expert = answers.expert
    if not len(expert) or _distinct(expert, asked) == len(expert):
        return []
    experts = []
    for own in rows_by(expert):
        times = Counter(questions := asked[own].tolist())
        said = [cells(n) if times[q] > 1 else q for n, q in zip(own, questions, strict=True)]
        experts.append(_Expert(answers.expert_ids[expert[own[0]]], own, questions, said))
    return experts


def _from_first_release(table: Table, answers: Answers) -> bool:
    """Whether this is an export or a download of version 0.1, with its rows as they were written.

    These number no repeats, however many a survey asked.
    """
    if _stretches(answers.expert) > answers.experts or table.find("repeat") is not None:
        return False
    if all(map(_EXPORTED.fullmatch, answers.expert_ids)):
        return bool((np.diff(answers.scenario)[np.diff(answers.expert) == 0] >= 0).all())
    # Later downloads have a column for the design, and number their repeats.
    columns = (table.find(name) for name in ("design", "survey_design"))
    later = any(c is not None and table.columns[c][0] in ("fixed", "adaptive") for c in columns)
    return not later and all(map(_DOWNLOADED.fullmatch, answers.expert_ids))


def _finely_timed(answers: Answers) -> bool:
    """Whether times are so exact that an expert's two answers never take equally long."""
    if answers.seconds is None or np.isnan(answers.seconds).any():
        return False
    times = np.unique(answers.seconds)
    return bool(2 * len(times) >= len(answers) and (times.round(2) != times).mean() > 0.5)


def _copies_allowed(experts: Sequence[_Expert], timed: bool, numbered: bool) -> float:
    """How many of an expert's answers may be the very same as an earlier one."""
    if timed:
        return 0
    # Those who ever changed their mind show how often this survey really asked again.
    if genuine := [e.repeats for e in experts if e.changed_mind]:
        return max(_RETESTS, 2 * float(np.median(genuine)))
    # A survey that asks again does so of all who get that far.
    repeaters = [len(set(e.asked)) for e in experts if e.repeats]
    furthest = max(repeaters)
    as_far = sum(len(set(e.asked)) >= furthest for e in experts)
    return 0 if numbered and 2 * len(repeaters) <= as_far else _RETESTS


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
        n > 1 for n in times.values()
    )
    if len(copies) > allowed and (in_pairs or not allowed):
        yield copies, pasted

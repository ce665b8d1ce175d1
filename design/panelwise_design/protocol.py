"""A study's knockouts: the cases that a protocol settles, and that no expert is asked."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from panelwise_design.arrays import Bools, Floats, Ints
from panelwise_design.constraints import Constraint
from panelwise_design.errors import Problem
from panelwise_design.parts import level_name
from panelwise_design.satisfying import Demand, satisfy
from panelwise_design.study import MAIN_QUESTION, Factor, Knockout, Study


class Rulings(NamedTuple):
    """What the protocol says of N cases."""

    settled: Bools
    """(N,) whether some knockout holds, whatever the unknown factors are."""
    answer: Ints
    """(N,) among the choices of `Study.decided`; −1 if not settled, or it hangs on an unknown."""
    bearing: Bools
    """(N, knockouts) those that are sure to hold, or if none is, those that could."""


class Protocol:
    """Values are (N, F) as they were given, with NaN for unknown: none is clamped for a rule."""

    def __init__(self, study: Study):
        self.study = study
        self.rules = tuple(Constraint(knockout.when, study) for knockout in study.knockouts)

    @cached_property
    def answers(self) -> Ints:
        """Each knockout's, among the choices of `Study.decided`; −1 for a further question."""
        if self.study.question_id != MAIN_QUESTION:
            return np.full(len(self.rules), -1)
        return np.array([self.study.choice_named(k.answer) for k in self.study.knockouts])

    def rulings(self, values: Floats) -> Rulings:
        if not self.rules:
            count = len(values)
            return Rulings(np.zeros(count, bool), np.full(count, -1), np.zeros((count, 0), bool))
        sure = np.stack([rule.holds(values) for rule in self.rules], axis=1)
        possible, settled = sure.copy(), np.asarray(sure.any(axis=1))
        unknown = np.isnan(values[:, list(self._tried)])
        open_ = np.flatnonzero(unknown.any(axis=1))
        patterns, group = np.unique(unknown[open_], axis=0, return_inverse=True)
        for p in range(len(patterns)):
            rows = open_[group == p]
            sure[rows], possible[rows], settled[rows] = self._whatever_unknown(values[rows])
        is_sure = np.asarray(sure.any(axis=1))
        bearing = np.where(is_sure[:, None], sure, possible)
        answer = self.answers[bearing.argmax(axis=1)]
        agreed = is_sure | ~(bearing & (self.answers != answer[:, None])).any(axis=1)
        return Rulings(settled, np.where(settled & agreed, answer, -1), bearing)

    def settles(self, values: Floats) -> Bools:
        """(N,) of scenarios of any kind."""
        return self.rulings(values).settled

    def _whatever_unknown(self, cases: Floats) -> tuple[Bools, Bools, Bools]:
        """Of cases that lack the same factors: which rules must hold, which can, if any must."""
        tried = {f: values for f, values in self._tried.items() if np.isnan(cases[0, f])}
        allowed = [demand for demand in self._allowed if tried.keys() & set(demand[0].factors)]
        # Where the study forbids every way to fill a case in, all of them count.
        outside = ~satisfy(cases, allowed, tried)[0]

        def can(*demands: Demand) -> Bools:
            found = satisfy(cases, [*demands, *allowed], tried)[0]
            found[outside] = satisfy(cases[outside], demands, tried)[0]
            return found

        sure = np.stack([~can((rule, False)) for rule in self.rules], axis=1)
        possible = np.stack([can((rule, True)) for rule in self.rules], axis=1)
        return sure, possible, ~can(*self._unsettled)

    def asked_levels(self) -> list[Ints]:
        """For each factor, the positions of its levels but those that only settled cases have."""
        return [
            np.flatnonzero(
                self._levels_with(f, self._unsettled + self._allowed)
                | ~self._levels_with(f, self._allowed)
            )
            if f in self._tried
            else np.arange(len(factor.levels))
            for f, factor in enumerate(self.study.factors)
        ]

    def _levels_with(self, f: int, demands: Sequence[Demand]) -> Bools:
        """(L,) whether some scenario with each level of a factor meets the demands."""
        factors = self.study.factors
        cases = np.full((len(factors[f].levels), len(factors)), np.nan)
        cases[:, f] = factors[f].level_values
        others = {g: factors[g].level_values for g in self._tried if g != f}
        return satisfy(cases, demands, others)[0]

    def problems(self) -> Iterator[Problem]:
        """Knockouts that settle nothing or everything, or that contradict each other."""
        for k, rule in enumerate(self.rules):
            if self._example((rule, True)) is None:
                yield Problem(
                    f"knockouts[{k}].when",
                    "no case that the study allows meets this, so it settles nothing. Correct or "
                    "remove it. For a number beyond the levels, widen the range that a case may "
                    "have (`accepts`).",
                )
        for (j, first), (k, second) in combinations(enumerate(self.rules), 2):
            differ = self.answers[j] != self.answers[k]
            if differ and (case := self._example((first, True), (second, True))) is not None:
                shared = " and ".join(
                    f"{x.name} is {level_name(x.level_of(case[f]))}"
                    for f, x in enumerate(self.study.factors)
                    if f in first.factors + second.factors
                )
                yield Problem(
                    f"knockouts[{k}].when",
                    f"this and knockout {j + 1} give different answers where {shared}. Add a "
                    "condition to the one that should give way.",
                )
                return
        f = self.rules[0].factors[0]
        left = self._levels_with(f, self._unsettled + self._allowed)
        if not left.any() and self._levels_with(f, self._allowed).any():
            yield Problem(
                "knockouts",
                "these settle every scenario, so there is nothing to ask the experts. Narrow one.",
            )

    def _example(self, *demands: Demand) -> Floats | None:
        blank = np.full((1, len(self.study.factors)), np.nan)
        found, cases = satisfy(blank, [*demands, *self._allowed], self._tried)
        return cases[0] if found[0] else None

    @property
    def _unsettled(self) -> list[Demand]:
        return [(rule, False) for rule in self.rules]

    @cached_property
    def _allowed(self) -> list[Demand]:
        """The `forbid` rules that bear on the knockouts, if only by way of each other."""
        left = [Constraint(text, self.study) for text in self.study.forbid]
        reached, tied = {f for rule in self.rules for f in rule.factors}, []
        while touching := [rule for rule in left if reached.intersection(rule.factors)]:
            left = [rule for rule in left if rule not in touching]
            reached.update(f for rule in touching for f in rule.factors)
            tied += touching
        return [(rule, False) for rule in tied]

    @cached_property
    def _tried(self) -> dict[int, Floats]:
        """For each factor that matters, values that stand for all that a case may have."""
        rules = [*self.rules, *(rule for rule, _ in self._allowed)]
        return {
            f: _telling_values(
                self.study.factors[f], [b for r in rules for b in r.bounds.get(f, ())]
            )
            for f in sorted({f for rule in rules for f in rule.factors})
        }


def _telling_values(factor: Factor, bounds: list[float]) -> Floats:
    """Each level and bound, and one number between every two. Levels come last, as examples do."""
    levels = factor.level_values
    if not factor.numeric:
        return levels
    ends = factor.accepts or (levels.min(), levels.max())
    marks = np.unique(np.clip([*levels, *bounds, *ends], *ends))
    others = np.setdiff1d(np.append(marks, (marks[1:] + marks[:-1]) / 2), levels)
    return np.append(others, levels)


def asked_levels(study: Study) -> tuple[Ints, ...]:
    """For each factor, the positions of the levels that experts may be shown."""
    if not study.knockouts:
        return tuple(np.arange(len(factor.levels)) for factor in study.factors)
    return _asked_levels(study.factors, study.forbid, study.knockouts)


@lru_cache(maxsize=64)
def _asked_levels(
    factors: tuple[Factor, ...], forbid: tuple[str, ...], knockouts: tuple[Knockout, ...]
) -> tuple[Ints, ...]:
    study = Study.model_construct(
        id="", title="", question="", factors=factors, forbid=forbid, knockouts=knockouts
    )
    return tuple(Protocol(study).asked_levels())


def asked_factors(study: Study) -> tuple[Factor, ...]:
    """The factors as the model has them: without the levels that only settled cases have."""
    return tuple(map(Factor.with_levels, study.factors, asked_levels(study)))


def same_knockouts(one: Study, other: Study) -> bool:
    """Whether they differ in no more than wording: their reasons, and what answers are called."""
    first, second = (
        [(" ".join(k.when.split()), study.choice_named(k.answer)) for k in study.knockouts]
        for study in (one, other)
    )
    return first == second

"""The profiles that no rule forbids or settles, counted and sampled without listing them all."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from panelwise_design.arrays import Bools, Floats, Ints
from panelwise_design.constraints import Constraint
from panelwise_design.errors import InputError
from panelwise_design.protocol import Protocol
from panelwise_design.study import Study

_LISTABLE = 100_000
_BATCH = 20_000
_MOST_BATCHES = 500


@dataclass(frozen=True)
class FactorGroup:
    """Factors that constraints tie together. Groups are independent of each other."""

    factors: tuple[int, ...]
    constraints: tuple[Constraint, ...]
    allowed: Ints | None
    """(M, len(factors)) every allowed combination, or None where there are too many to list."""


class ProfileSpace:
    def __init__(self, study: Study):
        self.study = study
        self.constraints = tuple(Constraint(text, study) for text in study.forbid)
        self.protocol = Protocol(study)
        self.bars = self.constraints + self.protocol.rules
        """All that keeps a profile from the experts."""
        self.level_counts = np.array([len(factor.levels) for factor in study.factors])

    def forbidden(self, values: Floats) -> Bools:
        """(...,) whether `forbid` excludes each fully known (..., F) profile."""
        excluded = np.zeros(values.shape[:-1], dtype=bool)
        for constraint in self.constraints:
            excluded |= constraint.holds(values)
        return excluded

    @cached_property
    def groups(self) -> tuple[FactorGroup, ...]:
        tied = [{f} for f in range(len(self.level_counts))]
        for constraint in self.bars:
            touched = [group for group in tied if group.intersection(constraint.factors)]
            tied = [group for group in tied if group not in touched] + [set().union(*touched)]
        return tuple(self._group(factors) for factors in sorted(tuple(sorted(g)) for g in tied))

    @property
    def size(self) -> int:
        """The number of allowed profiles; an upper bound if a group is too large to list."""
        return math.prod(
            self._combinations(g.factors) if g.allowed is None else len(g.allowed)
            for g in self.groups
        )

    def sample(self, count: int, rng: np.random.Generator, *, ward: bool = False) -> Ints:
        """(count, F) levels of allowed profiles, with replacement: evenly, or as on the `ward`."""
        levels = np.empty((count, len(self.level_counts)), dtype=np.int64)
        for group in self.groups:
            weighed = ward and any(self.study.factors[f].uneven for f in group.factors)
            if group.allowed is None:
                levels[:, group.factors] = self._by_rejection(group, count, rng, weighed)
            elif weighed:
                # At even steps, so that a few hundred cases give a rare level its due.
                passed = self.commonness(group.factors, group.allowed).cumsum()
                places = (rng.permutation(count) + rng.random()) / count * passed[-1]
                levels[:, group.factors] = group.allowed[passed.searchsorted(places)]
            else:
                levels[:, group.factors] = rng.choice(group.allowed, count)
        return levels

    def sample_scenarios(self, count: int, rng: np.random.Generator) -> Ints:
        """As `sample`, but (count, J, F) in a pick-one study."""
        return self.study.scenarios(self.sample(count * self.study.kind.options, rng))

    def commonness(self, factors: Sequence[int], levels: Ints) -> Floats:
        """(M,) how common (M, len(factors)) combinations are on the ward, against each other."""
        own = [self.study.factors[f].commonness[levels[:, c]] for c, f in enumerate(factors)]
        return np.asarray(np.prod(own, axis=0))

    def _combinations(self, factors: tuple[int, ...]) -> int:
        return math.prod(int(self.level_counts[f]) for f in factors)

    def _group(self, factors: tuple[int, ...]) -> FactorGroup:
        rules = tuple(c for c in self.bars if c.factors[0] in factors)
        group = FactorGroup(factors, rules, None)
        if self._combinations(factors) > _LISTABLE:
            return group
        grid = np.indices(tuple(self.level_counts[list(factors)])).reshape(len(factors), -1).T
        allowed = self._keep_allowed(group, grid)
        if not len(allowed):
            raise _too_strict(group, "every scenario")
        return FactorGroup(factors, rules, allowed)

    def _keep_allowed(self, group: FactorGroup, rows: Ints) -> Ints:
        values = np.zeros((len(rows), len(self.level_counts)), order="F")
        for column, f in enumerate(group.factors):
            values[:, f] = self.study.factors[f].level_values[rows[:, column]]
        keep = np.ones(len(rows), dtype=bool)
        for constraint in group.constraints:
            keep &= ~constraint.holds(values)
        return rows[keep]

    def _by_rejection(
        self, group: FactorGroup, count: int, rng: np.random.Generator, weighed: bool
    ) -> Ints:
        counts, size = self.level_counts[list(group.factors)], max(_BATCH, count // 10)
        chances = [self.study.factors[f].commonness for f in group.factors]
        found: list[Ints] = []
        for _ in range(_MOST_BATCHES):
            if weighed:
                rows = np.column_stack([rng.choice(len(p), size, p=p / p.sum()) for p in chances])
            else:
                rows = rng.integers(counts, size=(size, len(counts)))
            found.append(self._keep_allowed(group, rows))
            if sum(map(len, found)) >= count:
                return np.concatenate(found)[:count]
        raise _too_strict(group, "nearly every scenario")


def _too_strict(group: FactorGroup, what: str) -> InputError:
    rules = "; ".join(constraint.text for constraint in group.constraints)
    return InputError(f"these rules exclude {what}: {rules}. Loosen one.", "forbid")

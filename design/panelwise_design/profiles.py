"""The profiles that no rule forbids or settles, counted and sampled without listing them all."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from panelwise_design.arrays import Bools, Floats, Ints
from panelwise_design.constraints import Constraint
from panelwise_design.doors import aside
from panelwise_design.errors import InputError, first_few
from panelwise_design.protocol import Protocol
from panelwise_design.study import Study

_LISTABLE = 100_000
_BATCH = 20_000
_MOST_BATCHES = 500
_MOST_NAMED = 5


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

    def listed_groups(self) -> Iterator[FactorGroup]:
        """The groups that have rules. One that is too large to list comes in parts, one for each
        rule's factors, and a part may allow more than the whole does."""
        for group in self.groups:
            if group.constraints and group.allowed is not None:
                yield group
                continue
            for factors in dict.fromkeys(rule.factors for rule in group.constraints):
                rules = tuple(r for r in group.constraints if set(r.factors) <= set(factors))
                yield FactorGroup(factors, rules, self._grow(FactorGroup(factors, rules, None)))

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
        return FactorGroup(factors, rules, self._grow(group))

    def _grow(self, group: FactorGroup, rng: np.random.Generator | None = None) -> Ints | None:
        """The allowed combinations, built a factor at a time without those already excluded.

        Where they become too many: None, or with `rng` a random part of them.
        """
        order, whole = self._filling_order(group), True
        rows = np.zeros((1, 0), dtype=np.int64)
        for step, f in enumerate(order, 1):
            count = self.level_counts[f]
            if len(rows) * count > _LISTABLE:
                if rng is None:
                    return None
                rows, whole = rng.choice(rows, _LISTABLE // count, replace=False), False
            rows = np.column_stack([rows.repeat(count, 0), np.tile(np.arange(count), len(rows))])
            if rules := [rule for rule in group.constraints if f in rule.factors]:
                values = self._values(order[:step], rows)
                met = [rule.holds_already(values, order[:step]) for rule in rules]
                rows = rows[~np.any(met, axis=0)]
                if not len(rows):
                    raise self._too_strict(
                        group.constraints if whole else rules,
                        "every scenario" if whole else "nearly every scenario",
                    )
        return rows[:, np.argsort(order)]

    def cite(self, rules: Sequence[Constraint]) -> str:
        """For a message: numbered as the editor lists them, and for a program as written."""
        names = [f"combination {c + 1}" for c in range(len(self.constraints))]
        names += [f"knockout {k + 1}" for k in range(len(self.protocol.rules))]
        listed = first_few([names[self.bars.index(rule)] for rule in rules], _MOST_NAMED)
        return listed + aside("; ".join(rule.text for rule in rules[:_MOST_NAMED]))

    def _too_strict(self, rules: Sequence[Constraint], what: str) -> InputError:
        return InputError(f"these rules exclude {what}: {self.cite(rules)}. Loosen one.", "forbid")

    def _filling_order(self, group: FactorGroup) -> list[int]:
        """In a large group, next comes the factor that most rules tie to those before it."""
        if self._combinations(group.factors) <= _LISTABLE:
            return list(group.factors)
        ties, order = dict.fromkeys(group.factors, 0), []
        while ties:
            order.append(max(ties, key=ties.__getitem__))
            del ties[order[-1]]
            for rule in group.constraints:
                if order[-1] in rule.factors:
                    ties |= {f: ties[f] + 1 for f in rule.factors if f in ties}
        return order

    def _values(self, factors: Sequence[int], rows: Ints) -> Floats:
        values = np.zeros((len(rows), len(self.level_counts)), order="F")
        for column, f in enumerate(factors):
            values[:, f] = self.study.factors[f].level_values[rows[:, column]]
        return values

    def _by_rejection(
        self, group: FactorGroup, count: int, rng: np.random.Generator, weighed: bool
    ) -> Ints:
        counts, size = self.level_counts[list(group.factors)], max(_BATCH, count // 10)
        chances = [self.study.factors[f].commonness for f in group.factors]
        found: list[Ints] = []
        for batch in range(1, _MOST_BATCHES + 1):
            if weighed:
                rows = np.column_stack([rng.choice(len(p), size, p=p / p.sum()) for p in chances])
            else:
                rows = rng.integers(counts, size=(size, len(counts)))
            values = self._values(group.factors, rows)
            found.append(rows[~np.any([rule.holds(values) for rule in group.constraints], axis=0)])
            if sum(map(len, found)) >= count:
                return np.concatenate(found)[:count]
            if (sum(map(len, found)) + 1) * _MOST_BATCHES < count * batch or not len(found[0]):
                break
        # Too few pass by chance.
        some = self._grow(group, rng)
        assert some is not None
        chance = self.commonness(group.factors, some) if weighed else np.ones(len(some))
        return rng.choice(some, count, p=chance / chance.sum())

"""The scenarios that are fit to be shown."""

import itertools
import math

import numpy as np

from panelwise_design.arrays import Bools, Floats, Ints
from panelwise_design.coding import Coding
from panelwise_design.priors import level_merits
from panelwise_design.profiles import ProfileSpace
from panelwise_design.weights import Weights

_LISTABLE = 30_000
_FEW_PROFILES = 400
_MOST_BATCHES = 50
_CELLS_AT_ONCE = 1_000_000


class ScenarioSpace:
    """Scenarios whose profiles are all allowed and all different, with no obvious winner."""

    def __init__(self, coding: Coding, prior: Weights, shunned: Ints | None = None, gap: int = 0):
        """Each profile must differ on `gap` factors or more from each (·, F) `shunned` profile."""
        self._shunned, self._gap = shunned, gap
        self.coding, self.study = coding, coding.study
        self.profiles = ProfileSpace(self.study)
        self.options, self.ordered = coding.kind.options, coding.kind.ordered
        counts = self.profiles.level_counts
        self.asked = np.zeros((len(counts), counts.max()), dtype=bool)
        """(F, L) the levels that must be shown: all but those that only settled cases have."""
        for row, own in zip(self.asked, coding.asked, strict=True):
            row[own] = True
        self.no_worse = np.tile(np.eye(counts.max(), dtype=bool), (len(counts), 1, 1))
        """(F, L, L) whether a level is the same as another, or known to be more attractive."""
        # With a single factor some option is always best, and there is no trade-off to ask for.
        if len(counts) > 1 and self.options > 1:
            for f, merit in enumerate(level_merits(coding, prior)):
                self.no_worse[f][np.ix_(coding.asked[f], coding.asked[f])] |= merit[:, None] > merit
        every = np.arange(self.options)
        self._others = np.array([np.delete(every, j) for j in every])
        self._ranked = self.options > 1 and self.no_worse.sum() > counts.max() * len(counts)
        self._tabulate_rules()

    def _tabulate_rules(self) -> None:
        """One look-up table for all the rules, so that two hundred cost no more than one."""
        counts = self.profiles.level_counts
        strides, tables, self._wide_rules = [], [np.zeros(0, dtype=bool)], []
        for rule in self.profiles.bars:
            shape = counts[list(rule.factors)].tolist()
            if math.prod(shape) > _LISTABLE:
                self._wide_rules.append(rule)
                continue
            grid = np.zeros((math.prod(shape), len(counts)), dtype=np.int64)
            grid[:, rule.factors] = np.indices(shape).reshape(len(shape), -1).T
            tables.append(rule.holds(self.study.values(grid)))
            strides.append(np.zeros(len(counts)))
            strides[-1][list(rule.factors)] = len(grid) // np.cumprod(shape)
        self._strides = np.reshape(strides, (-1, len(counts))).T
        self._table_starts = np.cumsum([len(table) for table in tables])[:-1]
        self._table = np.concatenate(tables)

    def barred(self, levels: Ints) -> Bools:
        """(N,) whether a rule forbids or settles one of the scenario's profiles."""
        profiles = levels.reshape(-1, levels.shape[2])
        places = (profiles @ self._strides).astype(np.int64) + self._table_starts
        found = self._table.take(places).any(axis=1)
        if self._wide_rules:
            values = self.study.values(profiles)
            found |= np.any([rule.holds(values) for rule in self._wide_rules], axis=0)
        return np.asarray(found.reshape(-1, self.options).any(axis=1))

    def has_twins(self, levels: Ints) -> Bools:
        """(N,) whether two options are the same."""
        names = np.ascontiguousarray(levels, dtype=np.uint8).view(f"S{levels.shape[2]}")[..., 0]
        return np.asarray((names[:, :, None] == names[:, self._others]).any(axis=(1, 2)))

    def has_dominant(self, levels: Ints) -> Bools:
        """(N,) whether one option is at least as good as every other on every factor."""
        if not self._ranked:
            return np.zeros(len(levels), dtype=bool)
        if len(levels) > 1 and levels.size * self.options > _CELLS_AT_ONCE:
            return np.concatenate([self.has_dominant(half) for half in np.array_split(levels, 2)])
        factors, width = self.no_worse.shape[:2]
        own = (levels + np.arange(factors) * width) * width
        wins = self.no_worse.take(own[:, :, None] + levels[:, self._others])
        return np.asarray(wins.all(axis=(2, 3)).any(axis=1))

    def admissible(self, levels: Ints) -> Bools:
        """(N,) whether each scenario may be shown."""
        barred = self.barred(levels) if self.profiles.bars else np.zeros(len(levels), dtype=bool)
        if self.options > 1:
            barred |= self.has_twins(levels) | self.has_dominant(levels)
        if self._shunned is not None and self._gap:
            differences = (levels[:, :, None] != self._shunned).sum(axis=3)
            barred |= differences.min(axis=(1, 2)) < self._gap
        return ~barred

    def key(self, scenario: Ints) -> bytes:
        """The same for two (J, F) scenarios if, and only if, they ask the same."""
        if self.ordered or self.options == 1:
            return scenario.tobytes()
        return b"".join(sorted(profile.tobytes() for profile in scenario))

    def repeats(self, levels: Ints) -> Bools:
        """(N,) whether the scenario asks the same as an earlier one."""
        first: dict[bytes, int] = {}
        keys = enumerate(map(self.key, levels))
        return np.array([first.setdefault(key, n) != n for n, key in keys], dtype=bool)

    def level_counts(self, levels: Ints) -> Ints:
        """(F, L) how often each level is shown."""
        profiles, width = levels.reshape(-1, levels.shape[-1]), self.no_worse.shape[1]
        return np.stack([np.bincount(column, minlength=width) for column in profiles.T])

    def unshown(self, levels: Ints) -> list[str]:
        """The levels that never appear, as `factor=level`."""
        missing = self.asked & (self.level_counts(levels) == 0)
        return [
            f"{factor.id}={name}"
            for factor, lacking in zip(self.study.factors, missing, strict=True)
            for name in itertools.compress(factor.level_names, lacking)
        ]

    def rows(self, levels: Ints) -> Floats:
        """(N, choices, K) the design matrix."""
        return self.coding.rows(self.study.values(levels))

    @property
    def size(self) -> int:
        """How many scenarios there are at most, which is known without looking for any."""
        return (math.perm if self.ordered else math.comb)(self.profiles.size, self.options)

    def pool(self, count: int, rng: np.random.Generator) -> Ints:
        """`count` different admissible scenarios at random, or all if there are not so many."""
        size, options, sets = self.profiles.size, self.options, self.size
        listed = self._all_profiles() if size <= _LISTABLE else None
        found = np.zeros((0, options, len(self.study.factors)), dtype=np.int64)
        if listed is not None and sets <= _LISTABLE:
            choose = itertools.permutations if self.ordered else itertools.combinations
            if sets:
                picks = rng.permutation(np.array(list(choose(range(size), options))))
                found = listed[picks if self.ordered else rng.permuted(picks, axis=1)]
            return found[self.admissible(found)][:count]
        batch = count + 100
        for _ in range(_MOST_BATCHES):
            if listed is not None and size <= _FEW_PROFILES:
                drawn = listed[rng.random((batch, size)).argsort(axis=1)[:, :options]]
            else:
                drawn = self.profiles.sample(batch * options, rng).reshape(batch, options, -1)
            found = np.concatenate([found, drawn[self.admissible(drawn)]])
            found = found[~self.repeats(found)]
            if len(found) >= count:
                break
        return found[:count]

    def spread_out(self, levels: Ints, rng: np.random.Generator) -> Ints:
        """Admissible sets like these, whose options share as few levels as they can.

        A shared level says nothing about its factor, so this is a far better start than chance.
        Factors in a rule or an interaction are left alone: they may need to share levels.
        """
        if self.options == 1:
            return levels
        crossed = {name for pair in self.study.interactions for name in pair}
        spread = levels.copy()
        for group in self.profiles.groups:
            f = group.factors[0]
            if not group.constraints and self.study.factors[f].id not in crossed:
                count = self.profiles.level_counts[f]
                orders = rng.random((len(levels), count)).argsort(axis=1)
                spread[..., f] = rng.permuted(orders[:, np.arange(self.options) % count], axis=1)
        spread = np.where(self.admissible(spread)[:, None, None], spread, levels)
        return levels if self.repeats(spread).any() else spread

    def _all_profiles(self) -> Ints:
        parts = [(g.factors, g.allowed) for g in self.profiles.groups if g.allowed is not None]
        picks = np.indices([len(allowed) for _, allowed in parts]).reshape(len(parts), -1)
        profiles = np.empty((picks.shape[1], len(self.study.factors)), dtype=np.int64)
        for (factors, allowed), pick in zip(parts, picks, strict=True):
            profiles[:, factors] = allowed[pick]
        return profiles

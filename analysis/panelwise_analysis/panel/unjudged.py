"""Which levels, alone or in pairs, draw "I cannot judge this patient".

Of hundreds of pairs, some are refused often by chance. So this is a scan (Kulldorff 1997): the
best pair's likelihood ratio is set against the best pair's when each expert's refusals are
shuffled over the scenarios that they saw. An expert who refuses much thereby points at nothing.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from panelwise_design import Study
from panelwise_design.arrays import Bools, Floats, Ints

LEVEL = 0.05
"""The chance of any finding where the levels play no part."""
_SHUFFLES = 399
_MOST_FINDINGS = 10
_FEWEST_EXPERTS = 2
_AS_LIKELY = 2.0
"""Explanations whose log-likelihoods differ by less cannot be told apart."""
_every_pair = cache(np.triu_indices)


@dataclass(frozen=True)
class Combination:
    levels: tuple[tuple[int, int], ...]
    """One or two of (factor, level), as positions."""
    shown: int
    unjudged: int
    experts: int
    """How many could not judge it."""
    scenarios: int
    """How many different ones could not be judged."""


@dataclass(frozen=True)
class Finding:
    combinations: tuple[Combination, ...]
    """The likeliest, and then those that explain the same refusals about as well."""
    p: float
    """Allowing for all the combinations that were looked at."""


def find_unjudged(study: Study, values: Floats, expert: Ints, unjudged: Bools) -> list[Finding]:
    """Of N showings. Each finding is about those that no earlier one covers."""
    if not unjudged.any():
        return []
    scan, rng = _Scan(study, values, expert, unjudged), np.random.default_rng(0)
    found: list[Finding] = []
    left = np.ones(len(unjudged), dtype=bool)
    while len(found) < _MOST_FINDINGS and (finding := scan.best(left, rng)):
        found.append(finding)
        left &= ~scan.holds(finding.combinations[0].levels)
    return found


class _Scan:
    """The L levels of all factors are numbered in one row, and a pair is first × L + second."""

    def __init__(self, study: Study, values: Floats, expert: Ints, unjudged: Bools):
        self.expert, self.unjudged, self.profiles = expert, unjudged, study.profiles(values)
        self.factors = study.factors
        self.places = [(f, n) for f, own in enumerate(self.factors) for n in range(len(own.levels))]
        has = [self.profiles[..., f] == self.factors[f].level_values[n] for f, n in self.places]
        self.has = np.stack(has, axis=-1)
        """(N, J, L)"""

    def holds(self, levels: tuple[tuple[int, int], ...]) -> Bools:
        own = self.has[..., list(map(self.places.index, levels))]
        return np.asarray(np.any(own.all(axis=2), axis=1))

    def best(self, left: Bools, rng: np.random.Generator) -> Finding | None:
        refusers = np.unique(self.expert[left & self.unjudged])
        if len(refusers) < _FEWEST_EXPERTS:
            return None
        rows = np.flatnonzero(left & np.isin(self.expert, refusers))
        rows = rows[np.argsort(self.expert[rows], kind="stable")]
        who, unjudged = np.searchsorted(refusers, self.expert[rows]), self.unjudged[rows]
        pairs, has = self._pairs(rows)
        shown = has.sum(axis=0)
        expected = (np.bincount(who, unjudged) / np.bincount(who))[who] @ has

        def ratios(refusals: Bools) -> Floats:
            observed = has[np.flatnonzero(refusals)].sum(axis=0)
            return _log_ratio(observed, expected, shown, refusals.sum(), len(rows))

        own = ratios(unjudged)
        shuffled = (unjudged[np.lexsort((rng.random(len(rows)), who))] for _ in range(_SHUFFLES))
        by_chance = np.array([ratios(refusals).max() for refusals in shuffled])
        p = (1 + np.count_nonzero(by_chance >= own.max() - 1e-9)) / (1 + _SHUFFLES)
        if p > LEVEL:
            return None
        # A single level goes before a pair that is no better by more than chance.
        close = np.flatnonzero(own > own.max() - _AS_LIKELY)
        ranked = [self._levels(pair) for pair in pairs[close[np.argsort(-own[close])]].tolist()]
        first, *others = sorted(ranked, key=len)
        explained = self.holds(first) & self.unjudged & left
        rivals = [one for one in others if self.holds(one)[explained].mean() > 0.5]
        if len(first) == 1:
            rivals = [one for one in rivals if first[0] not in one]
        finding = Finding(tuple(map(self._combination, [first, *rivals])), p)
        return finding if finding.combinations[0].experts >= _FEWEST_EXPERTS else None

    def _pairs(self, rows: Ints) -> tuple[Ints, sparse.csr_array]:
        """The P pairs that occur, a level with itself among them, and (N, P) where they do."""
        showings, pairs = [], []
        for n, profiles in enumerate(self.has[rows]):
            for own in map(np.flatnonzero, profiles):
                first, second = _every_pair(len(own))
                pairs.append(own[first] * len(self.places) + own[second])
                showings.append(np.full(len(first), n))
        distinct, column = np.unique(np.concatenate(pairs), return_inverse=True)
        cells = np.ones(len(column)), (np.concatenate(showings), column)
        return distinct, sparse.csr_array(cells, shape=(len(rows), len(distinct))).sign()

    def _levels(self, pair: int) -> tuple[tuple[int, int], ...]:
        return tuple(self.places[n] for n in sorted(set(divmod(pair, len(self.places)))))

    def _combination(self, levels: tuple[tuple[int, int], ...]) -> Combination:
        holds = self.holds(levels)
        refused = holds & self.unjudged
        experts = len(np.unique(self.expert[refused]))
        scenarios = len(np.unique(self.profiles[refused], axis=0))
        return Combination(levels, int(holds.sum()), int(refused.sum()), experts, scenarios)


def _log_ratio(observed: Floats, expected: Floats, shown: Floats, total: int, count: int) -> Floats:
    """(P,) of each pair's two-by-two table, or 0 where it was refused no more than expected."""

    def cells(inside: Floats) -> Floats:
        return np.array([inside, shown - inside, total - inside, count - shown - total + inside])

    seen, due = cells(observed), np.maximum(cells(expected), 1e-12)
    return np.where(observed > expected, xlogy(seen, seen / due).sum(axis=0), 0.0)

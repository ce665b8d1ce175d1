"""What the model may add to the study's own terms. Each candidate is a product of two functions.

A *term* adds a weight to the log-odds of every expert: one step of a factor, a product of two
trends, or a conjunction of two conditions. A *veto* is one or two conditions that settle the answer
for the experts who hold it, against the profile or in its favour. In a choice each comes once
for each answer, which is then its *aim*.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import combinations

import numpy as np

from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.models.hyperparameters import Hyperparameters
from panelwise_analysis.models.level_functions import LevelFunction, LevelFunctions, always
from panelwise_design import Factor
from panelwise_design.arrays import Bools, Floats, Ints, Singles

EMPTY = -1
"""In place of a candidate."""
STEP, TRENDS, CONJUNCTION = 0, 1, 2
_MOST_FACTORS, _MOST_CONDITIONS = 20, 80
_MOST_THRESHOLDS = 4
_CACHE_CELLS = 200_000


class Candidates:
    """Over M functions: a one, the conditions, the trends, and then the conditions' opposites.

    Of very many factors or levels, only the factors with the largest (K,) `effects` take part.
    """

    def __init__(self, basis: EffectBasis, constants: Hyperparameters, effects: Floats):
        study, factors = basis.study, basis.coding.factors
        sizes = [-np.linalg.norm(effects[own]) for own in basis.coding.factor_columns]
        largest = np.argsort(sizes, kind="stable")[:_MOST_FACTORS]
        counts = np.cumsum([len([*_conditions(factors[f])]) for f in largest])
        chosen = [
            f
            for f in sorted(largest[counts <= _MOST_CONDITIONS].tolist())
            if len(factors[f].levels) > 1
        ]
        conditions = [LevelFunction(f, t) for f in chosen for t in _conditions(factors[f])]
        trends = [LevelFunction(f, _trend(factors[f])) for f in chosen]
        opposites = [LevelFunction(f, 1 - table) for f, table in conditions]
        rarer = min(1, len(factors) / constants.usual_factors)
        self.term_counts, self.veto_counts = (
            (chances := counts * rarer ** np.arange(len(counts))) / chances.sum()
            for counts in map(np.array, (constants.term_counts, constants.veto_counts))
        )
        """The prior's chances of none, one and so on."""
        self.aims = study.kind.aims.astype(np.float32)
        self.functions = [always(study), *conditions, *trends, *opposites]
        self.evaluate = LevelFunctions(study, self.functions)
        self.factor = np.array([f for f, _ in self.functions])
        self.mean = np.array([table.mean() for _, table in self.functions])
        own = np.arange(1, 1 + len(conditions))
        opposite = own + len(conditions) + len(trends)
        self.from_first = np.eye(len(self.functions), dtype=np.float32)[: opposite[0]]
        """(·, M) how each function is made of those that are no opposite."""
        self.from_first[0, opposite], self.from_first[own, opposite] = 1, -1
        self._unopposed = np.arange(len(self.functions))
        self._unopposed[opposite] = own
        every = np.append(own, opposite)
        conjunctions = self._pairs(every)
        self._list_terms(
            own, self._pairs(np.arange(own[-1] + 1, opposite[0])), conjunctions, constants
        )
        leaning = np.zeros(len(self.functions))
        leaning[every] = [
            factors[f].sign * np.sign(table[-1] - table[0]) for f, table in conditions + opposites
        ]
        # A direction is about the first answer of a choice, on which nothing here may depend.
        self._list_vetoes(every, conjunctions, leaning * (len(self.aims) == 1), constants)

    def _pairs(self, among: Ints) -> Ints:
        """(·, 2) of different factors, the earlier factor first."""
        among = among[np.argsort(self.factor[among], kind="stable")]
        pairs = np.array(list(combinations(among, 2)), dtype=np.int64).reshape(-1, 2)
        different: Ints = pairs[self.factor[pairs[:, 0]] != self.factor[pairs[:, 1]]]
        return different

    def _for_each_aim(self, pairs: Ints) -> tuple[Ints, Ints]:
        return np.tile(pairs, (len(self.aims), 1)), np.arange(len(self.aims)).repeat(len(pairs))

    def _list_terms(
        self, conditions: Ints, trends: Ints, conjunctions: Ints, constants: Hyperparameters
    ) -> None:
        steps = [m for m in conditions if len(self.functions[m].table) > 2] or conditions[:1]
        kinds = _alone(np.array(steps)), trends, conjunctions
        self.terms, self.term_aim = self._for_each_aim(np.concatenate(kinds))
        """(Q, 2) and (Q,)"""
        each = np.repeat([STEP, TRENDS, CONJUNCTION], [len(kind) for kind in kinds])
        self.term_kind = np.tile(each, len(self.aims))
        self.term_sd = np.array(constants.term_sds)[self.term_kind]
        weight = _by_breadth(self.mean[self.terms].prod(axis=1), constants)
        weight[self.term_kind != CONJUNCTION] = 1
        self.term_log_prior = _shared_out(weight, self.term_kind, constants.term_kinds)

    def _list_vetoes(
        self, conditions: Ints, conjunctions: Ints, leaning: Floats, constants: Hyperparameters
    ) -> None:
        regions = np.concatenate([_alone(conditions), conjunctions])
        regions = regions[self.mean[regions].prod(axis=1) <= constants.breadths[-1][0]]
        regions, aims = self._for_each_aim(regions)
        self.veto_aim: Ints = np.tile(aims, 2)
        self.vetoes: Ints = np.tile(regions, (2, 1))
        """(V, 2) first all against the profile, and then the same in its favour."""
        self.favours = np.arange(len(self.vetoes)) >= len(regions)
        position = np.full((len(self.aims), *(len(self.functions),) * 2), EMPTY)
        position[self.term_aim, *self.terms.T] = np.arange(len(self.terms))
        self.term_of_veto: Ints = position[self.veto_aim, *self.vetoes.T]
        """(V,) the term with the same conditions, or `EMPTY`."""
        paired = np.flatnonzero(self.term_of_veto != EMPTY)
        self.veto_of_term: Ints = np.full((2, len(self.terms)), EMPTY)
        """(2, Q) the reverse: against, and in favour."""
        self.veto_of_term[self.favours[paired] * 1, self.term_of_veto[paired]] = paired
        agreeing = np.where(self.favours, 1, -1) * leaning[self.vetoes].sum(axis=1)
        weight = _by_breadth(self.mean[self.vetoes].prod(axis=1), constants)
        weight *= constants.veto_agreement**agreeing
        pair = (self.vetoes[:, 1] > 0).astype(np.int64)
        self.veto_log_prior = _shared_out(weight, pair, constants.veto_kinds)

    @cached_property
    def distinct(self) -> Bools:
        """(Q,) the terms without an opposite condition. Once centred, the others repeat these."""
        distinct: Bools = self.terms.max(axis=1) < len(self.from_first)
        return distinct

    def vetoes_like(self, terms: Ints, filled: Bools) -> Bools:
        """(C, V) those with the conditions of one of a chain's (C, L) terms, or their opposites."""
        size, (chain, slot) = len(self.functions), np.nonzero(filled)
        present = np.zeros((len(terms), size * size), dtype=bool)
        present[chain, self._unopposed[self.terms[terms[chain, slot]]] @ (size, 1)] = True
        return present.take(self._unopposed[self.vetoes] @ (size, 1), axis=1)

    def centred(self, values: Floats) -> Singles:
        """(M, J, N) the functions less their averages over the levels, but the one still one."""
        functions = self.evaluate(values)
        functions[..., 1:] -= self.mean[1:]
        return functions.T.astype(np.float32, order="C")

    def centred_terms(self, terms: Ints) -> Callable[[Floats], Singles]:
        """`of_terms` of the `centred` functions, at the cost of only those that the terms need."""
        needed, pairs = self.terms[terms].ravel(), np.arange(2 * len(terms)).reshape(-1, 2)
        evaluate, mean = self.evaluate.only(needed), self.mean[needed] * (needed > 0)

        def products(values: Floats) -> Singles:
            functions = (evaluate(values) - mean).T.astype(np.float32, order="C")
            return self._products(functions, pairs, self.term_aim[terms])

        return products

    def of_terms(self, functions: Singles, terms: Ints) -> Singles:
        """(..., J·S, N) the products of (...) terms, from (M, J, N) functions."""
        return self._products(functions, self.terms[terms], self.term_aim[terms])

    def of_vetoes(self, functions: Singles, vetoes: Ints) -> Singles:
        return self._products(functions, self.vetoes[vetoes], self.veto_aim[vetoes])

    def _products(self, functions: Singles, pairs: Ints, aims: Ints) -> Singles:
        found: Singles = functions[pairs[..., 0]] * functions[pairs[..., 1]]
        return found if len(self.aims) == 1 else found * self.aims[aims, :, None]

    def sums(self, functions: Singles, figures: Singles, pairs: Ints) -> Singles:
        """(C, len(pairs)) each product times (C, J·S, N) figures, summed over the profiles.

        The pairs have no opposite condition. They are the same for each aim, an aim at a time.
        """
        count, pairs = len(figures), pairs[: len(pairs) // len(self.aims)]
        figures, size = figures.reshape(count * len(self.aims), 1, -1), len(self.from_first)
        first = functions[:size].reshape(size, -1)
        both = np.zeros((len(figures) * size, size), np.float32)
        step = max(64, _CACHE_CELLS // len(both))
        for own in (slice(at, at + step) for at in range(0, first.shape[1], step)):
            both += (figures[..., own] * first[:, own]).reshape(len(both), -1) @ first[:, own].T
        found: Singles = both.reshape(len(figures), -1).take(pairs @ (size, 1), axis=1)
        return found.reshape(count, -1)


def _conditions(factor: Factor) -> Iterator[Floats]:
    """From a level up; and single levels, where nothing says that the levels have an order."""
    count = len(factor.levels)
    rank = np.argsort(np.argsort(factor.level_values))
    thresholds = np.unique(np.linspace(1, count - 1, _MOST_THRESHOLDS).round())
    yield from (1.0 * (rank >= threshold) for threshold in thresholds)
    ordered = factor.numeric or factor.coding != "levels" or factor.direction != "unknown"
    if not ordered and count <= 2 * _MOST_THRESHOLDS:
        yield from np.eye(count)[1:-1]


def _trend(factor: Factor) -> Floats:
    rank = np.argsort(np.argsort(factor.level_values))
    trend: Floats = (rank - rank.mean()) / rank.std()
    return trend


def _alone(functions: Ints) -> Ints:
    return np.column_stack([functions, np.zeros_like(functions)])


def _by_breadth(share_of_cases: Floats, constants: Hyperparameters) -> Floats:
    limits, weights = np.array(constants.breadths).T
    found: Floats = weights[np.searchsorted(limits[:-1], share_of_cases)]
    return found


def _shared_out(weight: Floats, kind: Ints, shares: tuple[float, ...]) -> Floats:
    """Log-probabilities: each kind has its share, divided in proportion to `weight`."""
    chance = np.array(shares)[kind] * weight / np.bincount(kind, weight)[kind]
    logs: Floats = np.log(chance / chance.sum())
    return logs

"""Turn profiles into the rows of a design matrix."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from panelwise_design.arrays import Floats, Ints
from panelwise_design.protocol import asked_factors, asked_levels
from panelwise_design.study import Factor, Study


@dataclass(frozen=True)
class Interaction:
    """The products of two factors' columns; the second factor's vary fastest."""

    first: int
    second: int
    columns: slice


class Coding:
    """A study's K terms: its constants, then each factor's weights, then the interactions.

    Where answers have weights of their own, each term comes W times in a row.
    """

    def __init__(self, study: Study):
        self.study, self.kind = study, study.kind
        self.factors = asked_factors(study)
        """Without the levels that only settled cases have, which get no weight."""
        self.asked = asked_levels(study)
        """Where each of those factors' levels stands among the study's."""
        self.tables = tuple(map(level_table, study.factors, self.asked))
        """(L, k) each of those factors' own columns at each of its levels."""
        self.sets = sets = len(self.kind.weight_sets)
        """W"""
        terms = ["constant"] if sets > 1 else list(self.kind.constants)
        self.constants = slice(0, sets * len(terms))
        columns = []
        for factor in self.factors:
            own = _factor_terms(factor)
            columns.append(range(len(terms), len(terms) + len(own)))
            terms += own
        self.factor_columns = tuple(slice(sets * c.start, sets * c.stop) for c in columns)
        interactions, pairs = [], []
        for names in study.interactions:
            a, b = map(study.factor_ids.index, names)
            own_pairs = list(product(columns[a], columns[b]))
            start, stop = sets * len(terms), sets * (len(terms) + len(own_pairs))
            interactions.append(Interaction(a, b, slice(start, stop)))
            terms += [f"{terms[i]}:{terms[j]}" for i, j in own_pairs]
            pairs += [(sets * i + w, sets * j + w) for i, j in own_pairs for w in range(sets)]
        self.interactions = tuple(interactions)
        self.terms = tuple(term + ending for term in terms for ending in self.kind.weight_sets)
        self.products: Ints = np.array(pairs, dtype=np.int64).reshape(-1, 2)
        """For each interaction column, the two main columns whose product it is."""
        self._prepare_ramps()

    @cached_property
    def per_answer(self) -> "Coding":
        """Of the P terms in one set of weights, as if the study asked: this answer, or not?"""
        return self if self.sets == 1 else Coding(self.study.model_copy(update={"response": None}))

    def by_set(self, weights: Floats) -> Floats:
        """(..., W, P) of (..., K) weights: each set over the terms of `per_answer`."""
        return weights.reshape(*weights.shape[:-1], -1, self.sets).swapaxes(-1, -2)

    def for_every_set(self, matrix: Floats) -> Floats:
        """The matrix that does to each set of weights what this one does to a single set."""
        return np.asarray(np.kron(matrix, np.eye(self.sets)))

    def _prepare_ramps(self) -> None:
        # Between two neighbouring levels a ramp climbs from 0 to 1. Columns that interpolate
        # between levels are sums of ramps, so one matrix product codes all factors at once.
        owners: list[int] = []
        starts: list[float] = []
        widths: list[float] = []
        rises = []
        self._lowest = np.zeros(len(self.terms))
        self._continuous = []
        for f, factor in enumerate(self.factors):
            if factor.continuous:
                self._continuous.append((f, factor, self.factor_columns[f]))
                continue
            values = self.study.factors[f].level_values[self.asked[f]]
            order = np.argsort(values)
            knots = values[order]
            table = np.zeros((len(order), len(self.terms)))
            table[:, self.factor_columns[f]] = self.tables[f][order].repeat(self.sets, axis=1)
            self._lowest += table[0]
            owners += [f] * (len(order) - 1)
            starts.extend(knots[:-1])
            widths.extend(np.diff(knots))
            rises.append(np.diff(table, axis=0))
        self._owners = np.array(owners, dtype=np.int64)
        self._starts, self._widths = np.array(starts), np.array(widths)
        self._rises = np.concatenate(rises) if rises else np.zeros((0, len(self.terms)))

    def profile_rows(self, values: Floats) -> Floats:
        """(N, J, K) the profiles' rows in N known scenarios. The constants are left at zero."""
        # As one tall matrix the profiles take a single product, and not one for each scenario.
        values = values.reshape(-1, values.shape[-1])
        ramps = (values.take(self._owners, axis=-1) - self._starts) / self._widths
        ramps.clip(0.0, 1.0, out=ramps)
        x: Floats = ramps @ self._rises + self._lowest
        for f, factor, columns in self._continuous:
            x[..., columns] = _continuous_columns(factor, values[..., f]).repeat(self.sets, axis=-1)
        if len(self.products):
            first, second = self.products.T
            x[..., -len(self.products) :] = x[..., first] * x[..., second]
        return x.reshape(-1, self.kind.options, len(self.terms))

    def rows(self, values: Floats) -> Floats:
        """(N, choices, K) the design matrix of N known scenarios."""
        return self.kind.rows(self.profile_rows(values))

    def contrasts(self, values: Floats) -> Floats:
        """(N, R, K) the other choices' rows less that of the kind's reference."""
        return self.kind.contrasts(self.profile_rows(values))

    def matrix(self, values: Floats) -> Floats:
        """`rows` for users: (N, K) for yes/no; else (N, choices, K), the opt-out's row last."""
        x = self.kind.published(self.rows(values)[:, self.kind.reported])
        return x.reshape(*values.shape[: -len(self.study.scenario_shape)], *x.shape[1:])


def level_table(factor: Factor, asked: Ints | None = None) -> Floats:
    """(L, k) the factor's own columns at each of its levels, or at those that are `asked`."""
    asked = np.arange(len(factor.levels)) if asked is None else asked
    if factor.coding == "levels" or len(asked) == 1:
        return np.eye(len(asked))[:, 1:]
    if factor.continuous:
        return _continuous_columns(factor, factor.level_values[asked])
    # Steps count from the study's first level, asked or not, so that a constant keeps its meaning.
    return asked.astype(np.float64)[:, None]


def count_terms(study: Study) -> int:
    """K, without building anything of that size."""
    own = {factor.id: len(_factor_terms(factor)) for factor in asked_factors(study)}
    crossed = sum(own[a] * own[b] for a, b in study.interactions)
    return len(study.kind.constants) + len(study.kind.weight_sets) * (sum(own.values()) + crossed)


def _continuous_columns(factor: Factor, values: Floats) -> Floats:
    ends = factor.level_values
    v = np.clip(values, ends.min(), ends.max())[..., None]
    if factor.coding == "log":
        return np.log(v / (factor.measured_from or 1.0))
    v = v - factor.measured_from
    return np.concatenate([v, v * v], axis=-1) if factor.coding == "quadratic" else v


def _factor_terms(factor: Factor) -> list[str]:
    if factor.coding == "levels":
        return [f"{factor.id}={name}" for name in factor.level_names[1:]]
    name = factor.id
    if origin := factor.measured_from:
        sign = "/" if factor.coding == "log" else "-" if origin > 0 else "+"
        name = f"({name}{sign}{abs(origin):.15g})"
    return [name, f"{name}^2"] if factor.coding == "quadratic" else [name]

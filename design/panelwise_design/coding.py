"""Turn profiles into the rows of a design matrix."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from panelwise_design.arrays import Floats, Ints
from panelwise_design.study import Factor, Study


@dataclass(frozen=True)
class Interaction:
    """The products of two factors' columns; the second factor's vary fastest."""

    first: int
    second: int
    columns: slice


class Coding:
    """A study's K terms: its constants, then each factor's weights, then the interactions.

    A yes/no study has `constant`. A pick-one study has `option=name` for each named option after
    the first, and for the opt-out.
    """

    def __init__(self, study: Study):
        self.study = study
        terms = _constant_terms(study)
        self.constants = slice(0, len(terms))
        columns = []
        for factor in study.factors:
            own = _factor_terms(factor)
            columns.append(slice(len(terms), len(terms) + len(own)))
            terms += own
        self.factor_columns = tuple(columns)
        interactions, pairs = [], []
        for names in study.interactions:
            a, b = map(study.factor_ids.index, names)
            own_pairs = list(product(_span(columns[a]), _span(columns[b])))
            interactions.append(Interaction(a, b, slice(len(terms), len(terms) + len(own_pairs))))
            terms += [f"{terms[i]}:{terms[j]}" for i, j in own_pairs]
            pairs += own_pairs
        self.interactions = tuple(interactions)
        self.terms = tuple(terms)
        self.products: Ints = np.array(pairs, dtype=np.int64).reshape(-1, 2)
        """For each interaction column, the two main columns whose product it is."""
        self._prepare_ramps()

    def _prepare_ramps(self) -> None:
        # Between two neighbouring levels a ramp climbs from 0 to 1. Columns that interpolate
        # between levels are sums of ramps, so one matrix product codes all factors at once.
        owners: list[int] = []
        starts: list[float] = []
        widths: list[float] = []
        rises = []
        self._lowest = np.zeros(len(self.terms))
        self._lowest[self.constants] = not self.study.pick_one
        self._continuous = []
        for f, factor in enumerate(self.study.factors):
            if factor.continuous:
                self._continuous.append((f, factor, self.factor_columns[f]))
                continue
            order = np.argsort(factor.level_values)
            knots = factor.level_values[order]
            table = np.zeros((len(order), len(self.terms)))
            table[:, self.factor_columns[f]] = level_table(factor)[order]
            self._lowest += table[0]
            owners += [f] * (len(order) - 1)
            starts.extend(knots[:-1])
            widths.extend(np.diff(knots))
            rises.append(np.diff(table, axis=0))
        self._owners = np.array(owners, dtype=np.int64)
        self._starts, self._widths = np.array(starts), np.array(widths)
        self._rises = np.concatenate(rises) if rises else np.zeros((0, len(self.terms)))

    def profile_rows(self, values: Floats) -> Floats:
        """(..., K) rows of known (..., F) profiles. Option constants are left at zero."""
        ramps = (values.take(self._owners, axis=-1) - self._starts) / self._widths
        np.minimum(np.maximum(ramps, 0.0, out=ramps), 1.0, out=ramps)
        x: Floats = ramps @ self._rises + self._lowest
        for f, factor, columns in self._continuous:
            x[..., columns] = _continuous_columns(factor, values[..., f])
        if len(self.products):
            first, second = self.products.T
            x[..., -len(self.products) :] = x[..., first] * x[..., second]
        return x

    def matrix(self, values: Floats) -> Floats:
        """The design matrix: (N, K) for yes/no; (N, J, K) for pick-one, plus the opt-out's row."""
        x = self.profile_rows(values)
        if not self.study.pick_one:
            return x
        if isinstance(self.study.options, tuple):
            others = np.arange(len(self.study.options) - 1)
            x[..., others + 1, others] = 1.0
        if self.study.opt_out:
            opt_out = np.zeros_like(x[..., :1, :])
            opt_out[..., self.constants.stop - 1] = 1.0
            x = np.concatenate([x, opt_out], axis=-2)
        return x


def level_table(factor: Factor) -> Floats:
    """(L, k) the factor's own columns at each of its levels."""
    count = len(factor.levels)
    if factor.continuous:
        return _continuous_columns(factor, factor.level_values)
    if factor.coding == "steps":
        return np.arange(count, dtype=np.float64)[:, None]
    return np.eye(count)[:, 1:]


def count_terms(study: Study) -> int:
    """K, without building anything of that size."""
    own = {factor.id: len(_factor_terms(factor)) for factor in study.factors}
    crossed = sum(own[a] * own[b] for a, b in study.interactions)
    return len(_constant_terms(study)) + sum(own.values()) + crossed


def _continuous_columns(factor: Factor, values: Floats) -> Floats:
    ends = factor.level_values
    v = np.clip(values, ends.min(), ends.max())[..., None]
    if factor.coding == "quadratic":
        return np.concatenate([v, v * v], axis=-1)
    return np.log(v) if factor.coding == "log" else v


def _constant_terms(study: Study) -> list[str]:
    if not study.pick_one:
        return ["constant"]
    first = 1 if isinstance(study.options, tuple) else len(study.option_names)
    return [f"option={name}" for name in study.choices[first:]]


def _factor_terms(factor: Factor) -> list[str]:
    if factor.coding == "levels":
        return [f"{factor.id}={name}" for name in factor.level_names[1:]]
    return [factor.id, f"{factor.id}^2"] if factor.coding == "quadratic" else [factor.id]


def _span(columns: slice) -> range:
    return range(columns.start, columns.stop)

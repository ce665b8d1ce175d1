"""Split a linear utility among the factors, against each factor's average level."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from panelwise_analysis.models.level_functions import Pair
from panelwise_design import Coding
from panelwise_design.arrays import Floats


def average_row(coding: Coding) -> Floats:
    """(K,) the mean row over all combinations of levels. Its constants are the first profile's."""
    row = np.zeros(len(coding.terms))
    row[coding.constants] = coding.kind.constant_rows[coding.kind.profiled][0]
    for table, columns in zip(coding.tables, coding.factor_columns, strict=True):
        row[columns] = table.mean(axis=0).repeat(coding.sets)
    if len(coding.products):
        row[-len(coding.products) :] = row[coding.products].prod(axis=1)
    return row


def shapley_matrix(coding: Coding, weights: Floats) -> Floats:
    """(K, F) such that `(x - average_row) @ matrix` is each factor's Shapley value.

    Of a product `w·a·b`, the first factor gets `w (a - ā)(b + b̄) / 2`, which is linear in the
    columns `a`, `b` and `a·b`.
    """
    matrix = np.zeros((len(coding.terms), len(coding.factor_columns)))
    for f, columns in enumerate(coding.factor_columns):
        matrix[columns, f] = weights[columns]
    average, start = average_row(coding), len(coding.terms) - len(coding.products)
    for pair in coding.interactions:
        for k in range(pair.columns.start, pair.columns.stop):
            a, b = coding.products[k - start]
            for f, sign in ((pair.first, 1), (pair.second, -1)):
                matrix[k, f] += weights[k] / 2
                matrix[a, f] += sign * weights[k] * average[b] / 2
                matrix[b, f] -= sign * weights[k] * average[a] / 2
    return matrix


class Effects(NamedTuple):
    """One factor's centred effects, at its L asked levels."""

    main: Floats
    """(..., L) averaged over the other factors."""
    crossed: dict[int, Floats]
    """For each factor that it interacts with, (..., L, partner's L) what the pair adds to that."""

    def plus(self, other: "Effects") -> "Effects":
        partners = sorted(self.crossed | other.crossed)
        both = {g: self.crossed.get(g, 0.0) + other.crossed.get(g, 0.0) for g in partners}
        return Effects(self.main + other.main, {g: np.asarray(table) for g, table in both.items()})


def level_effects(coding: Coding, weights: Floats, f: int) -> Effects:
    """Under (..., T) weights."""
    own = _centred(coding.tables[f])
    main, crossed = weights[..., coding.factor_columns[f]] @ own.T, {}
    for pair in coding.interactions:
        if f not in (pair.first, pair.second):
            continue
        first, second = coding.tables[pair.first], coding.tables[pair.second]
        table = weights[..., pair.columns].reshape(*main.shape[:-1], -1, second.shape[1])
        table, partner = (table, second) if f == pair.first else (table.swapaxes(-1, -2), first)
        main = main + (table @ partner.mean(axis=0)) @ own.T
        crossed[pair.first + pair.second - f] = own @ table @ _centred(partner).T
    return Effects(main, crossed)


def product_effects(pairs: Sequence[Pair], weights: Floats, f: int, levels: int) -> Effects:
    """Of Q products under (..., Q) weights."""
    found = Effects(np.zeros((*weights.shape[:-1], levels)), {})
    for q, pair in enumerate(pairs):
        for (factor, table), (partner, other) in (pair, pair[::-1]):
            if factor == f and np.ptp(table):
                own = weights[..., q, None] * _centred(table)
                crossed = {partner: own[..., None] * _centred(other)} if np.ptp(other) else {}
                found = found.plus(Effects(own * other.mean(), crossed))
    return found


def _centred(table: Floats) -> Floats:
    centred: Floats = table - table.mean(axis=0)
    return centred

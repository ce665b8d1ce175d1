"""Split a linear utility among the factors, against each factor's average level."""

import numpy as np

from panelwise_design import Coding
from panelwise_design.arrays import Floats


def average_row(coding: Coding) -> Floats:
    """(K,) the mean row over all combinations of levels. Its constants are the first profile's."""
    row = np.zeros(len(coding.terms))
    row[coding.constants] = coding.kind.constant_rows[coding.kind.profiled][0]
    for table, columns in zip(coding.tables, coding.factor_columns, strict=True):
        row[columns] = table.mean(axis=0)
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


def level_effects(coding: Coding, weights: Floats, f: int) -> tuple[Floats, list[Floats]]:
    """A factor's centred effects under (..., T) weights.

    First (..., L) at each asked level, averaged over the other factors; then for each of its
    interactions (..., L, partner's L), what the pair adds to that.
    """
    own = _centred(coding.tables[f])
    main, crossed = weights[..., coding.factor_columns[f]] @ own.T, []
    for pair in coding.interactions:
        if f not in (pair.first, pair.second):
            continue
        first, second = coding.tables[pair.first], coding.tables[pair.second]
        table = weights[..., pair.columns].reshape(*main.shape[:-1], -1, second.shape[1])
        table, partner = (table, second) if f == pair.first else (table.swapaxes(-1, -2), first)
        main = main + (table @ partner.mean(axis=0)) @ own.T
        crossed.append(own @ table @ _centred(partner).T)
    return main, crossed


def _centred(table: Floats) -> Floats:
    centred: Floats = table - table.mean(axis=0)
    return centred

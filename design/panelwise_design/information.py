"""The D-error of a set of scenarios, from the information that their kind of answer gives."""

import numpy as np

from panelwise_design.arrays import Floats, Ints
from panelwise_design.coding import Coding

_CELLS_AT_ONCE = 2_000_000


class Basis:
    """A study's model in columns of like size, whatever the units of its factors.

    Grams and grams squared give an information matrix that cannot be inverted accurately, so
    each continuous factor's columns are centred and made orthonormal over its levels. The
    study's own contrasts are ours times `transform`, which is triangular.
    """

    def __init__(self, coding: Coding):
        self.coding, self.kind = coding, coding.kind
        whole, study, coding = coding, coding.study, coding.per_answer
        terms = len(coding.terms)
        self.rows = len(self.kind.search_rows(np.zeros((len(study.choices) - 1, 1))))
        self._owners = np.zeros(terms, dtype=np.int64)
        self._table = np.zeros((terms, max(len(factor.levels) for factor in study.factors)))
        self._starts = np.arange(terms) * self._table.shape[1]
        # Row K stands for a column of ones, which centring brings in.
        expansion = np.eye(terms + 1, terms)
        for f, (factor, own) in enumerate(zip(coding.factors, coding.factor_columns, strict=True)):
            table = coding.tables[f]
            if factor.continuous:
                mean = table.mean(axis=0)
                q, r = np.linalg.qr((table - mean) / np.sqrt(len(table)))
                table, expansion[own, own], expansion[terms, own] = q * np.sqrt(len(table)), r, mean
            self._owners[own] = f
            self._table[own, coding.asked[f]] = table.T
        crossed = slice(terms - len(coding.products), terms)
        first, second = coding.products.T
        for k, (a, b) in enumerate(coding.products, crossed.start):
            one, other = expansion[:, a], expansion[:, b]
            expansion[:, k] = one * other[terms] + other * one[terms]
            expansion[terms, k] /= 2
            expansion[crossed, k] = one[first] * other[second]
        self.transform = expansion[:terms]
        self.transform[coding.constants] += np.outer(coding.kind.level, expansion[terms])
        self.transform = whole.for_every_set(self.transform)
        self._owners = self._owners.repeat(whole.sets)
        self._starts = self._starts.repeat(whole.sets)

    def contrasts(self, levels: Ints) -> Floats:
        """(..., R, K) of (..., J, F) levels."""
        x = self._table.take(levels.take(self._owners, axis=-1) + self._starts)
        if len(products := self.coding.products):
            x[..., -len(products) :] = x[..., products[:, 0]] * x[..., products[:, 1]]
        return self.kind.contrasts(x)

    def weights(self, own: Floats) -> Floats:
        """(D, K) weights of the study's own terms, for these columns."""
        return self.kind.in_order(own) @ self.transform.T

    def log_d_error(self, contrasts: Floats, own_weights: Floats) -> float:
        """The mean over (D, K) draws of log det(I)^(−1/K), in the study's own terms."""
        weights = self.weights(own_weights)
        terms = weights.shape[1]
        step = max(1, _CELLS_AT_ONCE // max(contrasts.size, terms**2))
        total = 0.0
        for start in range(0, len(weights), step):
            utilities = contrasts @ weights[start : start + step].T
            signs, logs = np.linalg.slogdet(self.kind.information(contrasts, utilities))
            total += np.where(signs > 0, logs, -np.inf).sum()
        units = 2 * np.log(np.abs(self.transform.diagonal())).sum()
        return float(-(total / len(weights) + units) / terms)

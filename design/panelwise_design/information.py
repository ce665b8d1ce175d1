"""The logit's Fisher information, for yes/no and pick-one studies alike.

A scenario is R contrasts: each choice's row minus the last choice's. A yes/no scenario has one,
yes against no.
"""

import numpy as np

from panelwise_design.arrays import Floats, Ints
from panelwise_design.coding import Coding, level_table

_CELLS_AT_ONCE = 2_000_000


class Basis:
    """A study's model in columns of like size, whatever the units of its factors.

    Grams and grams squared give an information matrix that cannot be inverted accurately, so
    each continuous factor's columns are centred and made orthonormal over its levels. The
    study's own contrasts are ours times `transform`, which is triangular.
    """

    def __init__(self, coding: Coding):
        self.coding = coding
        study, terms = coding.study, len(coding.terms)
        self.options = len(study.option_names) or 1
        self.rows = len(study.choices) - 1
        self._owners = np.zeros(terms, dtype=np.int64)
        self._table = np.zeros((terms, max(len(factor.levels) for factor in study.factors)))
        self._starts = np.arange(terms) * self._table.shape[1]
        # Row K stands for a column of ones, which centring brings in.
        expansion = np.eye(terms + 1, terms)
        for f, (factor, own) in enumerate(zip(study.factors, coding.factor_columns, strict=True)):
            table = level_table(factor)
            if factor.continuous:
                mean = table.mean(axis=0)
                q, r = np.linalg.qr((table - mean) / np.sqrt(len(table)))
                table, expansion[own, own], expansion[terms, own] = q * np.sqrt(len(table)), r, mean
            self._owners[own] = f
            self._table[own, : len(table)] = table.T
        crossed = slice(terms - len(coding.products), terms)
        first, second = coding.products.T
        for k, (a, b) in enumerate(coding.products, crossed.start):
            one, other = expansion[:, a], expansion[:, b]
            expansion[:, k] = one * other[terms] + other * one[terms]
            expansion[terms, k] /= 2
            expansion[crossed, k] = one[first] * other[second]
        any_scenario = study.values(np.zeros((1, self.options, len(study.factors)), dtype=np.int64))
        constants = coding.matrix(any_scenario)[0, :, coding.constants]
        self._constants = constants[:-1] - constants[-1] if study.pick_one else constants
        self.transform = expansion[:terms]
        if not study.pick_one:
            self.transform[0] += expansion[terms]
        elif study.opt_out:
            self.transform[coding.constants.stop - 1] -= expansion[terms]

    def contrasts(self, levels: Ints) -> Floats:
        """(..., R, K) of (..., J, F) levels, where a yes/no scenario has J = 1."""
        x = self._table.take(levels.take(self._owners, axis=-1) + self._starts)
        if len(products := self.coding.products):
            x[..., -len(products) :] = x[..., products[:, 0]] * x[..., products[:, 1]]
        if self.rows < self.options:
            x = x[..., :-1, :] - x[..., -1:, :]
        x[..., self.coding.constants] = self._constants
        return x

    def weights(self, own: Floats) -> Floats:
        """(D, K) weights of the study's own terms, for these columns."""
        return own @ self.transform.T

    def log_d_error(self, contrasts: Floats, own_weights: Floats) -> float:
        """The mean over (D, K) draws of log det(I)^(−1/K), in the study's own terms."""
        weights = self.weights(own_weights)
        terms = weights.shape[1]
        step = max(1, _CELLS_AT_ONCE // max(contrasts.size, terms**2))
        total = 0.0
        for start in range(0, len(weights), step):
            utilities = contrasts @ weights[start : start + step].T
            signs, logs = np.linalg.slogdet(information(contrasts, utilities))
            total += np.where(signs > 0, logs, -np.inf).sum()
        units = 2 * np.log(np.abs(self.transform.diagonal())).sum()
        return float(-(total / len(weights) + units) / terms)


def choice_shares(utilities: Floats) -> Floats:
    """(N, R + 1, D) logit probabilities from the (N, R, D) utilities of the contrasts."""
    full = np.concatenate([utilities, np.zeros_like(utilities[:, :1])], axis=1)
    odds = np.exp(full - full.max(axis=1, keepdims=True))
    shares: Floats = odds / odds.sum(axis=1, keepdims=True)
    return shares


def information(contrasts: Floats, utilities: Floats) -> Floats:
    """(D, K, K) the information in one answer to each scenario, given (N, R, D) utilities."""
    count, rows, terms = contrasts.shape
    shares = np.maximum(choice_shares(utilities), 1e-300).transpose(2, 0, 1)[..., None]
    # A scenario's information is the covariance of its rows. Built up a row at a time (Welford),
    # it is a sum of R squares, with no cancellation where one choice is all but certain.
    roots = np.empty((len(shares), count, rows, terms))
    mean, seen = np.zeros((1, 1, 1)), shares[:, :, rows]
    for j in range(rows):
        gap, part = contrasts[:, j] - mean, shares[:, :, j] / (seen + shares[:, :, j])
        roots[:, :, j] = gap * np.sqrt(seen * part)
        if j + 1 < rows:
            mean, seen = mean + gap * part, seen + shares[:, :, j]
    flat = roots.reshape(len(shares), -1, terms)
    return flat.transpose(0, 2, 1) @ flat

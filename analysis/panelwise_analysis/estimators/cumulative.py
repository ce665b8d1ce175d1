"""The cumulative logit's likelihood, as a product of three factors that have one form.

An answer lies above one cut and below the next. If their log-odds are a and b, its probability is
expit(a) · expit(−b) · (1 − exp(b − a)). Each factor is (1 + σ exp(u))^−σ, where u is linear in the
weights: two are yes/no answers (σ = 1), and the third is the *gap* between the cuts (σ = −1). The
lowest and the highest answer lack two of them (σ = 0).

A *cell* is one answer to one scenario, however many gave it. There are C.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from panelwise_analysis.estimators.logit import Softmax
from panelwise_analysis.models.families.cumulative import FAR
from panelwise_analysis.numerics.optimiser import inverse_root, is_positive_definite, solve
from panelwise_design.arrays import Floats, Ints

_LARGEST_UTILITY = 300.0


def factors(rows: Floats, constants: int) -> tuple[Floats, Floats]:
    """The (C, 3, K) rows that give each u, and their (C, 3) σ, from the family's `answer_rows`."""
    present = np.abs(rows[..., :constants]).max(axis=2) < FAR / 2
    signs = np.column_stack([present, -1.0 * present.all(axis=1)])
    every = np.concatenate([rows, rows.sum(axis=1, keepdims=True)], axis=1)
    return every * np.abs(signs)[..., None], signs


@dataclass(frozen=True)
class CumulativeLogit(Softmax):
    """Each cell stands as a scenario with one choice, so that `counts` are (C, 1).

    `utilities` and `jacobian` are those of its three factors. The information is the observed one.
    """

    signs: Floats
    """(C, 3)"""

    @cached_property
    def _odds(self) -> Floats:
        return np.exp(np.minimum(self.utilities, _LARGEST_UTILITY))

    @cached_property
    def _slopes(self) -> Floats:
        """(C, 3) of minus the log of each factor."""
        return np.abs(self.signs) * self._odds / (1 + self.signs * self._odds)

    @cached_property
    def _bends(self) -> Floats:
        return self._slopes * (1 - self.signs * self._slopes)

    @cached_property
    def log_probabilities(self) -> Floats:
        return np.asarray(-np.vecdot(self.signs, np.log1p(self.signs * self._odds))[:, None])

    @cached_property
    def scores(self) -> Floats:
        return -self._slopes[:, None] @ self.jacobian

    @cached_property
    def expected(self) -> Floats:
        return self.counts

    @cached_property
    def information(self) -> Floats:
        return _squares(self.jacobian, self.counts * self._bends)

    def information_in(self, scenarios: Ints) -> Floats:
        return _squares(self.jacobian[scenarios], self._bends[scenarios])

    @cached_property
    def firth_information(self) -> Floats:
        """Without the gaps: their information grows as they close, so a penalty would shut them."""
        return _squares(self.jacobian[:, :2], self.counts * self._bends[:, :2])

    @cached_property
    def firth_scores(self) -> Floats:
        rows = self.jacobian[:, :2]
        leverage = np.square(rows @ inverse_root(self.firth_information)).sum(axis=2)
        pull = leverage * (self._bends * (0.5 - self._slopes))[:, :2]
        return np.asarray((pull[:, None] @ rows)[:, 0])

    def is_surely_finite(self) -> bool:
        """By the logit's argument: one more Newton step would leave every slope positive."""
        if not is_positive_definite(self.information):
            return False
        moved = self.jacobian @ solve(self.information, self.gradient)
        solid = self.counts * self._slopes > 1e-8
        shift = np.abs(moved * (1 - self.signs * self._slopes))[self.counts[:, 0] > 0]
        return shift.max() <= 0.1 and is_positive_definite(
            _squares(self.jacobian, solid.astype(float))
        )


def _squares(rows: Floats, weights: Floats) -> Floats:
    flat = rows.reshape(-1, rows.shape[-1])
    return (flat.T * weights.ravel()) @ flat

"""The cumulative logit's likelihood of all answers, laid out as `TiledLogit` is."""

from typing import Self, TypeVar

import numpy as np

from panelwise_analysis.models.families.cuts import Cuts
from panelwise_analysis.models.families.tiled_logit import TiledLogit
from panelwise_design.arrays import Floats, Ints, Singles

_Array = TypeVar("_Array", Floats, Singles)
_LARGEST_EXPONENT = 30.0
_NARROWEST = 1e-6


class TiledCumulative(TiledLogit):
    """An answer has two rows, and an expert's weights are effects in the free form of `Cuts`.

    A random answer gives each of the N answers with a chance of its own. So that one floor still
    serves, `chances` are divided by the (N,) `breadth`: that chance, times the number of choices.
    """

    def __init__(self, rows: Floats, expert: Ints, cuts: Cuts, breadth: Floats):
        super().__init__(rows, expert)
        self._cuts, self._breadth = cuts, breadth.astype(np.float32)
        shape = (len(self._rows), 1, 1, self._rows.shape[1] // 2)
        self._tiled_breadth = np.ones(shape, np.float32)
        self._tiled_breadth[self._tile, 0, 0, self._place] = breadth

    def given(self, offset: Singles, floor: Singles) -> Self:
        given = super().given(offset, floor)
        given._floor = given._floor * self._tiled_breadth
        return given

    def chances(self, utility: Singles) -> Singles:
        return self._probabilities(utility) / self._breadth

    def shares(self, utility: Singles, floor: Singles) -> Singles:
        return self._slopes(utility, floor * self._breadth)

    def curvature(self, shares: Singles) -> Singles:
        own, together = curvatures(shares[:, :, 0], shares[:, :, 1])
        matrix = together.mean(axis=1)[:, None, None] * np.ones((2, 2, 1), np.float32)
        matrix[:, range(2), range(2)] += own.mean(axis=2).swapaxes(0, 1)
        return np.asarray(matrix)

    def gradient(self, weights: Singles) -> Singles:
        return self._cuts.free_gradient(weights, super().gradient(weights))

    def _product(self, weights: Singles) -> Singles:
        return super()._product(self._cuts.linear(weights))

    def _rows_near(self, weights: Singles) -> Singles:
        return self._rows @ self._by_tile(self._cuts.slopes(weights.mean(axis=1)))

    @staticmethod
    def _probabilities(utility: Singles) -> Singles:
        return _parts(utility)[0][..., 0, :]

    @staticmethod
    def _slopes(utility: Singles, floor: Singles) -> Singles:
        return slopes(utility, floor)


def slopes(utility: _Array, floor: _Array | float = 0.0) -> _Array:
    """(..., 2, N) of minus the logarithm of an answer's probability plus a floor."""
    probability, beyond, narrowness = _parts(utility)
    beyond += narrowness
    beyond *= probability / (probability + floor)
    return beyond


def curvatures(lower: _Array, upper: _Array) -> tuple[_Array, _Array]:
    """From the two `slopes`: (2, ...) of each row alone, and (...) of their sum."""
    together = lower * upper
    beyond = np.stack([lower, upper]) - 2 * together / (1 + np.sqrt(1 + 4 * together))
    return np.maximum(beyond * (1 - beyond), 0), together


def _parts(utility: _Array) -> tuple[_Array, _Array, _Array]:
    """The probability, the (..., 2, N) chances of a lower and of a higher answer, and the slope
    of its logarithm in the distance between the two cuts."""
    odds = np.exp(np.minimum(np.maximum(utility, -_LARGEST_EXPONENT), _LARGEST_EXPONENT))
    odds *= utility > -_LARGEST_EXPONENT
    both = odds[..., :1, :] * odds[..., 1:, :]
    between, within = np.maximum(1 - both, _NARROWEST), 1 / (1 + odds)
    odds *= within
    return between * within[..., :1, :] * within[..., 1:, :], odds, np.minimum(both, 1) / between

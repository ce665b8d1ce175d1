"""The logit likelihood of all answers, for several chains' weights of every expert at once."""

from copy import copy
from typing import Self

import numpy as np

from panelwise_design.arrays import Floats, Ints, Singles

_LARGEST_EXPONENT = np.float32(30.0)


class TiledLogit:
    """Answers packed in tiles of equal length, each of one expert, for batched matrix products.

    `rows` are (N, R, K), against the choice that was made. A tile is filled up with zero rows,
    which add only a constant to the log-likelihood. An answer's likelihood is in proportion to its
    logit probability plus a *floor*: the odds of a lapse, over the number of choices.
    """

    def __init__(self, rows: Floats, expert: Ints):
        count, self._others, width = rows.shape
        answered = np.bincount(expert)
        self.experts = len(answered)
        longest = int(answered.max())
        length = longest if longest * self.experts <= 2 * count else -(-count // self.experts)
        length += -length % 4  # Whole vector registers make the products a third quicker.
        tiles = -(-answered // length)
        self._first = np.cumsum(tiles) - tiles
        self._owner = None if length >= longest else np.repeat(np.arange(self.experts), tiles)
        order = np.argsort(expert, kind="stable")
        place = np.empty(count, dtype=np.int64)
        place[order] = np.arange(count) - np.repeat(np.cumsum(answered) - answered, answered)
        self._tile, self._place = self._first[expert] + place // length, place % length
        packed = np.zeros((tiles.sum(), self._others, length, width), dtype=np.float32)
        packed[self._tile, :, self._place] = rows
        self._rows = packed.reshape(len(packed), -1, width)
        self._offset = self._floor = np.zeros((1, 1, 1, 1), dtype=np.float32)

    def given(self, offset: Singles, floor: Singles) -> Self:
        """With (C, R, N) added to the utilities, and each expert's (C, E) floor."""
        given, length = copy(self), self._rows.shape[1] // self._others
        given._offset = np.zeros((len(self._rows), len(offset), self._others, length), np.float32)
        given._offset[self._tile, :, :, self._place] = offset.transpose(2, 0, 1)
        given._floor = self._by_tile(floor.T)[..., None, None]
        return given

    def utilities(self, weights: Singles) -> Singles:
        """(C, R, N) of (E, C, K) weights, in the order of the answers and without an offset."""
        return self._product(weights)[self._tile, :, :, self._place].transpose(1, 2, 0).copy()

    def chances(self, utility: Singles) -> Singles:
        """(..., N) the logit probability of what was answered, from (..., R, N) utilities."""
        return self._probabilities(utility)

    def shares(self, utility: Singles, floor: Singles) -> Singles:
        """(..., R, N) the slopes of minus the log-likelihood in these utilities."""
        return self._slopes(utility, floor)

    def curvature(self, shares: Singles) -> Singles:
        """(·, R, R, N) the information in the utilities, over the chains of (·, C, R, N) shares."""
        mixing: Singles = -np.einsum("ecrt,ecst->erst", shares, shares) / shares.shape[1]
        mixing[:, range(self._others), range(self._others)] += shares.mean(axis=1)
        return mixing

    def energy(self, weights: Singles) -> Floats:
        """(C,) minus the log-likelihood of (E, C, K) weights, up to a constant."""
        chances = self._probabilities(self._product(weights) + self._offset)
        logs = np.log(chances + self._floor[..., 0, :])
        energy: Floats = -logs.sum(axis=2).sum(axis=0, dtype=np.float64)
        return energy

    def gradient(self, weights: Singles) -> Singles:
        """(E, C, K) of `energy`."""
        shares = self._shares(weights)
        return self._by_expert(shares.reshape(*shares.shape[:2], -1) @ self._rows)

    def information(self, weights: Singles) -> tuple[Floats, Floats]:
        """The (K, K) information of all experts and each one's (E, K) diagonal, over chains."""
        mixing, rows = self.curvature(self._shares(weights)), self._rows_near(weights)
        by_row = rows.reshape(len(rows), self._others, -1, rows.shape[2])
        weighted = np.einsum("erst,estk->ertk", mixing, by_row).reshape(rows.shape)
        whole = np.tensordot(weighted.astype(float), rows, axes=([0, 1], [0, 1]))
        return whole, self._by_expert((weighted * rows).sum(axis=1)).astype(float)

    @staticmethod
    def _probabilities(utility: Singles) -> Singles:
        return np.reciprocal(_odds(utility)[1][..., 0, :])

    @staticmethod
    def _slopes(utility: Singles, floor: Singles) -> Singles:
        odds, total = _odds(utility)
        odds /= total * (1 + floor * total)
        return odds

    def _rows_near(self, weights: Singles) -> Singles:
        """The slopes of the utilities in these weights."""
        return self._rows

    def _product(self, weights: Singles) -> Singles:
        utility = self._by_tile(weights) @ self._rows.mT
        return utility.reshape(*utility.shape[:2], self._others, -1)

    def _shares(self, weights: Singles) -> Singles:
        return self._slopes(self._product(weights) + self._offset, self._floor)

    def _by_tile(self, by_expert: Singles) -> Singles:
        return by_expert if self._owner is None else by_expert[self._owner]

    def _by_expert(self, by_tile: Singles) -> Singles:
        return by_tile if self._owner is None else np.add.reduceat(by_tile, self._first)


def _odds(utility: Singles) -> tuple[Singles, Singles]:
    """Of each other choice against the one that was made, and (..., 1, N) one plus their sum."""
    odds = np.minimum(utility, _LARGEST_EXPONENT)
    # Without a lower limit a veto would give numbers so small that they are slow to work with.
    np.exp(np.maximum(odds, -_LARGEST_EXPONENT, out=odds), out=odds)
    return odds, 1 + (odds if odds.shape[-2] == 1 else odds.sum(axis=-2, keepdims=True))

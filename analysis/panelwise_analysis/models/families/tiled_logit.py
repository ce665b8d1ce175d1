"""The logit likelihood of all answers, for several chains' weights of every expert at once."""

import numpy as np
from numpy.typing import NDArray

from panelwise_design.arrays import Floats, Ints

Singles = NDArray[np.float32]
"""Single precision halves the memory traffic, which is what a large panel's gradient costs."""

_LARGEST_EXPONENT = np.float32(80.0)


class TiledLogit:
    """Answers packed in tiles of equal length, each of one expert, for batched matrix products.

    `rows` are (N, R, K), against the choice that was made. A tile is filled up with zero rows,
    which add only a constant to the log-likelihood.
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
        place = np.arange(count) - np.repeat(np.cumsum(answered) - answered, answered)
        packed = np.zeros((tiles.sum(), self._others, length, width), dtype=np.float32)
        tile = self._first[expert[order]] + place // length
        packed[tile, :, place % length] = rows[order]
        self._rows = packed.reshape(len(packed), -1, width)

    def energy(self, weights: Singles) -> Floats:
        """(C,) minus the log-likelihood of (E, C, K) weights, up to a constant."""
        utility = self._utility(weights)
        top = np.maximum(utility.max(axis=2), 0)
        total = np.exp(-top) + np.exp(utility - top[:, :, None]).sum(axis=2)
        energy: Floats = (top + np.log(total)).sum(axis=2).sum(axis=0, dtype=np.float64)
        return energy

    def gradient(self, weights: Singles) -> Singles:
        """(E, C, K) of `energy`."""
        shares = self._shares(weights)
        return self._by_expert(shares.reshape(*shares.shape[:2], -1) @ self._rows)

    def information(self, weights: Singles) -> tuple[Floats, Floats]:
        """The (K, K) information of all experts and each one's (E, K) diagonal, over chains."""
        shares = self._shares(weights)
        rows = self._rows.reshape(len(shares), self._others, -1, self._rows.shape[2])
        mixing = -np.einsum("ecrt,ecst->erst", shares, shares) / shares.shape[1]
        mixing[:, range(self._others), range(self._others)] += shares.mean(axis=1)
        weighted = np.einsum("erst,estk->ertk", mixing, rows).reshape(self._rows.shape)
        whole = np.tensordot(weighted.astype(float), self._rows, axes=([0, 1], [0, 1]))
        return whole, self._by_expert((weighted * self._rows).sum(axis=1)).astype(float)

    def _utility(self, weights: Singles) -> Singles:
        utility = (weights if self._owner is None else weights[self._owner]) @ self._rows.mT
        return utility.reshape(*utility.shape[:2], self._others, -1)

    def _shares(self, weights: Singles) -> Singles:
        odds = self._utility(weights)
        np.exp(np.minimum(odds, _LARGEST_EXPONENT, out=odds), out=odds)
        odds /= 1 + (odds if self._others == 1 else odds.sum(axis=2, keepdims=True))
        return odds

    def _by_expert(self, by_tile: Singles) -> Singles:
        return by_tile if self._owner is None else np.add.reduceat(by_tile, self._first)

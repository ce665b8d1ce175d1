"""What a design loses, in log-determinant, for rare levels and for blocks that differ."""

import numpy as np

from panelwise_design.arrays import Floats, Ints

_SHORTFALL = 5.0
"""For each showing that a level is short: more than a showing costs, and less than it costs to
leave a weight undetermined."""
_UNEVENNESS = 1.2
"""Times the squared differences in level counts between blocks, per profile. On the NEC study this
evens the counts to within one or two, for about 2% of D-efficiency."""


class Balance:
    """Counts of all C levels in (N, J, F) `levels`, kept up to date as scenarios change."""

    def __init__(self, levels: Ints, block: Ints, floors: Ints):
        self._floors, self._options = floors[floors >= 0], levels.shape[1]
        widths = (floors >= 0).sum(axis=1)
        self._first_cells = widths.cumsum() - widths
        self._weight = _UNEVENNESS / (len(levels) * self._options)
        self._counts = np.zeros((block.max() + 1, len(self._floors)))
        np.add.at(self._counts, (block[:, None, None], levels + self._first_cells), 1)

    def loss(self) -> float:
        short = np.maximum(self._floors - self._counts.sum(axis=0), 0).sum()
        uneven = np.square(self._counts - self._counts.mean(axis=0)).sum()
        return float(_SHORTFALL * short + self._weight * uneven)

    def changes(self, neighbours: Ints) -> Floats:
        """(C, S, M) how (S, M, J, F) neighbours' counts differ from those of each first one."""
        count, moves = neighbours.shape[:2]
        which = np.arange(count * moves).reshape(count, moves, 1, 1)
        cells = (neighbours + self._first_cells) * which.size + which
        shown = np.bincount(cells.ravel(), minlength=len(self._floors) * which.size)
        by_move: Floats = shown.reshape(-1, count, moves).astype(float)
        return by_move - by_move[..., :1]

    def costs(self, changes: Floats, block: Ints) -> Floats:
        """(S, M) what each of `changes`, to scenarios in these blocks, would add to the loss."""
        surplus = self._counts.sum(axis=0) - self._floors
        scarce = np.flatnonzero(surplus < self._options)
        short = np.maximum(-surplus[scarce, None, None] - changes[scarce], 0).sum(axis=0)
        costs: Floats = _SHORTFALL * (short - short[0, 0])
        if (blocks := len(self._counts)) > 1:
            excess = (self._counts - self._counts.mean(axis=0))[block]
            along = (excess[:, None] @ changes.transpose(1, 0, 2))[:, 0]
            squares = np.einsum("csm,csm->sm", changes, changes)
            costs += self._weight * (2 * along + (1 - 1 / blocks) * squares)
        return costs

    def record(self, change: Floats, block: int) -> None:
        self._counts[block] += change

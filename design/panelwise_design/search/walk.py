"""Tabu search (Glover): always make the best exchange, even a bad one, but do not undo it soon."""

import numpy as np

from panelwise_design.arrays import Floats, Ints
from panelwise_design.information import Basis
from panelwise_design.scenarios import ScenarioSpace
from panelwise_design.search.exchanges import Exchanges
from panelwise_design.search.moves import Moves

SHORTFALL_PENALTY = 5.0
"""What a design loses, in log-determinant, for each showing that a level is short. It is more than
a showing costs, and less than it costs to leave a weight undetermined."""
_UPHEAVAL = 3.0
"""No exchange may lose more than this, and one that gains more ends the round."""


class Walk:
    """A design of admissible scenarios, (N, J, F), that moves by one exchange at a time."""

    def __init__(
        self,
        basis: Basis,
        space: ScenarioSpace,
        levels: Ints,
        floors: Ints,
        avoid: Ints,
        rng: np.random.Generator,
    ):
        self._basis, self._space, self._floors, self._rng = basis, space, floors.ravel(), rng
        self._cells = np.arange(len(floors)) * floors.shape[1]
        self._avoid = set(map(space.key, avoid))
        self.step = 0
        self._tabu_until = np.zeros_like(levels)
        self.levels = levels.copy()

    def round(self, active: Ints, moves: Moves, weights: Floats, steps: int, tenure: int) -> Ints:
        """Make up to `steps` exchanges among the `active` scenarios; give the best design met."""
        basis, space, levels = self._basis, self._space, self.levels
        taken = set(map(space.key, levels)) | self._avoid
        surplus = space.level_counts(levels).ravel() - self._floors
        neighbours = moves.apply(levels[active])
        bias, until, changes = self._describe(active, neighbours)
        exchanges = Exchanges(basis.contrasts(levels), basis.contrasts(neighbours), weights)
        best, lead = levels.copy(), 0.0  # The lead is that of the best over the present design.
        for wait in self._rng.integers(tenure // 2, tenure * 3 // 2 + 1, size=steps).tolist():
            self.step += 1
            scores = exchanges.gains() + bias
            scarce = np.flatnonzero((surplus < space.options) & (self._floors > 0))
            short = np.maximum(-surplus[scarce, None, None] - changes[scarce], 0).sum(axis=0)
            relief = SHORTFALL_PENALTY * (short[0, 0] - short)
            scores += relief
            # A tabu move is allowed if it beats the best design of this round.
            scores[(until >= self.step) & (scores < lead + 1e-4)] = -np.inf
            while True:
                s, m = divmod(int(scores.argmax()), scores.shape[1])
                if not scores[s, m] > -_UPHEAVAL:
                    self.step += tenure
                    return best
                if (key := space.key(neighbours[s, m])) not in taken:
                    break
                scores[s, m] = bias[s, m] = -np.inf
            n, one = active[s], slice(s, s + 1)
            taken.discard(space.key(levels[n]))
            taken.add(key)
            self._tabu_until[n][levels[n] != neighbours[s, m]] = self.step + wait
            levels[n] = neighbours[s, m]
            surplus += changes[:, s, m]
            gain = exchanges.exchange(s, m)
            lead -= gain + relief[s, m]
            if lead < 0:
                best, lead = levels.copy(), 0.0
            if not abs(gain) < _UPHEAVAL:
                break  # The corrections to single precision are no longer accurate.
            neighbours[one] = moves.apply(levels[n : n + 1])
            bias[one], until[one], changes[:, one] = self._describe(active[one], neighbours[one])
            exchanges.offer(one, basis.contrasts(neighbours[one]))
        return best

    def _describe(self, active: Ints, neighbours: Ints) -> tuple[Floats, Ints, Ints]:
        """Three things about (S, M, J, F) neighbours.

        (S, M) −∞ where not admissible and else 0; (S, M) the step at which their tabu ends; and
        (F × L, S, M) the change in how often each level would be shown.
        """
        count, moves = neighbours.shape[:2]
        changed = (neighbours != neighbours[:, :1]).reshape(count, moves, -1)
        until = np.where(changed, self._tabu_until[active].reshape(count, 1, -1), -1).max(axis=2)
        flat = neighbours.reshape(count * moves, *neighbours.shape[2:])
        allowed = self._space.admissible(flat).reshape(count, moves) & (until >= 0)
        cells = (flat + self._cells) * len(flat) + np.arange(len(flat))[:, None, None]
        shown = np.bincount(cells.ravel(), minlength=len(self._floors) * len(flat))
        shown = shown.reshape(-1, count, moves)
        return np.where(allowed, 0.0, -np.inf), until, shown - shown[..., :1]

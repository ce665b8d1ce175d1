"""Tabu search (Glover): always make the best exchange, even a bad one, but do not undo it soon."""

import numpy as np

from panelwise_design.arrays import Floats, Ints
from panelwise_design.search.exchanges import Exchanges
from panelwise_design.search.goal import Goal
from panelwise_design.search.moves import Moves

_UPHEAVAL = 3.0
"""No exchange may lose more log-determinant than this, and one that gains more ends the round."""
_NOISE = 1e-4


class TabuSearch:
    """A design of admissible scenarios, (N, J, F), that moves by one exchange at a time."""

    def __init__(self, goal: Goal, levels: Ints, avoid: Ints, rng: np.random.Generator):
        self._goal, self._rng = goal, rng
        self._avoid = set(map(goal.space.key, avoid))
        self._tabu_until = np.zeros_like(levels)
        self.levels = levels.copy()
        self.step = 0

    def round(self, active: Ints, moves: Moves, weights: Floats, steps: int, tenure: int) -> Ints:
        """Make up to `steps` exchanges among the `active` scenarios; give the best design met."""
        basis, space, levels = self._goal.basis, self._goal.space, self.levels
        balance, block = self._goal.balance(levels), self._goal.block[active]
        taken = set(map(space.key, levels)) | self._avoid
        neighbours = moves.apply(levels[active])
        bars, until = self._restrictions(active, neighbours)
        changes = balance.changes(neighbours)
        exchanges = Exchanges(
            basis.kind, basis.contrasts(levels), basis.contrasts(neighbours), weights
        )
        best, lead = levels.copy(), 0.0  # The lead is that of the best over the present design.
        for wait in self._rng.integers(tenure // 2, tenure * 3 // 2 + 1, size=steps).tolist():
            self.step += 1
            costs = balance.costs(changes, block)
            scores = exchanges.gains() - costs + bars
            # A tabu move is allowed if it beats the best design of this round.
            scores[(until >= self.step) & (scores < lead + _NOISE)] = -np.inf
            while True:
                s, m = divmod(int(scores.argmax()), scores.shape[1])
                if not scores[s, m] > -_UPHEAVAL:
                    self.step += tenure
                    return best
                if (key := space.key(neighbours[s, m])) not in taken:
                    break
                scores[s, m] = bars[s, m] = -np.inf
            n, one = active[s], slice(s, s + 1)
            taken.discard(space.key(levels[n]))
            taken.add(key)
            self._tabu_until[n][levels[n] != neighbours[s, m]] = self.step + wait
            levels[n] = neighbours[s, m]
            balance.record(changes[:, s, m], block[s])
            gain = exchanges.exchange(s, m)
            lead -= gain - costs[s, m]
            if lead < 0:
                best, lead = levels.copy(), 0.0
            if not abs(gain) < _UPHEAVAL:
                break  # Corrections in single precision would no longer be accurate.
            neighbours[one] = moves.apply(levels[n : n + 1])
            bars[one], until[one] = self._restrictions(active[one], neighbours[one])
            changes[:, one] = balance.changes(neighbours[one])
            exchanges.offer(one, basis.contrasts(neighbours[one]))
        return best

    def _restrictions(self, active: Ints, neighbours: Ints) -> tuple[Floats, Ints]:
        """(S, M) −∞ for a neighbour that is not admissible, else 0; and when its tabu ends."""
        count, moves, *shape = neighbours.shape
        changed = (neighbours != neighbours[:, :1]).reshape(count, moves, -1)
        until = np.where(changed, self._tabu_until[active].reshape(count, 1, -1), -1).max(axis=2)
        admissible = self._goal.space.admissible(neighbours.reshape(-1, *shape))
        return np.where(admissible.reshape(count, moves) & (until >= 0), 0.0, -np.inf), until

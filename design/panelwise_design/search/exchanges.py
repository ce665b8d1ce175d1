"""What each possible exchange of one scenario would do to the determinant.

Let A be the inverse information, Z a scenario's (R, K) contrasts, W the covariance of its answer,
and Y and V the same for a candidate. Exchanging the two multiplies the determinant by

    det(W) det(V) det [ V⁻¹ + Y A Y'     Y A Z'      ]
                      [   −Z A Y'      W⁻¹ − Z A Z'  ]

and changes A by a matrix of rank 2R (Woodbury). So after an exchange the blocks of all other
candidates are corrected and not computed anew. Candidates are on the last axes, in single
precision, which makes a thousand of them cost about as much as the calls into NumPy.
"""

import numpy as np

from panelwise_design.arrays import Floats
from panelwise_design.kinds import AnswerKind

_RIDGE = 1e-5
_SMALLEST_PIVOT = np.float32(1e-20)


class Exchanges:
    """S scenarios with M candidates each, of which the first is the scenario as it stands."""

    def __init__(self, kind: AnswerKind, contrasts: Floats, candidates: Floats, weights: Floats):
        """(N, R, K) contrasts of the whole design, (S, M, R, K) candidates and (D, K) draws."""
        contrasts, candidates = kind.search_rows(contrasts), kind.search_rows(candidates)
        count, moves, rows, terms = candidates.shape
        self._kind, self._weights = kind, weights
        # Beyond these a choice is as good as certain, and single precision would lose the others.
        self._largest_utility = 40.0 if rows == 1 else 11.0
        matrix = kind.search_information(contrasts, self._utilities(contrasts @ weights.T), weights)
        # The ridge lets the search climb out of a start that cannot estimate the model.
        ridge = _RIDGE * np.trace(matrix, axis1=1, axis2=2) / terms
        self._inverse = np.linalg.inv(matrix + ridge[:, None, None] * np.eye(terms))
        self._exact = np.empty_like(candidates)
        self._rows = np.empty((rows, terms, count, moves), dtype=np.float32)
        self._own = np.empty((rows, rows, len(weights), count, moves), dtype=np.float32)
        self._cross = np.empty_like(self._own)
        self._spreads = np.empty((rows, rows, len(weights), count, moves))
        self._log_scale = np.empty((count, moves))
        self._offer(slice(None), candidates)

    def offer(self, scenarios: slice, candidates: Floats) -> None:
        """Give some scenarios a new list of candidates."""
        self._offer(scenarios, self._kind.search_rows(candidates))

    def _offer(self, scenarios: slice, candidates: Floats) -> None:
        count, moves, rows, terms = candidates.shape
        self._exact[scenarios] = candidates
        y = np.ascontiguousarray(candidates.transpose(2, 3, 0, 1))
        self._rows[:, :, scenarios] = y
        flat = y.reshape(rows, terms, -1)
        shape = (rows, -1, count, moves)
        utilities = self._utilities(self._weights @ flat).reshape(shape)
        spreads, logs = self._kind.search_spreads(utilities, self._weights)
        projected = (self._inverse.reshape(-1, terms) @ flat).reshape(rows, -1, terms, count, moves)
        self._spreads[..., scenarios, :] = spreads
        self._own[..., scenarios, :] = spreads + np.einsum("idksm,jksm->ijdsm", projected, y)
        self._cross[..., scenarios, :] = np.einsum("jdks,iksm->ijdsm", projected[..., 0], y)
        logs = logs.sum(axis=0)
        self._log_scale[scenarios] = logs + logs[:, :1]

    def gains(self) -> Floats:
        """(S, M) the rise in the mean log-determinant that each exchange would bring."""
        own, cross = self._own, self._cross
        rest = (self._spreads[..., :1] - cross[..., :1]).astype(np.float32)
        pivots = []
        # Gaussian elimination, the candidate's block first: the other is singular in a design
        # that has no scenario to spare.
        while len(own):
            pivots.append(own[0, 0])
            rest = rest + (cross[0] / own[0, 0])[:, None] * cross[0]
            if len(own) == 1:
                break
            column = (own[1:, 0] / own[0, 0])[:, None]
            own, cross = own[1:, 1:] - column * own[0, 1:], cross[1:] - column * cross[0]
        while len(rest) > 1:
            pivots.append(rest[0, 0])
            rest = rest[1:, 1:] - (rest[1:, 0] / rest[0, 0])[:, None] * rest[0, 1:]
        logs = np.log(np.fmax(pivots.pop() * rest[0, 0], _SMALLEST_PIVOT))
        for pivot in pivots:
            logs += np.log(np.fmax(pivot, _SMALLEST_PIVOT))
        gains: Floats = (logs.sum(axis=0) + self._log_scale) / len(logs)
        return gains

    def exchange(self, scenario: int, move: int) -> float:
        """Make an exchange, and return its exact gain. Its scenario then needs an `offer`."""
        rows, terms = self._exact.shape[2:]
        draws = len(self._weights)
        both = np.concatenate([self._exact[scenario, move], self._exact[scenario, 0]])
        projected = both @ self._inverse
        core = projected @ both.T
        core[:, :rows, :rows] += self._spreads[..., scenario, move].T
        core[:, rows:, rows:] -= self._spreads[..., scenario, 0].T
        # R eigenvalues are negative and come first; the other R are positive.
        values, vectors = np.linalg.eigh(core)
        sizes = np.abs(values)
        roots = (vectors / np.sqrt(sizes)[:, None]).mT @ projected
        self._inverse -= (roots * np.sign(values)[..., None]).mT @ roots
        flat = roots.transpose(1, 0, 2).astype(np.float32, order="C").reshape(-1, terms)
        moved = (flat @ self._rows.reshape(rows, terms, -1)).reshape(
            rows, 2 * rows, *self._own.shape[2:]
        )
        for i in range(2 * rows):
            combine, part = np.add if i < rows else np.subtract, moved[:, i]
            combine(self._own, part[:, None] * part, out=self._own)
            combine(self._cross, part[:, None] * part[..., :1], out=self._cross)
        return float(np.log(sizes).sum() + self._log_scale[scenario, move]) / draws

    def _utilities(self, utilities: Floats) -> Floats:
        return np.minimum(np.maximum(utilities, -self._largest_utility), self._largest_utility)

"""Sums over the answers for every candidate at once, from which a term or veto is proposed."""

import numpy as np

from panelwise_analysis.bayes.candidates import Candidates
from panelwise_design.arrays import Ints, Singles


class Scorer:
    """`Candidates.sums` for the same (M, J, N) functions and any (Q, 2) pairs, again and again.

    A profile that many experts saw is multiplied out once. The sum for a pair with an opposite
    condition follows from those for pairs without.
    """

    def __init__(self, candidates: Candidates, functions: Singles, pairs: Ints):
        from scipy import sparse

        self._candidates, aims = candidates, len(candidates.aims)
        profiles = functions.reshape(len(functions), -1)
        marks = np.random.default_rng(0).random(len(functions))
        _, first, same = np.unique(
            np.einsum("m,mn->n", marks, profiles), return_index=True, return_inverse=True
        )
        self._profiles = np.ascontiguousarray(profiles[:, first])
        self._by_profile = sparse.csr_array(
            (np.ones(len(same), np.float32), (same, range(len(same))))
        )
        parts = sparse.csr_array(candidates.from_first.T)
        each = sparse.kron(parts, parts, "csr")[pairs[: len(pairs) // aims] @ (len(functions), 1)]
        needed = np.unique(each.indices)
        self._pairs = np.tile(np.column_stack(np.divmod(needed, parts.shape[1])), (aims, 1))
        self._from_needed = each[:, needed]

    def __call__(self, figures: Singles) -> Singles:
        """(C, Q) from (C, J·S, N) figures."""
        count, width = len(figures), self._by_profile.shape[1]
        merged = np.ascontiguousarray((self._by_profile @ figures.reshape(-1, width).T).T)
        sums = self._candidates.sums(self._profiles, merged.reshape(count, -1), self._pairs)
        found: Singles = (self._from_needed @ sums.reshape(len(merged), -1).T).T
        return np.ascontiguousarray(found).reshape(count, -1)

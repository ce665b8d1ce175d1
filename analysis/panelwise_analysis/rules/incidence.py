"""Which cases meet which conditions, held so that sums over them are quick."""

import numpy as np

from panelwise_analysis.rules.conditions import CandidateConditions
from panelwise_design.arrays import Floats, Ints, Singles


class Incidence:
    """A (T, N) table of 0 and 1.

    The cases in one band or level of a cue meet the same conditions on it. So a sum passes over
    the cases once for each cue, not once for each condition.
    """

    def __init__(self, candidates: CandidateConditions, values: Floats):
        from scipy import sparse

        self._met, count = candidates.met(values), len(values)
        bands, patterns, start = [], [], 0
        for f in np.unique(candidates.cue).tolist():
            own = np.flatnonzero(candidates.cue == f)
            band = _bands(candidates, own, values[:, f])
            example = np.zeros(band.max() + 1, np.int64)
            example[band] = np.arange(count)
            condition, place = np.nonzero(self._met[np.ix_(own, example)])
            patterns.append([own[condition], start + place])
            bands.append(start + band)
            start += len(example)
        band_of = np.array(bands, np.int64).T.ravel()
        self._in_band = sparse.csc_array(
            (np.ones(len(band_of), np.float32), band_of, len(bands) * np.arange(count + 1)),
            shape=(start, count),
        )
        met_in = np.hstack([np.zeros((2, 0), np.int64), *patterns])
        self._met_in_band = sparse.csr_array(
            (np.ones(met_in.shape[1], np.float32), tuple(met_in)), shape=(len(self._met), start)
        )

    def __getitem__(self, conditions: int | Ints) -> Singles:
        return self._met[conditions].astype(np.float32)

    def __matmul__(self, amounts: Singles) -> Singles:
        product: Singles = self._met_in_band @ (self._in_band @ amounts)
        return product


def _bands(candidates: CandidateConditions, own: Ints, column: Floats) -> Ints:
    """(N,) from 1 up, and 0 for an unknown."""
    thresholds = {candidates.conditions[t].threshold for t in own.tolist()}
    edges = sorted(threshold for threshold in thresholds if threshold is not None)
    band = np.searchsorted(edges, column, "right") if edges else column
    return np.where(np.isnan(column), 0, band + 1).astype(np.int64)

"""Which rows of an array are alike."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from panelwise_design.arrays import Ints


def distinct_rows(rows: NDArray[Any]) -> tuple[Ints, Ints]:
    """Of an (N, ...) array: the first row of each kind, and each row's kind.

    Rows are compared as bytes, which sorts them many times as fast as `np.unique(axis=0)`.
    """
    if not (width := math.prod(rows.shape[1:]) * rows.itemsize):
        return np.arange(min(len(rows), 1)), np.zeros(len(rows), dtype=np.int64)
    as_bytes = np.frombuffer(rows.tobytes(), f"V{width}")
    _, first, kind = np.unique(as_bytes, return_index=True, return_inverse=True)
    return first, kind

"""Classical orthogonal arrays and fractions, from pydoe."""

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from panelwise_design.arrays import Ints

_LARGEST_FACTORIAL = 20_000
"""pydoe's `gsd` builds the full factorial, which takes gigabytes for fourteen factors."""
_LARGEST_REDUCTION = 12
_RELABELLINGS = 30


def is_orthogonal(profiles: Ints) -> bool:
    """Whether, in (N, F) levels, each factor's levels say nothing about any other's."""
    width = int(profiles.max()) + 1
    for a, b in itertools.combinations(profiles.T, 2):
        together = np.bincount(a * width + b, minlength=width**2).reshape(width, width)
        if (together * len(a) != np.outer(together.sum(axis=1), together.sum(axis=0))).any():
            return False
    return True


def orthogonal_designs(
    asked: Sequence[Ints], scenarios: int, options: int, rng: np.random.Generator
) -> Iterator[Ints]:
    """(N, J, F) orthogonal designs of just this size, for the caller to take one that suits.

    Each array comes several times with its levels renamed, since one naming may avoid what the
    rules forbid. Further options are the first with every level shifted (Bunch and others).
    `asked` holds the positions of each factor's levels.
    """
    level_counts = np.array([len(own) for own in asked])
    varied = level_counts > 1
    for array in _arrays(level_counts[varied].tolist(), scenarios):
        if len(array) != scenarios or not is_orthogonal(array):
            continue
        every = np.zeros((scenarios, len(asked)), dtype=np.int64)
        every[:, varied] = array
        shifted = (every[:, None] + np.arange(options)[:, None]) % level_counts
        for _ in range(_RELABELLINGS):
            columns = [rng.permutation(own)[shifted[..., f]] for f, own in enumerate(asked)]
            yield np.stack(columns, axis=-1)


def _arrays(counts: list[int], rows: int) -> Iterator[Ints]:
    import pydoe

    size = math.prod(counts)
    if size == rows:
        yield pydoe.fullfact(counts).astype(np.int64)
    # These fractions come first because they keep more interactions apart than a dense array.
    reduction, left = divmod(size, rows)
    if size <= _LARGEST_FACTORIAL and not left and 1 < reduction <= _LARGEST_REDUCTION:
        # pydoe refuses a reduction that is too large for the factors.
        with suppress(ValueError):
            yield np.asarray(pydoe.gsd(counts, reduction), dtype=np.int64)
    for name in pydoe.list_orthogonal_arrays():
        if name.startswith(f"L{rows}("):
            yield from _fitting_columns(pydoe.get_orthogonal_array(name), counts)
    # Plackett and Burman's arrays are in pydoe for 1, 12 or 20 times a power of two.
    if max(counts) == 2 and rows % 4 == 0 and rows // (rows & -rows) in (1, 3, 5):
        yield from _fitting_columns(pydoe.pbdesign(rows - 1) > 0, counts)


def _fitting_columns(array: Ints, counts: list[int]) -> Iterator[Ints]:
    """The array, if it has a column for each factor. Four levels can stand in for two."""
    array = np.asarray(array, dtype=np.int64)
    widths = array.max(axis=0) + 1
    unused = np.argsort(widths, kind="stable").tolist()
    chosen = np.empty((len(array), len(counts)), dtype=np.int64)
    for f in np.argsort(counts)[::-1]:
        column = next((c for c in unused if widths[c] % counts[f] == 0), None)
        if column is None:
            return
        unused.remove(column)
        chosen[:, f] = array[:, column] % counts[f]
    yield chosen

"""Swap scenarios between blocks, which costs no efficiency, until the blocks are alike."""

import numpy as np

from panelwise_design.arrays import Floats, Ints

_MOST_STEPS = 3_000
_ROWS_PER_STEP = 120


def even_out(traits: Floats, start: Ints, rng: np.random.Generator) -> Ints:
    """(N,) blocks of the sizes in `start`, with more equal sums of the (N, ·) traits.

    A tabu search that swaps two scenarios lowers the sum of squares between the blocks.
    """
    count, blocks, block = len(traits), start.max() + 1, start.copy()
    if blocks in (1, count):
        return block
    centred = traits - traits.mean(axis=0)
    gram = centred @ centred.T
    distances = gram.diagonal()[:, None] + gram.diagonal() - 2 * gram
    # Each scenario's product with each block's sum.
    affinity = gram @ np.eye(blocks)[block]
    everyone, free_at = np.arange(count), np.zeros(count, dtype=np.int64)
    best, spread = block.copy(), affinity[everyone, block].sum()
    least = spread
    for step in range(min(_MOST_STEPS, 20 * count, 40_000_000 // (count * _ROWS_PER_STEP) + count)):
        if least < 1e-9:
            break
        some = rng.permutation(count)[:_ROWS_PER_STEP]
        pull = affinity - affinity[everyone, block][:, None]
        change = distances[some] + pull[some][:, block] + pull[:, block[some]].T
        resting = free_at > step
        change[(block[some, None] == block) | resting[some, None] | resting] = np.inf
        row, j = divmod(int(change.argmin()), count)
        if np.isinf(change[row, j]):
            continue
        i = some[row]
        spread += 2 * change[row, j]
        affinity[:, block[i]] += gram[j] - gram[i]
        affinity[:, block[j]] -= gram[j] - gram[i]
        block[[i, j]] = block[[j, i]]
        free_at[[i, j]] = step + 1 + rng.integers(1, 3 + min(count // 10, 8), size=2)
        if spread < least - 1e-9:
            best, least = block.copy(), spread
    return best

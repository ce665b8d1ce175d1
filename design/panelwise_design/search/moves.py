"""The changes that the search may try on a scenario."""

import itertools
from dataclasses import dataclass

import numpy as np

from panelwise_design.arrays import Ints
from panelwise_design.scenarios import ScenarioSpace

_DOUBLES_PER_LEVEL = 0.7
_MOST_LEAPS = 8


@dataclass(frozen=True)
class Moves:
    """M moves. Each cell of a moved scenario is some cell of the old one plus a shift."""

    sources: Ints
    """(M, J, F) positions in the flattened scenario."""
    shifts: Ints
    """(M, J, F) added to the level, going round."""
    keeps: Ints
    """(M, J, F) 0 where the old level does not count, so that the shift is the new level."""
    level_counts: Ints

    def apply(self, levels: Ints) -> Ints:
        """(S, M, J, F) the neighbours of (S, J, F) scenarios."""
        old = levels.reshape(len(levels), -1).take(self.sources, axis=1)
        return (old * self.keeps + self.shifts) % self.level_counts


class MoveMaker:
    """Draws a round's moves: change a level, change two, swap two options' levels, or leap."""

    def __init__(self, space: ScenarioSpace, rng: np.random.Generator):
        self._space, self._rng = space, rng
        counts, options = space.profiles.level_counts, range(space.options)
        factors = range(len(counts))
        self._singles = np.array(
            [(j, f, step) for j in options for f in factors for step in range(1, counts[f])]
        )
        self._swaps = np.array(
            [(j, k, f) for j, k in itertools.combinations(options, 2) for f in factors], dtype=int
        ).reshape(-1, 3)
        self._doubles = int(_DOUBLES_PER_LEVEL * counts.sum()) if space.options == 1 else 0
        self._tied = [group for group in space.profiles.groups if group.constraints]
        self._leaps = min(_MOST_LEAPS, 2 * len(self._tied))
        self._landings = space.profiles.sample(500 if self._tied else 0, rng)
        self.count = len(self._singles) + len(self._swaps) + self._doubles + self._leaps

    def draw(self, most: int) -> Moves:
        """The move that changes nothing, then up to `most` others."""
        rng, counts, options = self._rng, self._space.profiles.level_counts, self._space.options
        sizes = [len(self._singles), self._doubles, len(self._swaps), self._leaps]
        if self.count > most:
            sizes = [-(-size * most // self.count) for size in sizes]
        singles, doubles, swaps, leaps = np.split(1 + np.arange(sum(sizes)), np.cumsum(sizes[:-1]))
        sources = np.tile(
            np.arange(options * len(counts)).reshape(options, -1), (1 + sum(sizes), 1, 1)
        )
        shifts, keeps = np.zeros_like(sources), np.ones_like(sources)
        # Two changes at once can keep a scenario a toss-up, where either alone would spoil it.
        for moves in (singles, doubles, doubles):
            j, f, step = np.resize(rng.permutation(self._singles), (len(moves), 3)).T
            shifts[moves, j, f] = step
        j, k, f = rng.permutation(self._swaps)[: len(swaps)].T
        sources[swaps, j, f], sources[swaps, k, f] = sources[0, k, f], sources[0, j, f]
        # Where rules tie factors, every small step may be forbidden: set them all at once.
        for move in leaps:
            group, option = self._tied[rng.integers(len(self._tied))], rng.integers(options)
            keeps[move, option, group.factors] = 0
            shifts[move, option, group.factors] = rng.choice(self._landings)[list(group.factors)]
        return Moves(sources, shifts, keeps, counts)

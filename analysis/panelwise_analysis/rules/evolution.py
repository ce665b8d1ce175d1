"""The genetic algorithms of AREX. A set of cases is a Python integer with a bit for each case."""

import random
from collections.abc import Callable, Hashable
from functools import cache
from typing import TypeVar

import numpy as np

from panelwise_analysis.rules.conditions import CandidateConditions
from panelwise_design.arrays import Bools, Floats

Genes = TypeVar("Genes", bound=Hashable)
Tree = tuple[int, "Tree", "Tree"] | None
"""A condition and the trees for yes and no. None is a leaf, whose cases say what its class is."""

_NODE_PENALTY = 0.005
_TREE_DEPTH = 4


def bits(chosen: Bools) -> int:
    return int.from_bytes(np.packbits(chosen).tobytes())


def evolve(
    population: list[Genes],
    fitness: Callable[[Genes], float],
    cross: Callable[[Genes, Genes], Genes],
    mutate: Callable[[Genes], Genes],
    generations: int,
    rng: random.Random,
) -> list[Genes]:
    """The last generation, fittest first. The fittest tenth of each lives on."""
    fitness = cache(fitness)
    size, rate = len(population), 0.5
    ranked = sorted(population, key=fitness, reverse=True)
    for _ in range(generations):
        children = ranked[: size // 10 + 1]
        while len(children) < size:
            # The lower of two random ranks: a tournament of two.
            mother, father = (ranked[int(min(rng.random(), rng.random()) * size)] for _ in "mf")
            child = cross(mother, father)
            children.append(mutate(child) if rng.random() < rate else child)
        best = fitness(ranked[0])
        ranked = sorted(children, key=fitness, reverse=True)
        # Self-adaptation: more mutation while the best stands still.
        rate = min(0.95, rate * 1.2) if fitness(ranked[0]) <= best else max(0.3, rate / 1.2)
    return ranked


class Bitsets:
    """Cases and conditions as bit sets, with the random choices that all three searches make."""

    def __init__(
        self, candidates: CandidateConditions, met: Bools, member: Bools, weights: Floats, seed: int
    ):
        self.rng = random.Random(seed)
        self.met = [bits(row) for row in met]
        self.members = [bits(row) for row in member]
        self.weights: list[float] = weights.tolist()
        self.everyone = sum(self.members)
        self.cue: list[int] = candidates.cue.tolist()
        self._of_cue = [np.flatnonzero(candidates.cue == f).tolist() for f in sorted(set(self.cue))]

    def values(self, cases: int) -> list[float]:
        """What deciding these cases as each class adds to the goal."""
        return [
            (cases & m).bit_count() * w for m, w in zip(self.members, self.weights, strict=True)
        ]

    def any_condition(self) -> int:
        """Every cue is as likely, however many thresholds it has."""
        return self.rng.choice(self.rng.choice(self._of_cue))

    def varied(self, t: int) -> int:
        """Mostly a nearby threshold of the same cue."""
        near = t + 2 * self.rng.choice((-3, -2, -1, -1, 1, 1, 2, 3))
        same_cue = 0 <= near < len(self.cue) and self.cue[near] == self.cue[t]
        return near if same_cue and self.rng.random() < 0.7 else self.any_condition()

    def leaves(
        self, tree: Tree, cases: int, path: tuple[int, ...] = ()
    ) -> list[tuple[tuple[int, ...], int]]:
        """The conditions that lead to each leaf, and its cases."""
        if tree is None:
            return [(path, cases)]
        t, yes, no = tree
        met = cases & self.met[t]
        return self.leaves(yes, met, (*path, t)) + self.leaves(no, cases ^ met, (*path, t ^ 1))

    def evolve_trees(self, cases: int, islands: int, size: int, generations: int) -> list[Tree]:
        """The fittest few of each island. Halfway, each island's best moves to the next."""

        def fitness(tree: Tree) -> float:
            leaves = self.leaves(tree, cases)
            return sum(max(self.values(here)) for _, here in leaves) - _NODE_PENALTY * len(leaves)

        def half(island: list[Tree]) -> list[Tree]:
            return evolve(island, fitness, self._graft, self._mutated, generations // 2, self.rng)

        first = [half([self._random_tree() for _ in range(size)]) for _ in range(islands)]
        second = [half([*island[:-1], first[i - 1][0]]) for i, island in enumerate(first)]
        return [tree for island in second for tree in list(dict.fromkeys(island))[:3]]

    def _random_tree(self) -> Tree:
        tree: Tree = None
        for _ in range(self.rng.randint(1, 4)):
            tree = self._changed(tree, lambda _: (self.any_condition(), None, None), stop=0.0)
        return tree

    def _changed(
        self, tree: Tree, change: Callable[[Tree], Tree], stop: float = 0.35, depth: int = 0
    ) -> Tree:
        """The tree with one part changed. A random walk finds it, so a deep part is less likely."""
        if tree is None or self.rng.random() < stop:
            return _cut(change(tree), _TREE_DEPTH - depth)
        t, yes, no = tree
        if self.rng.random() < 0.5:
            return t, self._changed(yes, change, stop, depth + 1), no
        return t, yes, self._changed(no, change, stop, depth + 1)

    def _graft(self, mother: Tree, father: Tree) -> Tree:
        while father is not None and self.rng.random() < 0.5:
            father = self.rng.choice(father[1:])
        return (
            self._changed(mother, lambda _: father, stop=0.2) if self.rng.random() < 0.5 else mother
        )

    def _mutated(self, tree: Tree) -> Tree:
        def change(part: Tree) -> Tree:
            if part is None:
                return self.any_condition(), None, None
            return None if self.rng.random() < 0.15 else (self.varied(part[0]), part[1], part[2])

        return self._changed(tree, change)


def _cut(tree: Tree, depth: int) -> Tree:
    if tree is None or depth <= 0:
        return None
    return tree[0], _cut(tree[1], depth - 1), _cut(tree[2], depth - 1)

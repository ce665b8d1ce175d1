"""A small rule set by AREX (Podgorelec, Kokol and others, 2005). See docs/methods/rules.md."""

from functools import cache, reduce
from operator import and_

import numpy as np

from panelwise_analysis.rules.cases import LabelledCases
from panelwise_analysis.rules.conditions import candidates
from panelwise_analysis.rules.evolution import Bitsets, Tree, evolve
from panelwise_analysis.rules.options import RuleOptions
from panelwise_analysis.rules.rule import Body, chain
from panelwise_design.arrays import Progress, in_steps, portion

Conjunction = tuple[int, ...]
IfThen = tuple[Conjunction, int]
"""One rule: if all these conditions are met, this class."""

_ROUNDS = 3
_MOST_RULES = 8


def fit_evolved(cases: LabelledCases, options: RuleOptions, progress: Progress) -> Body:
    found = candidates(cases, 24)
    weights = cases.class_weights(options.sensitivity_weight)
    if not found.conditions:
        return chain([], cases.classes[int((weights * cases.counts).argmax())])
    member = cases.outcome == np.arange(len(cases.classes))[:, None]
    sets = Bitsets(found, found.met(cases.values), member, weights, options.seed)
    # A condition must earn a case and a half of the rarest class, but no more than 1.5 points.
    penalty = float(np.clip(1.5 * weights[cases.counts > 0].max(), 0.002, 0.015))
    search = _RuleSearch(sets, options.max_cues or 3, penalty)
    pool: list[IfThen] = []
    in_play = sets.everyone
    for round_number in in_steps(range(_ROUNDS), portion(progress, 0, 0.7)):
        trees = sets.evolve_trees(in_play, islands=3, size=20, generations=14)
        disputed = search.disputed(trees, in_play, tolerance=round_number)
        seeds = [
            (path, _best(sets.values(here)))
            for tree in trees
            for path, here in sets.leaves(tree, in_play)
            if path and here
        ]
        pool += seeds
        for side in range(len(cases.classes)):
            own = [path for path, decided in seeds if decided == side]
            pool += search.evolve_rules(own, side, sets.everyone)
            if disputed & sets.members[side]:
                pool += search.evolve_rules(own, side, disputed)
        if not disputed:
            break
        in_play = disputed | _sample(sets, sets.everyone ^ disputed, max(disputed.bit_count(), 30))
    short = [rule for rule in dict.fromkeys(pool) if len(rule[0]) <= search.longest]
    rules, otherwise = search.choose(short)
    return chain(
        [(tuple(found.conditions[t] for t in path), cases.classes[side]) for path, side in rules],
        cases.classes[otherwise],
    )


def _best(values: list[float]) -> int:
    return values.index(max(values))


def _sample(sets: Bitsets, cases: int, count: int) -> int:
    present = [n for n, bit in enumerate(reversed(f"{cases:b}")) if bit == "1"]
    return sum(1 << n for n in sets.rng.sample(present, min(count, len(present))))


class _RuleSearch:
    def __init__(self, sets: Bitsets, longest: int, penalty: float):
        self.sets, self.rng, self.longest, self.penalty = sets, sets.rng, longest, penalty
        self.covered = cache(self._covered)

    def _covered(self, path: Conjunction) -> int:
        return reduce(and_, (self.sets.met[t] for t in path), self.sets.everyone)

    def disputed(self, trees: list[Tree], cases: int, tolerance: int) -> int:
        """The cases that more than `tolerance` of the trees get wrong. The others are set aside."""
        wrong_in = [cases] + [0] * (tolerance + 1)
        for tree in trees:
            wrong = 0
            for _, here in self.sets.leaves(tree, cases):
                wrong |= here & ~self.sets.members[_best(self.sets.values(here))]
            for times in range(tolerance + 1, 0, -1):
                wrong_in[times] |= wrong_in[times - 1] & wrong
        return wrong_in[-1]

    def evolve_rules(self, seeds: list[Conjunction], side: int, cases: int) -> list[IfThen]:
        """Rules that cover many of these cases of one class, and few of any other class."""
        sets, rng = self.sets, self.rng
        wanted = cases & sets.members[side]
        counted = wanted | (sets.everyone & ~sets.members[side])

        def fitness(path: Conjunction) -> float:
            values = sets.values(self.covered(path) & counted)
            return 2 * values[side] - sum(values) - self.penalty * len(path) / 2

        def tidy(path: list[int]) -> Conjunction:
            distinct = list(dict.fromkeys(path))[-self.longest :]
            return tuple(sorted(distinct or [sets.any_condition()]))

        def cross(mother: Conjunction, father: Conjunction) -> Conjunction:
            if rng.random() < 0.5:
                return mother
            return tidy([t for t in mother + father if rng.random() < 0.5])

        def mutate(path: Conjunction) -> Conjunction:
            changed, roll = list(path), rng.random()
            dropped = changed.pop(rng.randrange(len(changed))) if roll < 0.75 else None
            if roll > 0.15:
                changed.append(sets.any_condition() if dropped is None else sets.varied(dropped))
            return tidy(changed)

        population = [tidy(list(path)) for path in rng.sample(seeds, min(len(seeds), 12))]
        population += [tidy([]) for _ in range(24 - len(population))]
        last = evolve(population, fitness, cross, mutate, 12, rng)
        return [(path, side) for path in list(dict.fromkeys(last))[:4]]

    def choose(self, pool: list[IfThen]) -> tuple[tuple[IfThen, ...], int]:
        """An ordered set of rules, and the class of the cases that none of them covers."""
        sets, rng = self.sets, self.rng

        def outcome(rules: tuple[IfThen, ...]) -> tuple[float, int]:
            left, value = sets.everyone, 0.0
            for path, side in rules:
                here = left & self.covered(path)
                value += (here & sets.members[side]).bit_count() * sets.weights[side]
                value -= self.penalty * len(path)
                left ^= here
            rest = sets.values(left)
            return value + max(rest), _best(rest)

        def cross(mother: tuple[IfThen, ...], father: tuple[IfThen, ...]) -> tuple[IfThen, ...]:
            if rng.random() < 0.5:
                return mother
            joined = mother[: rng.randint(0, len(mother))] + father[rng.randint(0, len(father)) :]
            return tuple(dict.fromkeys(joined))[:_MOST_RULES]

        def mutate(rules: tuple[IfThen, ...]) -> tuple[IfThen, ...]:
            changed, roll, new = list(rules), rng.random(), rng.choice(pool)
            if changed and roll < 0.7:
                path, side = changed.pop(at := rng.randrange(len(changed)))
                if roll < 0.3:
                    t = rng.randrange(len(path))
                    changed.insert(at, ((*path[:t], sets.varied(path[t]), *path[t + 1 :]), side))
            if roll > 0.4:
                changed.insert(rng.randint(0, len(changed)), new)
            return tuple(changed[:_MOST_RULES])

        size = min(len(pool), len(sets.members))
        population = [tuple(rng.sample(pool, rng.randint(1, size))) for _ in range(60)]
        best = evolve(population, lambda rules: outcome(rules)[0], cross, mutate, 50, rng)[0]
        return best, outcome(best)[1]

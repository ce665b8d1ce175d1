"""A small rule set by AREX (Podgorelec, Kokol and others, 2005). See docs/methods/rules.md."""

from functools import cache, reduce
from operator import and_

import numpy as np

from panelwise_analysis.rules.cases import Cases
from panelwise_analysis.rules.conditions import candidates
from panelwise_analysis.rules.evolution import Arena, Tree, evolve
from panelwise_analysis.rules.options import RuleOptions
from panelwise_analysis.rules.rule import Body, chain

Conjunction = tuple[int, ...]
Claim = tuple[Conjunction, int]
"""One rule: if all these conditions are met, this class."""

_ROUNDS = 3
_MOST_RULES = 8


def fit_evolved(cases: Cases, options: RuleOptions) -> Body:
    found = candidates(cases, 24)
    worth = cases.worth(options.sensitivity_weight)
    if not found.conditions:
        return chain([], cases.classes[int((worth * cases.counts).argmax())])
    member = cases.outcome == np.arange(len(cases.classes))[:, None]
    arena = Arena(found, found.met(cases.values), member, worth, options.seed)
    # A condition must earn a case and a half of the rarest class, but no more than 1.5 points.
    price = float(np.clip(1.5 * worth[cases.counts > 0].max(), 0.002, 0.015))
    breeder = _Breeder(arena, options.max_cues or 3, price)
    pool: list[Claim] = []
    in_play = arena.everyone
    for round_number in range(_ROUNDS):
        trees = arena.evolve_trees(in_play, islands=3, size=20, generations=14)
        disputed = breeder.disputed(trees, in_play, lenience=round_number)
        seeds = [
            (path, _best(arena.values(here)))
            for tree in trees
            for path, here in arena.leaves(tree, in_play)
            if path and here
        ]
        pool += seeds
        for side in range(len(cases.classes)):
            own = [path for path, decided in seeds if decided == side]
            pool += breeder.evolve_rules(own, side, arena.everyone)
            if disputed & arena.members[side]:
                pool += breeder.evolve_rules(own, side, disputed)
        if not disputed:
            break
        in_play = disputed | _sample(
            arena, arena.everyone ^ disputed, max(disputed.bit_count(), 30)
        )
    short = [claim for claim in dict.fromkeys(pool) if len(claim[0]) <= breeder.longest]
    claims, otherwise = breeder.choose(short)
    return chain(
        [(tuple(found.conditions[t] for t in path), cases.classes[side]) for path, side in claims],
        cases.classes[otherwise],
    )


def _best(values: list[float]) -> int:
    return values.index(max(values))


def _sample(arena: Arena, cases: int, count: int) -> int:
    present = [n for n, bit in enumerate(reversed(f"{cases:b}")) if bit == "1"]
    return sum(1 << n for n in arena.rng.sample(present, min(count, len(present))))


class _Breeder:
    def __init__(self, arena: Arena, longest: int, price: float):
        self.arena, self.rng, self.longest, self.price = arena, arena.rng, longest, price
        self.covered = cache(self._covered)

    def _covered(self, path: Conjunction) -> int:
        return reduce(and_, (self.arena.met[t] for t in path), self.arena.everyone)

    def disputed(self, trees: list[Tree], cases: int, lenience: int) -> int:
        """The cases that more than `lenience` of the trees get wrong. The others are set aside."""
        wrong_in = [cases] + [0] * (lenience + 1)
        for tree in trees:
            wrong = 0
            for _, here in self.arena.leaves(tree, cases):
                wrong |= here & ~self.arena.members[_best(self.arena.values(here))]
            for times in range(lenience + 1, 0, -1):
                wrong_in[times] |= wrong_in[times - 1] & wrong
        return wrong_in[-1]

    def evolve_rules(self, seeds: list[Conjunction], side: int, cases: int) -> list[Claim]:
        """Rules that cover many of these cases of one class, and few of any other class."""
        arena, rng = self.arena, self.rng
        wanted = cases & arena.members[side]
        counted = wanted | (arena.everyone & ~arena.members[side])

        def fitness(path: Conjunction) -> float:
            values = arena.values(self.covered(path) & counted)
            return 2 * values[side] - sum(values) - self.price * len(path) / 2

        def tidy(path: list[int]) -> Conjunction:
            distinct = list(dict.fromkeys(path))[-self.longest :]
            return tuple(sorted(distinct or [arena.any_condition()]))

        def cross(mother: Conjunction, father: Conjunction) -> Conjunction:
            if rng.random() < 0.5:
                return mother
            return tidy([t for t in mother + father if rng.random() < 0.5])

        def mutate(path: Conjunction) -> Conjunction:
            changed, roll = list(path), rng.random()
            dropped = changed.pop(rng.randrange(len(changed))) if roll < 0.75 else None
            if roll > 0.15:
                changed.append(arena.any_condition() if dropped is None else arena.varied(dropped))
            return tidy(changed)

        population = [tidy(list(path)) for path in rng.sample(seeds, min(len(seeds), 12))]
        population += [tidy([]) for _ in range(24 - len(population))]
        last = evolve(population, fitness, cross, mutate, 12, rng)
        return [(path, side) for path in list(dict.fromkeys(last))[:4]]

    def choose(self, pool: list[Claim]) -> tuple[tuple[Claim, ...], int]:
        """An ordered set of rules, and the class of the cases that none of them covers."""
        arena, rng = self.arena, self.rng

        def outcome(claims: tuple[Claim, ...]) -> tuple[float, int]:
            left, value = arena.everyone, 0.0
            for path, side in claims:
                here = left & self.covered(path)
                value += (here & arena.members[side]).bit_count() * arena.worth[side]
                value -= self.price * len(path)
                left ^= here
            rest = arena.values(left)
            return value + max(rest), _best(rest)

        def cross(mother: tuple[Claim, ...], father: tuple[Claim, ...]) -> tuple[Claim, ...]:
            if rng.random() < 0.5:
                return mother
            joined = mother[: rng.randint(0, len(mother))] + father[rng.randint(0, len(father)) :]
            return tuple(dict.fromkeys(joined))[:_MOST_RULES]

        def mutate(claims: tuple[Claim, ...]) -> tuple[Claim, ...]:
            changed, roll, new = list(claims), rng.random(), rng.choice(pool)
            if changed and roll < 0.7:
                path, side = changed.pop(at := rng.randrange(len(changed)))
                if roll < 0.3:
                    t = rng.randrange(len(path))
                    changed.insert(at, ((*path[:t], arena.varied(path[t]), *path[t + 1 :]), side))
            if roll > 0.4:
                changed.insert(rng.randint(0, len(changed)), new)
            return tuple(changed[:_MOST_RULES])

        size = min(len(pool), len(arena.members))
        population = [tuple(rng.sample(pool, rng.randint(1, size))) for _ in range(60)]
        best = evolve(population, lambda claims: outcome(claims)[0], cross, mutate, 50, rng)[0]
        return best, outcome(best)[1]

"""Name what a model has probably learned, and count the answers behind it.

Draws say one thing in many ways: by a neighbouring threshold, by the opposite condition, by a veto
or by a large term. So a pattern is judged by what each draw does on its factors, and not by which
candidates the draw holds.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from panelwise_analysis.data.answers import FEWEST_EXPERTS, Answers
from panelwise_analysis.models.effects import level_effects
from panelwise_analysis.models.holders import GRID_GAP, HELD_FROM
from panelwise_analysis.models.level_functions import LevelFunction, always
from panelwise_analysis.models.patterns import REPORTED_FROM, Evidence, Extent, Pattern, PatternKind
from panelwise_analysis.models.population import Population
from panelwise_analysis.models.structure import Products, Structure
from panelwise_design import Factor
from panelwise_design.arrays import Bools, Floats
from panelwise_design.constraints import Constraint

_COVERED = 0.45
"""Of a veto's cases, the share that another must cover to count as a form of it."""
_LEAST_SPREAD = 0.1
"""The standard deviation of log-odds over cases from which a term counts."""
_LIKE_A_VETO = 1.5
"""In log-odds."""

Conditions = Sequence[LevelFunction]


def find_patterns(versions: Population, answers: Answers | None = None) -> list[Pattern]:
    """The vetoes, interactions and steps that a posterior's draws agree on, in that order."""
    if not (structure := versions.structure):
        return []
    told: list[set[int]] = []
    aims = range(len(versions.coding.kind.aims))
    searches = [_PatternSearch(versions, structure, answers, aim, told) for aim in aims]
    found = [veto for search in searches for veto in search.vetoes()]
    for factors in searches[0].places():
        if not any(own.issuperset(factors) for own in told):
            strengths = [np.linalg.norm(search.mean(factors)) for search in searches]
            found += searches[np.argmax(strengths)].term(factors)
    return found


class _PatternSearch:
    """For one aim. In a choice, that answer is set against the mean of the others."""

    def __init__(
        self,
        versions: Population,
        structure: Structure,
        answers: Answers | None,
        aim: int,
        told: list[set[int]],
    ):
        contrast = versions.coding.kind.against_rest[aim]
        self._versions, self._structure, self._aim = versions, structure, aim
        self._coding, self._weights = versions.coding.per_answer, versions.between(contrast).average
        self._factors, self._answers = versions.coding.factors, answers
        self._regions = [[c for c in v if np.ptp(c.table)] for v in structure.products.vetoes]
        self._terms, self._whole = (
            [own.effects(f) for f in range(len(self._factors))]
            for whole in (structure, structure.as_weights())
            for own in [whole.between(self._coding.study, contrast)]
        )
        """Each factor's learned effects, without the vetoes and with them."""
        self._told = told
        """The factors of each pattern so far. What is left on them is part of that pattern."""

    def places(self) -> list[tuple[int, ...]]:
        """The pairs of factors that some draw has a term on, and then each factor."""
        each = range(len(self._factors))
        pairs = [(f, g) for f in each for g in self._whole[f].crossed]
        return [*(pair for pair in pairs if pair[0] < pair[1]), *((f,) for f in each)]

    def mean(self, factors: tuple[int, ...]) -> Floats:
        mean: Floats = self._table(factors, vetoes=True).mean(axis=0)
        return mean

    def vetoes(self) -> Iterator[Pattern]:
        regions, holders = self._regions, self._structure.holders
        held, favours = holders >= HELD_FROM, self._structure.products.favours.tolist()
        left = np.argsort(-held.sum(axis=0), kind="stable").tolist()
        left = [g for g in left if self._structure.products.veto_aims[g] == self._aim]
        for g in left.copy():
            pool = [k for k in left if favours[k] == favours[g] and _covers(regions[k], regions[g])]
            if g not in pool:
                continue
            has = held[:, pool].any(axis=1)
            as_term = self._sizes(regions[g], vetoes=False) * (1 if favours[g] else -1)
            real = has | (as_term > _LIKE_A_VETO)
            if real.mean() >= REPORTED_FROM and has.mean() > real.mean() / 2:
                left = [k for k in left if k not in pool]
                share = 1 - np.prod(1 - holders[has][:, pool], axis=1)
                around = share[:, None] + GRID_GAP * np.linspace(-0.5, 0.5, 9)
                extent = _extent(share.mean(), around.clip(0, 1))
                veto = self._pattern("veto", regions[g], real, favours[g], holders=extent)
                yield veto.model_copy(update={"leaning": round(float((real & ~has).mean()), 3)})

    def term(self, factors: tuple[int, ...]) -> Iterator[Pattern]:
        """Of the conditions that describe the draws' mean equally well, those that the fewest cases
        meet. Two whose factors' weights outweigh the term would mislead: they are turned."""
        mean, weights = self.mean(factors), self._weights
        own = {f: level_effects(self._coding, weights, f).main for f in factors}

        def leanings(conditions: Conditions) -> Floats:
            """Positive for a condition whose factor's own weights point as the term does."""
            sign = np.sign(mean @ self._shape(conditions))
            return np.array([sign * own[f] @ table / table.sum() for f, table in conditions])

        def merit(conditions: Conditions) -> tuple[float, ...]:
            shape = self._shape(conditions)
            along = abs(mean @ shape) / (np.linalg.norm(shape) + 1e-9)
            cases = np.prod([table.mean() for _, table in conditions])
            return tuple(np.round([along, -cases, leanings(conditions).sum()], 6))

        if np.abs(mean).max() < _LEAST_SPREAD / 2:
            return
        offered = [[LevelFunction(f, t) for t in _conditions(self._factors[f])] for f in factors]
        conditions: Conditions = max(product(*offered), key=merit)
        if (leanings(conditions) < 0).sum() == 2:
            meets = np.outer(*(table for _, table in conditions)).ravel()
            if abs(np.average(mean, weights=meets)) + leanings(conditions).sum() < 0:
                conditions = [LevelFunction(f, 1 - table) for f, table in conditions]
        sizes = self._sizes(conditions, vetoes=True)
        favours = bool(sizes.mean() > 0)
        sizes = sizes if favours else -sizes
        real = sizes > max(_LEAST_SPREAD / self._shape(conditions).std(), sizes.mean() / 4)
        if real.mean() >= REPORTED_FROM:
            kind: PatternKind = "interaction" if factors[1:] else "step"
            extent = _extent(sizes[real].mean(), sizes[real])
            yield self._pattern(kind, conditions, real, favours, size=extent)

    def _sizes(self, conditions: Conditions, *, vetoes: bool) -> Floats:
        """(D,) the weight of a term on these conditions that comes nearest to each draw."""
        shape, factors = self._shape(conditions), tuple(f for f, _ in conditions)
        return self._table(factors, vetoes=vetoes) @ shape / (shape @ shape + 1e-9)

    def _table(self, factors: tuple[int, ...], *, vetoes: bool) -> Floats:
        """(D, cells) what each draw does on one factor or a pair that their weights could not."""
        effects = (self._whole if vetoes else self._terms)[factors[0]]
        if not factors[1:]:
            return self._bend(factors[0], effects.main[:, 0])
        cells = np.prod([len(self._factors[f].levels) for f in factors])
        crossed = effects.crossed.get(factors[1], np.zeros((len(effects.main), cells)))
        return crossed.reshape(-1, cells)

    def _shape(self, conditions: Conditions) -> Floats:
        """(cells,) the same of a term on these conditions."""
        centred = [table - table.mean() for _, table in conditions]
        if not conditions[1:]:
            return self._bend(conditions[0].factor, centred[0])
        return np.asarray(np.outer(*centred).ravel())

    def _bend(self, f: int, centred: Floats) -> Floats:
        table = self._coding.tables[f]
        columns = np.linalg.qr(table - table.mean(axis=0))[0]
        bend: Floats = centred - centred @ columns @ columns.T
        return bend

    def _pattern(
        self, kind: PatternKind, conditions: Conditions, real: Bools, favours: bool, **how: Extent
    ) -> Pattern:
        self._told.append({f for f, _ in conditions})
        when = " and ".join(_written(self._factors[f], table > 0.5) for f, table in conditions)
        evidence = None
        if self._answers is not None:
            evidence = _evidence(when, favours, self._aim, self._without(conditions), self._answers)
        return Pattern(
            kind=kind,
            when=when,
            probability=round(float(real.mean()), 3),
            answer=self._versions.family.verdicts[favours],
            choice=self._versions.coding.kind.aim_names[self._aim],
            evidence=evidence,
            **how,
        )

    def _without(self, conditions: Conditions) -> Population:
        """The model, less the vetoes and the term on these conditions."""
        own, study = self._structure, self._versions.coding.study
        first, second = (*conditions, always(study))[:2]
        terms = [*own.products.terms, (first, second)]
        aims = np.insert(own.products.aims, len(own.products.terms), self._aim)
        alike = np.array([_covers(region, conditions) for region in self._regions], dtype=bool)
        rest = Structure(
            Products(study, terms, own.products.vetoes, own.products.favours, aims),
            np.column_stack([own.weights, -self._sizes(conditions, vetoes=False)]),
            own.holders * ~(alike & (own.products.veto_aims == self._aim)),
            own.lapse,
        )
        return replace(self._versions, structure=rest).collapsed()


def _evidence(
    when: str, favours: bool, aim: int, without: Population, answers: Answers
) -> Evidence | None:
    """An answer bears on a pattern if it could have gone its way, and could have gone against."""
    study = without.coding.study
    meets = np.zeros((len(answers), len(study.choices)), dtype=bool)
    holds = Constraint(when, study).holds(study.profiles(answers.values))
    meets[:, study.kind.profiled] = holds * study.kind.aims[aim]
    meets &= without.family.accepting
    rows = np.flatnonzero(meets.any(axis=1) & ~meets.all(axis=1))
    if (experts := len(np.unique(answers.expert[rows]))) < FEWEST_EXPERTS:
        return None
    its_way = meets[rows] == favours
    return Evidence(
        answers=len(rows),
        experts=experts,
        agreeing=int(its_way[np.arange(len(rows)), answers.choice[rows]].sum()),
        expected=round(float((without.predict(answers.values[rows]) * its_way).sum()), 1),
    )


def _covers(other: Conditions, region: Conditions) -> bool:
    """Whether a veto on the same factors, or on one more or fewer, holds in much of a region."""
    mine, theirs = dict(region), dict(other)
    if not (mine.keys() <= theirs.keys() or theirs.keys() <= mine.keys()):
        return False
    shares = [np.average(table, weights=mine.get(f)) for f, table in other]
    return bool(np.prod(shares) >= _COVERED)


def _conditions(factor: Factor) -> Iterator[Floats]:
    """Up to a level and from a level up; and one text level, or all others."""
    rank = np.argsort(np.argsort(factor.level_values))
    ends = [rank >= threshold for threshold in range(1, len(rank))]
    for met in ends + [rank == level for level in range(1, len(rank) - 1) if not factor.numeric]:
        yield from np.array([met, ~met], dtype=float)


def _written(factor: Factor, met: Bools) -> str:
    if factor.numeric:
        inside, outside = factor.level_values[met], factor.level_values[~met]
        if inside.max() < outside.min():
            return f"{factor.id} <= {factor.level_of(inside.max())}"
        if inside.min() > outside.max():
            return f"{factor.id} >= {factor.level_of(inside.min())}"
    yes, no = ([factor.levels[k] for k in np.flatnonzero(side)] for side in (met, ~met))
    if len(yes) == 1:
        return f"{factor.id} == {yes[0]!r}"
    return f"{factor.id} != {no[0]!r}" if len(no) == 1 else f"{factor.id} in {yes!r}"


def _extent(estimate: float, draws: Floats) -> Extent:
    low, high = np.quantile(draws, [0.025, 0.975]).round(3)
    return Extent(estimate=round(float(estimate), 3), low=low, high=high)

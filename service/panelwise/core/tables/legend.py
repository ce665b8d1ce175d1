"""How a scenario is stored, so that it stays the same scenario when the study is amended.

Each factor and each level has a number that is its own for good. A stored profile is its levels'
numbers, as in `4 7 9`. A number between a factor's levels is written after the factor's own, as in
`1=55.5 7 9`. The profiles of one scenario are parted by `|`.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, repeat

import numpy as np

from panelwise_design import Factor, Study
from panelwise_design.arrays import Floats, Ints
from panelwise_design.cells import unit_names
from panelwise_design.renaming import renames

_BLOCK = 5000


@dataclass(frozen=True)
class Legend:
    """One version of a study, and the ids of its factors and levels in that version's order."""

    study: Study
    factor_ids: Sequence[int]
    level_ids: Sequence[Sequence[int]]

    @classmethod
    def following(cls, earlier: Sequence["Legend"], study: Study) -> "Legend":
        """A factor or a level keeps its id under its last name, even if it was dropped meanwhile.

        No id is given out twice.
        """
        factors: dict[int, Factor] = {}
        levels: dict[int, dict[int, str]] = defaultdict(dict)
        for old in earlier:
            for factor, own, ids in zip(
                old.study.factors, old.factor_ids, old.level_ids, strict=True
            ):
                factors[own] = factor
                present = dict(zip(ids, factor.level_names, strict=True))
                gone = {id: n for id, n in levels[own].items() if id not in present}
                levels[own] = gone | present
        fresh = count(max((id for old in earlier for _, id in old.named()), default=0) + 1)

        def factor_id(new: Factor) -> int:
            same = (id for id, old in factors.items() if old.id == new.id and same_scale(old, new))
            return max(same, default=0) or next(fresh)

        def level_ids(new: Factor, own: int) -> list[int]:
            kept = {name: id for id, name in levels[own].items()}
            last = renames([factors[own]], study).get(new.id, {}) if own in factors else {}
            kept |= {now: kept[was] for was, now in last.items()}
            return [kept.get(name) or next(fresh) for name in new.level_names]

        factor_ids = list(map(factor_id, study.factors))
        return cls(study, factor_ids, list(map(level_ids, study.factors, factor_ids)))

    def asking(self, question: str) -> "Legend":
        return replace(self, study=self.study.asking(question))

    def named(self) -> Iterator[tuple[tuple[str, ...], int]]:
        """Every id, after its name: `(factor,)` or `(factor, level)`."""
        parts = zip(self.study.factors, self.factor_ids, self.level_ids, strict=True)
        for factor, own, levels in parts:
            yield (factor.id,), own
            for level, id in zip(factor.level_names, levels, strict=True):
                yield (factor.id, level), id

    def write(self, values: Floats) -> list[str]:
        """N scenarios, as they are stored."""
        columns = []
        for f, column in enumerate(values.reshape(-1, len(self.factor_ids)).T + 0.0):
            cells, own = self._cells[f], self.factor_ids[f]
            columns.append([cells.get(v) or f"{own}={v!r}" for v in column.tolist()])
        profiles = map(" ".join, zip(*columns, strict=True))
        return ["|".join(own) for own in zip(*[profiles] * self.study.kind.options, strict=True)]

    def read(self, scenarios: Sequence[str]) -> Floats:
        """The values of scenarios of any version: NaN where one has no level of this version."""
        distinct, place = distinct_texts(scenarios)
        # In blocks, a long history takes little memory and keeps no other thread waiting.
        blocks = (distinct[n : n + _BLOCK] for n in range(0, len(distinct) or 1, _BLOCK))
        return np.concatenate([self._read(block) for block in blocks])[place]

    def _read(self, distinct: list[str]) -> Floats:
        profiles = "|".join(distinct).split("|") if distinct else []
        cells, cell = distinct_texts(" ".join(profiles).split())
        factor, value = np.array(list(map(self._meaning, cells))).reshape(-1, 2).T
        widths = np.fromiter(map(str.count, profiles, repeat(" ")), np.int64) + 1
        # The last column takes the cells that this version does not know.
        values = np.full((len(profiles), len(self.factor_ids) + 1), np.nan)
        values[np.arange(len(profiles)).repeat(widths), factor.astype(int)[cell]] = value[cell]
        return values[:, :-1].reshape(len(distinct), *self.study.scenario_shape)

    @cached_property
    def _cells(self) -> list[dict[float, str]]:
        """For each factor, how each level's value is written."""
        levels = zip(self.study.factors, self.level_ids, strict=True)
        return [dict(zip(f.level_values.tolist(), map(str, ids), strict=True)) for f, ids in levels]

    def _meaning(self, cell: str) -> tuple[int, float]:
        id, _, number = cell.partition("=")
        f, level = self._places.get(int(id), (-1, np.nan))
        return f, float(number) if number else level

    @cached_property
    def _places(self) -> dict[int, tuple[int, float]]:
        """By id: the factor's position, and a level's value."""
        places = {id: (f, np.nan) for f, id in enumerate(self.factor_ids)}
        for f, factor in enumerate(self.study.factors):
            for id, value in zip(self.level_ids[f], factor.level_values.tolist(), strict=True):
                places[id] = f, value
        return places


def same_scale(old: Factor, new: Factor) -> bool:
    """40 months is not what was shown as 40 years. A unit may be added, or spelt otherwise."""
    same_unit = not old.unit or unit_names(old.unit) == unit_names(new.unit)
    return same_unit and old.numeric == new.numeric


def distinct_texts(texts: Sequence[str]) -> tuple[list[str], Ints]:
    """The different texts, and (N,) each text's position among them."""
    positions: dict[str, int] = defaultdict(count().__next__)
    place = np.fromiter(map(positions.__getitem__, texts), np.int64, len(texts))
    return list(positions), place

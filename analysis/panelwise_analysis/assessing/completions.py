"""The ways in which a case's unknown factors may be filled in."""

import math
from dataclasses import dataclass

import numpy as np

from panelwise_analysis.models.sampling import even_normal
from panelwise_design import ProfileSpace, Study
from panelwise_design.arrays import Bools, Floats, Ints

IN_FULL = 64
"""So many completions of a case get every draw; the others only the collapsed model."""
_LISTED = 1024
"""Up to this many completions are all used; beyond it, an even sample of this size."""
_TIED = 20_000
_SAMPLED = 32


@dataclass(frozen=True)
class UnknownGroup:
    """Unknown factors of one option that constraints tie together, and their M combinations."""

    option: int
    factors: list[int]
    fillings: Floats
    """(M, len(factors))"""
    commonness: Floats
    """(M,) on the ward, relative to each other."""

    @property
    def uneven(self) -> bool:
        return bool(np.ptp(self.commonness))


class Completions:
    """The completions of cases that lack the same factors.

    A completion is a row of positions, one in each gap's fillings. They depend on nothing but the
    case itself, so a case gets the same result alone and in any batch.
    """

    def __init__(self, space: ProfileSpace, unknown: Bools):
        self.gaps = [
            UnknownGroup(option, factors, *_fillings(space, factors))
            for option, row in enumerate(unknown)
            for group in space.groups
            if (factors := [f for f in group.factors if row[f]])
        ]
        self._space = space
        self._sizes = [len(gap.fillings) for gap in self.gaps]
        self.complete = math.prod(self._sizes) <= _LISTED
        self.count = math.prod(self._sizes) if self.complete else _LISTED
        self.width = max(self.count, *self._sizes)
        if self.complete:
            self._grid = np.indices(self._sizes).reshape(len(self.gaps), -1).T
        else:
            ranks = even_normal((_LISTED, len(self.gaps))).argsort(axis=0).argsort(axis=0)
            self._evenly = (ranks + 0.5) / _LISTED

    def allowed(self, cases: Floats, given: Floats) -> tuple[list[Bools], Bools]:
        """For each gap (N, M) its fillings that are neither forbidden nor settled; and (N, J)
        where there is none. There all count, so that the case can still be assessed.

        Knockouts read the values as `given`, before any was taken as an end level.
        """
        outside = np.zeros(cases.shape[:2], dtype=bool)
        for constraint in self._space.constraints:
            known = ~np.isnan(cases[0][:, constraint.factors]).any(axis=1)
            outside |= constraint.holds(cases) & known
        masks = []
        for gap in self.gaps:
            mask = np.ones((len(cases), len(gap.fillings)), dtype=bool)
            for own, rules in (
                (cases, self._space.constraints),
                (given, self._space.protocol.rules),
            ):
                if bearing := [r for r in rules if not set(r.factors).isdisjoint(gap.factors)]:
                    profiles = np.repeat(own[:, [gap.option]], len(gap.fillings), axis=1)
                    profiles[..., gap.factors] = gap.fillings
                    for rule in bearing:
                        mask &= ~rule.holds(profiles)
            none = mask.sum(axis=1) == 0
            outside[:, gap.option] |= none
            masks.append(mask | none[:, None])
        return masks, outside

    def choose(self, allowed: list[Bools], evenly: int | None = None) -> tuple[Ints, Floats]:
        """(N, count, gaps) completions, and (N, count) their weights, which sum to 1.

        A sample may miss a rare level. It does not in the one gap that is sampled `evenly`.
        """
        shape = (len(allowed[0]), self.count)
        masses = [mask * gap.commonness for mask, gap in zip(allowed, self.gaps, strict=True)]
        if not self.complete:
            picks = [
                spaced(allowed[g] if g == evenly else mass, self._evenly[:, g])
                for g, mass in enumerate(masses)
            ]
            keep = np.ones(shape) if evenly is None else self.gaps[evenly].commonness[picks[evenly]]
            return np.stack(picks, axis=-1), keep / keep.sum(axis=1, keepdims=True)
        keep = np.prod([mass[:, self._grid[:, g]] for g, mass in enumerate(masses)], axis=0)
        grid = np.broadcast_to(self._grid, (*shape, len(allowed)))
        return grid, keep / keep.sum(axis=1, keepdims=True)

    def fill(self, cases: Floats, picks: Ints) -> Floats:
        """(N, M, J, F) the cases under (N, M, gaps) completions."""
        filled = np.repeat(cases[:, None], picks.shape[1], axis=1)
        for g, gap in enumerate(self.gaps):
            filled[:, :, gap.option][..., gap.factors] = gap.fillings[picks[..., g]]
        return filled


def sample_completions(study: Study, values: Floats) -> tuple[Floats, Ints, Floats]:
    """A few fully known cases for each case: their values, whose they are, and their weights."""
    space, rng = ProfileSpace(study), np.random.default_rng(0)
    filled, parts = [], []
    for case in study.profiles(values)[:, None]:
        options, part = case, np.ones(1)
        if np.isnan(case).any():
            completions = Completions(space, np.isnan(case[0]))
            picks, weight = completions.choose(completions.allowed(case, case)[0])
            kept = rng.permutation(np.flatnonzero(weight[0]))
            part = weight[0, kept]
            if len(kept) > _SAMPLED:
                places = (np.arange(_SAMPLED) + 0.5) / _SAMPLED
                kept = kept[spaced(part[None], places)[0] if np.ptp(part) else slice(_SAMPLED)]
                part = np.full(_SAMPLED, 1 / _SAMPLED)
            options = completions.fill(case, picks[:, kept])[0]
        filled.append(options.reshape(-1, *values.shape[1:]))
        parts.append(part)
    owner = np.repeat(np.arange(len(values)), list(map(len, parts)))
    return np.concatenate(filled), owner, np.concatenate(parts)


def spaced(mass: Floats | Bools, places: Floats) -> Ints:
    """(N, len(places)) the positions at these fractions of each row's (N, M) mass."""
    return np.array([row.searchsorted(places * row[-1], "right") for row in mass.cumsum(axis=1)])


def _fillings(space: ProfileSpace, factors: list[int]) -> tuple[Floats, Floats]:
    counts = space.level_counts[factors].tolist()
    if math.prod(counts) <= _TIED:
        levels = np.indices(counts).reshape(len(factors), -1)
    else:
        levels = np.random.default_rng(0).integers(counts, size=(_TIED, len(factors))).T
    study = space.study
    columns = [study.factors[f].level_values[row] for f, row in zip(factors, levels, strict=True)]
    return np.stack(columns, axis=1), space.commonness(factors, levels.T)

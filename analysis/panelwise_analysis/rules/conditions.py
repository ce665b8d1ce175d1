"""The conditions that a search may choose from, with thresholds that are easy to remember."""

import math
from collections.abc import Mapping, Set
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from panelwise_analysis.rules.applying import meets
from panelwise_analysis.rules.cases import LabelledCases
from panelwise_analysis.rules.rule import Body, Condition, Question
from panelwise_design import Factor
from panelwise_design.arrays import Bools, Floats, Ints

_ALL_SUBSETS_UP_TO = 4


def threshold_between(below: float, above: float) -> float:
    """The roundest number in the middle half of the gap; `above` between adjacent integers."""
    gap, middle = above - below, (above + below) / 2
    if gap == 1 and float(below).is_integer():
        return float(above)
    coarsest = -math.floor(math.log10(gap))
    for digits in range(coarsest - 1, coarsest + 2):
        rounded = round(float(middle), digits)
        if abs(rounded - middle) <= gap / 4 and below < rounded <= above:
            return rounded + 0.0
    return float(above)


def cuts(column: Floats, most: int, weights: Floats | None = None) -> list[float]:
    """Up to `most` thresholds that part the known values into groups of like size or weight."""
    known = ~np.isnan(column)
    distinct, group = np.unique(column[known], return_inverse=True)
    counts = np.bincount(group, None if weights is None else weights[known])
    gaps = np.arange(len(distinct) - 1)
    if len(gaps) > most:
        below = np.cumsum(counts)[:-1] / counts.sum()
        wanted = np.arange(1, most + 1) / (most + 1)
        gaps = np.unique(np.abs(below - wanted[:, None]).argmin(axis=1))
    return [threshold_between(distinct[g], distinct[g + 1]) for g in gaps]


def at_least(cue: Factor, threshold: float) -> Condition:
    return Condition(cue=cue.id, test=">=", threshold=threshold)


def one_of(cue: Factor, positions: list[int]) -> Condition:
    levels = tuple(cue.level_names[p] for p in sorted(positions))
    return Condition(cue=cue.id, test="in", levels=levels)


def opposite(condition: Condition, cue: Factor) -> Condition:
    """Met by exactly the known values that do not meet `condition`."""
    if condition.threshold is None:
        others = tuple(name for name in cue.level_names if name not in condition.levels)
        return Condition(cue=cue.id, test="in", levels=others)
    return Condition(
        cue=cue.id, test=">=" if condition.test == "<" else "<", threshold=condition.threshold
    )


def unknown_as_typical(condition: Condition, cases: LabelledCases) -> Condition:
    """The condition that treats an unknown as the cue's median or commonest level."""
    f = [cue.id for cue in cases.cues].index(condition.cue)
    met = meets(condition, cases.cues[f], cases.typical[f : f + 1])
    return condition.model_copy(update={"if_unknown": bool(met[0])})


def unknown_as_most(body: Body, cases: LabelledCases) -> Body:
    """The tree in which an unknown meets each condition that clearly most cases meet."""
    if not isinstance(body, Question):
        return body
    position, conditions = {cue.id: f for f, cue in enumerate(cases.cues)}, []
    for condition in body.conditions:
        f = position[condition.cue]
        most = bool(meets(condition, cases.cues[f], cases.values[:, f]).mean() > 0.55)
        conditions.append(condition.model_copy(update={"if_unknown": most}))
    sides = {"yes": unknown_as_most(body.yes, cases), "no": unknown_as_most(body.no, cases)}
    return body.model_copy(update={"conditions": tuple(conditions), **sides})


def without_settled_levels(body: Body, levels: Mapping[str, Set[str]]) -> Body:
    """The same tree, whose questions name only those of the cues' `levels` that can reach them."""
    if not isinstance(body, Question):
        return body
    conditions, met, unmet = [], dict(levels), dict(levels)
    for condition in body.conditions:
        own = tuple(name for name in condition.levels if name in levels[condition.cue])
        conditions.append(condition.model_copy(update={"levels": own or condition.levels}))
        met[condition.cue] = set(own)
        if len(body.conditions) == 1:
            unmet[condition.cue] = levels[condition.cue] - set(own)
    yes, no = without_settled_levels(body.yes, met), without_settled_levels(body.no, unmet)
    return body.model_copy(update={"conditions": tuple(conditions), "yes": yes, "no": no})


def level_groups(cases: LabelledCases, f: int) -> list[Condition]:
    """Ways to part a text cue's levels in two: all, or of many, those in order of a class."""
    cue, known = cases.cues[f], ~np.isnan(cases.values[:, f])
    count = len(cue.levels)
    if count <= _ALL_SUBSETS_UP_TO:
        groups = [g for size in range(1, count) for g in combinations(range(1, count), size)]
    else:
        table = np.zeros((count, len(cases.classes)))
        np.add.at(table, (cases.values[known, f].astype(int), cases.outcome[known]), 1)
        # Two cases' worth of the overall shares keep a rare level away from the extremes.
        shares = (table + 2 * cases.counts / len(cases)) / (table.sum(axis=1, keepdims=True) + 2)
        orders = np.argsort(shares[:, 1:] if shares.shape[1] == 2 else shares, axis=0).T.tolist()
        groups = sorted({tuple(sorted(o[size:])) for o in orders for size in range(1, count)})
    return [one_of(cue, list(group)) for group in groups]


@dataclass(frozen=True)
class CandidateConditions:
    """T conditions, each beside its opposite: `t ^ 1` is the opposite of `t`."""

    cues: tuple[Factor, ...]
    conditions: list[Condition]
    cue: Ints
    """(T,) a position in `cues`."""

    def met(self, values: Floats) -> Bools:
        """(T, N)"""
        columns = np.ascontiguousarray(values.T)
        met = np.empty((len(self.cue), len(values)), dtype=bool)
        for t, (condition, f) in enumerate(zip(self.conditions, self.cue.tolist(), strict=True)):
            met[t] = meets(condition, self.cues[f], columns[f])
        return met


def candidates(cases: LabelledCases, thresholds: int) -> CandidateConditions:
    conditions, owners = [], []
    # With the classes weighed alike, a rare class in a cue's tail still gets thresholds.
    weights = 1 / cases.counts[cases.outcome]
    for f, cue in enumerate(cases.cues):
        if cue.numeric:
            found = [at_least(cue, cut) for cut in cuts(cases.values[:, f], thresholds, weights)]
        else:
            found = level_groups(cases, f)
        conditions += [side for one in found for side in (one, opposite(one, cue))]
        owners += [f] * 2 * len(found)
    return CandidateConditions(cases.cues, conditions, np.array(owners, dtype=np.int64))

"""Which of a model's patterns bear on a case."""

from typing import Literal

import numpy as np

from panelwise_analysis.models.model import Model
from panelwise_design import Study
from panelwise_design.arrays import Floats, Ints
from panelwise_design.constraints import Constraint
from panelwise_design.protocol import asked_levels

Bearing = Literal["fully", "partly", "possibly"]
BEARINGS: dict[int, Bearing] = {1: "fully", 2: "partly", 3: "possibly"}
"""Partly: a number lies between a level that meets the pattern and one that does not.
Possibly: one of a veto's conditions is met, and the other is unknown."""


class PatternMatcher:
    def __init__(self, model: Model):
        each = [conditions_of(pattern.when, model.study) for pattern in model.patterns]
        self._conditions = [condition for own in each for condition in own]
        self._starts = np.cumsum([0, *map(len, each)])[:-1]
        self._is_veto = np.array([pattern.kind == "veto" for pattern in model.patterns])

    def bearings(self, values: Floats) -> Ints:
        """(..., P) keys of `BEARINGS`, or 0, of (..., F) profiles in which NaN is unknown."""
        each = np.empty((*values.shape[:-1], len(self._conditions)))
        if not self._conditions:
            return each.astype(np.int64)
        for c, (f, at, met) in enumerate(self._conditions):
            each[..., c] = np.interp(values[..., f], at, met)
        degree = np.multiply.reduceat(each, self._starts, axis=-1)
        found: Ints = np.add(degree > 0, (degree > 0) & (degree != 1), dtype=np.int64)
        if np.count_nonzero(unknown := np.isnan(degree)):
            some_met = np.logical_or.reduceat(each > 0, self._starts, axis=-1)
            found[unknown & some_met & self._is_veto] = 3
        return found


def conditions_of(when: str, study: Study) -> list[tuple[int, Floats, Floats]]:
    """Each factor, its asked levels in rising order, and 1 for those that can meet `when`."""
    rule, asked = Constraint(when, study), asked_levels(study)
    levels = [np.sort(study.factors[f].level_values[asked[f]]) for f in rule.factors]
    grid = np.zeros((*map(len, levels), len(study.factors)))
    grid[..., rule.factors] = np.stack(np.meshgrid(*levels, indexing="ij"), axis=-1)
    met = rule.holds(grid)
    return [
        (f, own, np.moveaxis(met, axis, 0).reshape(len(own), -1).any(axis=1).astype(float))
        for axis, (f, own) in enumerate(zip(rule.factors, levels, strict=True))
    ]

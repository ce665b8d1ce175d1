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
        self._conditions = [conditions_of(pattern.when, model.study) for pattern in model.patterns]
        self._is_veto = [pattern.kind == "veto" for pattern in model.patterns]

    def bearings(self, values: Floats) -> Ints:
        """(..., P) keys of `BEARINGS`, or 0, of (..., F) profiles in which NaN is unknown."""
        found = np.zeros((*values.shape[:-1], len(self._conditions)), dtype=np.int64)
        for p, conditions in enumerate(self._conditions):
            each = np.array([np.interp(values[..., f], at, met) for f, at, met in conditions])
            degree = each.prod(axis=0)
            possibly = np.isnan(degree) & (each > 0).any(axis=0) & self._is_veto[p]
            found[..., p] = (degree > 0) * (2 - (degree == 1)) + 3 * possibly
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

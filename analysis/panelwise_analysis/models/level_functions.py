"""Functions of one factor, given by their value at each level and straight in between."""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple, Self

import numpy as np

from panelwise_design import Coding, Study
from panelwise_design.arrays import Floats, Ints
from panelwise_design.protocol import asked_levels


class LevelFunction(NamedTuple):
    factor: int
    table: Floats
    """(L,) at the levels of `Coding.factors`. A condition has 1 where it is met and 0 elsewhere."""


Pair = tuple[LevelFunction, LevelFunction]
"""Two functions that are multiplied."""


def always(study: Study) -> LevelFunction:
    """The second half of a product that has only one."""
    return LevelFunction(0, np.ones(len(asked_levels(study)[0])))


class LevelFunctions:
    """M functions, evaluated together."""

    def __init__(self, study: Study, functions: Sequence[LevelFunction]):
        factors = tuple(factor.model_copy(update={"coding": "levels"}) for factor in study.factors)
        by_level = study.model_copy(update={"factors": factors, "interactions": ()})
        self._coding = Coding(by_level).per_answer
        self._first = np.array([table[0] for _, table in functions])
        self._rises = np.zeros((len(self._coding.terms), len(functions)))
        for m, (f, table) in enumerate(functions):
            self._rises[self._coding.factor_columns[f], m] = table[1:] - table[0]

    def only(self, chosen: Ints) -> Self:
        own = copy(self)
        own._first, own._rises = self._first[chosen], self._rises[:, chosen]
        return own

    def __call__(self, values: Floats) -> Floats:
        """(N, J, M) of N known scenarios."""
        rows = self._coding.profile_rows(values.reshape(-1, values.shape[-1]))
        found: Floats = rows @ self._rises + self._first
        return found.reshape(len(values), self._coding.kind.options, len(self._first))

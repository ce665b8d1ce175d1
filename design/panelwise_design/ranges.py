"""The range of numbers that a study's levels span, and what a value beyond it is taken as."""

from collections.abc import Sequence

import numpy as np

from panelwise_design.arrays import Bools, Floats
from panelwise_design.study import Factor


class StudiedRange:
    """Values are (..., F), with NaN for unknown. `accepts` lets a case lie beyond."""

    def __init__(self, factors: Sequence[Factor]):
        self.low: Floats = np.array([factor.level_values.min() for factor in factors])
        self.high: Floats = np.array([factor.level_values.max() for factor in factors])

    def beyond(self, values: Floats) -> Bools:
        """Whether each value lies past an end level, where no expert was asked."""
        return (values < self.low) | (values > self.high)

    def taken_as(self, values: Floats) -> Floats:
        """The values, with the nearest end level for each that lies beyond."""
        return np.minimum(np.maximum(values, self.low), self.high)

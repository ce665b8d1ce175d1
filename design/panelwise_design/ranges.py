"""The range of numbers that a study's levels span, and what a value beyond it is taken as."""

import numpy as np

from panelwise_design.arrays import Bools, Floats
from panelwise_design.protocol import asked_factors
from panelwise_design.study import Study


class StudiedRange:
    """Values are (..., F), with NaN for unknown. `accepts` lets a case lie beyond."""

    def __init__(self, study: Study):
        pairs = zip(study.factors, asked_factors(study), strict=True)
        spans = [(asked if own.numeric else own).level_values for own, asked in pairs]
        self.low: Floats = np.array([span.min() for span in spans])
        self.high: Floats = np.array([span.max() for span in spans])

    def beyond(self, values: Floats) -> Bools:
        """Whether each value lies past an end level, where no expert was asked."""
        return (values < self.low) | (values > self.high)

    def taken_as(self, values: Floats) -> Floats:
        """The values, with the nearest end level for each that lies beyond."""
        return np.minimum(np.maximum(values, self.low), self.high)

"""Answers in an order. An expert's level is where the middle of their cuts lies."""

import numpy as np

from panelwise_analysis.models.families.cumulative import CumulativeFamily
from panelwise_analysis.models.families.cuts import Cuts
from panelwise_design.kinds import Scale

_USUAL_SPAN = 9.0
"""In log-odds, divided among the answers: with usual weights all of them are then used."""


class ScaleFamily(CumulativeFamily):
    def __init__(self, kind: Scale):
        super().__init__(kind)
        count = len(kind.constants)
        above = np.tri(count, count - 1, -1)
        middle = (above[count // 2] + above[(count - 1) // 2]) / 2
        self.cuts = Cuts(kind.level, (above - middle) * _USUAL_SPAN / len(kind.choices))

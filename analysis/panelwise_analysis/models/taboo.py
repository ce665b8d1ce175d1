"""Taboo trade-off aversion (Chorus and others, 2018): the logit with one more column."""

import numpy as np

from panelwise_design import Coding, InputError
from panelwise_design.arrays import Bools, Floats


class Taboo:
    """A penalty where a gain on an ordinary factor is bought with a loss on a sacred one.

    An option is compared with each other option of its set, and a yes/no case with the middle of
    every factor. Directions say what a gain is, so a factor without one plays no part.
    """

    terms = ("taboo",)

    def __init__(self, coding: Coding):
        self.coding = coding
        factors = coding.study.factors
        if coding.sets > 1:
            raise InputError(
                "the taboo model is about accepting a profile or not, and this study asks for one "
                "of several answers. Fit the logit.",
                "model",
            )
        self._sacred = np.array([factor.sacred for factor in factors])
        self._ordinary = ~self._sacred & [factor.direction != "unknown" for factor in factors]
        if not self._sacred.any():
            raise InputError("the taboo model needs a sacred factor (`sacred: true`).", "model")
        if not self._ordinary.any():
            raise InputError(
                "the taboo model needs a direction on a factor that is not sacred, which says "
                "what a gain is.",
                "model",
            )

    def penalised(self, values: Floats) -> Floats:
        """(N, J) 1 where saying yes, or picking the option, is a taboo trade-off."""
        return np.asarray(self.trades(values)[0].any(axis=-1), dtype=float)

    def trades(self, values: Floats) -> tuple[Bools, Bools]:
        """(N, J, F) the sacred factors that lose in a taboo trade-off, and those that gain."""
        gains = self._merit(self.coding.study.profiles(values))[..., None, :]
        if self.coding.kind.options > 1:
            gains = gains - gains.swapaxes(-2, -3)
        loses, wins = (gains < 0) & self._sacred, (gains > 0) & self._ordinary
        taboo = (loses.any(axis=-1) & wins.any(axis=-1))[..., None]
        return np.asarray((loses & taboo).any(axis=-2)), np.asarray((wins & taboo).any(axis=-2))

    def utilities(self, values: Floats, weights: Floats) -> Floats:
        """(M, N, choices) under (M, K + 1) weights."""
        utilities = np.tensordot(weights[:, :-1], self.coding.rows(values), (1, 2))
        penalty = weights[:, -1, None, None] * self.penalised(values)
        utilities[..., self.coding.kind.profiled] += penalty
        return utilities

    def _merit(self, values: Floats) -> Floats:
        """Steps from the middle level, towards the better end."""
        merit = np.empty_like(values)
        for f, factor in enumerate(self.coding.study.factors):
            order = np.argsort(factor.level_values)
            steps = np.interp(values[..., f], factor.level_values[order], order - order.mean())
            merit[..., f] = -steps if factor.direction == "lowers" else steps
        return merit

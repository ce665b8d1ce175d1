"""Coordinates in which the cuts of graded answers cannot leave their order.

The constants are a level and M *gaps*: the distances between neighbouring cuts, or a number's
steepness. The gaps' M effects are their mean and then their pattern, on cosine axes. In the *free*
form these are effects on the gaps' logarithms, so any values give positive gaps. In the *linear*
form they are effects on the gaps themselves, which is what a design matrix multiplies.
"""

from typing import TypeVar

import numpy as np

from panelwise_design.arrays import Floats, Singles

_Array = TypeVar("_Array", Floats, Singles)
_LARGEST_LOG = 12.0


class Cuts:
    def __init__(self, level: Floats, gaps: Floats):
        """Both are changes in the constants: by a level of 1, and (·, M) by each usual gap."""
        count = gaps.shape[1]
        waves = np.cos(np.pi / count * np.outer(np.arange(count) + 0.5, np.arange(count)))
        self._axes: Floats = waves / np.sqrt(np.square(waves).mean(axis=0))
        self.columns = slice(1, 1 + count)
        """Of the gaps, among the effects."""
        self.to_constants = np.column_stack([level, gaps @ self._axes])
        """From the level and the gaps' linear effects."""

    def linear(self, free: _Array) -> _Array:
        """(..., K) effects in the linear form."""
        effects, axes = free.copy(), self._axes.astype(free.dtype)
        effects[..., self.columns] = self._gaps(free) @ (axes / len(axes))
        return effects

    def free(self, linear: Floats) -> Floats:
        """The reverse, of effects whose cuts are in order."""
        effects, gaps = linear.copy(), linear[..., self.columns] @ self._axes.T
        effects[..., self.columns] = np.log(gaps) @ self._axes / len(self._axes)
        return effects

    def crossed(self, linear: Floats) -> bool:
        return not (self._axes @ linear[self.columns] > 0).all()

    def slopes(self, free: _Array) -> _Array:
        """(..., K, K) of `linear`. The matrix is symmetric."""
        slopes = np.tile(np.eye(free.shape[-1], dtype=free.dtype), (*free.shape[:-1], 1, 1))
        inner = (self._axes.T * self._gaps(free)[..., None, :]) @ self._axes
        slopes[..., self.columns, self.columns] = inner / len(self._axes)
        return slopes

    def free_gradient(self, free: _Array, gradient: _Array) -> _Array:
        """A (..., K) gradient in the linear effects, times `slopes`. It is overwritten."""
        axes = self._axes.astype(free.dtype)
        by_gap = gradient[..., self.columns] @ (axes.T / len(axes))
        gradient[..., self.columns] = (by_gap * self._gaps(free)) @ axes
        return gradient

    def among_experts(self, free: Floats, variances: Floats) -> tuple[Floats, Floats]:
        """The normal that stands for experts whose (D, K) free effects have these variances: its
        linear effects, and the (D, M, M) covariance of the gaps' among them.

        The log-normal's own moments would follow its long tail. These two formulas were fitted to
        quadrature of the shares instead, which halves their error.
        """
        logs = (self._axes * variances[:, None, self.columns]) @ self._axes.T
        own, median = logs.diagonal(0, 1, 2), self._gaps(free)
        effects, back = free.copy(), self._axes / len(self._axes)
        effects[:, self.columns] = (median * (1 + 0.4 * own / (1 + 1.25 * own))) @ back
        scaled = (median / np.sqrt(1 + 0.55 * own))[..., None] * back
        return effects, scaled.mT @ logs @ scaled

    def _gaps(self, free: _Array) -> _Array:
        """(..., M) over the usual gap."""
        logs = free[..., self.columns] @ self._axes.T.astype(free.dtype)
        return np.exp(np.minimum(np.maximum(logs, -_LARGEST_LOG), _LARGEST_LOG))

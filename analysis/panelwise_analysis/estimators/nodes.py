"""Nodes on which to integrate over a standard normal in Q dimensions."""

from dataclasses import dataclass
from itertools import count
from math import isqrt

import numpy as np
from scipy import special

from panelwise_design.arrays import Floats, Ints
from panelwise_design.softmax import log_softmax

# By the number of dimensions: the points of a Gauss-Hermite rule on each axis.
_QUADRATURE_POINTS = {1: 25, 2: 13}
_DRAW_SETS = 64
# Draws are spread a little wider than the normal fitted at the mode, whose tails are too thin.
_WIDENING = 1.1


@dataclass(frozen=True)
class Nodes:
    """Sets of R nodes, which the experts take in turn."""

    points: Floats
    """(sets, Q, R)"""
    log_weights: Floats
    """(sets, R)"""

    @property
    def count(self) -> int:
        return len(self.log_weights[0])

    def of(self, experts: Ints) -> tuple[Floats, Floats]:
        turn = experts % len(self.points)
        return self.points[turn], self.log_weights[turn]


def make_nodes(dimensions: int, draws: int = 0, seed: int = 0) -> Nodes:
    """Quadrature for one or two dimensions, and quasi-random draws beyond."""
    if dimensions in _QUADRATURE_POINTS:
        return quadrature(dimensions, _QUADRATURE_POINTS[dimensions])
    uniform = _halton(dimensions, _DRAW_SETS * (draws // 2), np.random.default_rng(seed))
    normal = special.ndtri(uniform.reshape(dimensions, _DRAW_SETS, -1).swapaxes(0, 1))
    normal = np.concatenate([normal, -normal], axis=2)
    log_weights = log_softmax((1 - _WIDENING**2) * np.square(normal).sum(axis=1) / 2)
    return Nodes(_WIDENING * normal, log_weights)


def quadrature(dimensions: int, count: int) -> Nodes:
    """Gauss and Hermite's, with `count` points on each axis."""
    points, weights = np.polynomial.hermite_e.hermegauss(count)
    grid = np.indices([count] * dimensions).reshape(1, dimensions, -1)
    return Nodes(points[grid], log_softmax(np.log(weights)[grid].sum(axis=1)))


def _halton(dimensions: int, size: int, rng: np.random.Generator) -> Floats:
    """(dimensions, size) Halton points with permuted digits.

    scipy.stats has these too, but importing it takes about as long as the whole fit.
    """
    primes = (n for n in count(2) if all(n % d for d in range(2, isqrt(n) + 1)))
    points = np.zeros((dimensions, size))
    for row, base in zip(points, primes, strict=False):
        rest, width = np.arange(size), 1.0
        while rest.any():
            rest, digit = np.divmod(rest, base)
            width /= base
            row += width * rng.permutation(base)[digit]
        row += width * rng.uniform(0.01, 0.99, size)
    return points

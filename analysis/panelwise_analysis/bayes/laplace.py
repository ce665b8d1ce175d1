"""Laplace's approximation to a model's posterior after a few more answers, whatever its kind.

The answers may be one expert's, or real decisions. Weights move along R directions that are
independent standard normals beforehand, and only the kind's probability function is needed.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.numerics.optimiser import Evaluation, maximise
from panelwise_design.arrays import Floats, Ints

_STEP = 1e-4
_CONSTANT_SD, _RELATIVE_SD, _SMALLEST_SD = 0.7, 0.25, 0.05


@dataclass(frozen=True)
class LaplacePosterior:
    mode: Floats
    """(R,) the most probable position."""
    information: Floats
    """(R, R) Fisher's, of the answers at a weight of 1."""
    log_evidence: float
    """The log-probability of the answers, by Laplace's approximation."""


def laplace_posterior(
    shares: Callable[[Floats], Floats], choice: Ints, size: int, weight: float = 1
) -> LaplacePosterior:
    """`shares` gives (N, choices, M) probabilities at (M, R) positions; R is `size`."""
    steps, rows = _STEP * np.eye(size), np.arange(len(choice))

    def objective(move: Floats) -> Evaluation:
        logs = np.log(np.maximum(shares(np.vstack([move, move + steps, move - steps])), 1e-300))
        slopes = (logs[..., 1 : size + 1] - logs[..., size + 1 :]) / (2 * _STEP)
        scaled = (slopes * np.exp(logs[..., :1] / 2)).reshape(-1, size)
        return Evaluation(
            weight * logs[rows, choice, 0].sum() - move @ move / 2,
            weight * slopes[rows, choice].sum(axis=0) - move,
            weight * scaled.T @ scaled + np.eye(size),
        )

    optimum = maximise(objective, np.zeros(size), tolerance=1e-5).checked("Check the answers.")
    information = (optimum.curvature - np.eye(size)) / weight
    return LaplacePosterior(
        optimum.theta, information, optimum.value - np.linalg.slogdet(optimum.curvature)[1] / 2
    )


def default_spread(basis: EffectBasis, weights: Floats) -> Floats:
    """(K, K) the covariance of effects between experts, for where a model does not state one.

    The constants differ by 0.7, and each factor, or the cuts' gaps, by a quarter of its own size.
    """
    effects = np.linalg.solve(basis.to_weights, weights[: basis.width])
    together = basis.block_of[:, None] == basis.block_of
    covariance: Floats = _RELATIVE_SD**2 * np.outer(effects, effects) * together
    covariance += _SMALLEST_SD**2 * np.eye(basis.width)
    constants = slice(0, 1) if basis.cuts else basis.coding.constants
    covariance[constants, constants] = _CONSTANT_SD**2 * np.eye(constants.stop)
    return covariance

"""The one maximiser: Newton's method, with BFGS updates where no curvature is supplied."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from panelwise_design import InputError
from panelwise_design.arrays import Floats

_HALVINGS = 30
# A gain this small, relative to the value, is lost in the rounding of a long sum.
_ROUNDING = 1e-13


class NotConverged(InputError):
    """The answers do not lead to one best set of weights."""

    def __init__(self, reason: str):
        super().__init__(f"the fit did not converge: {reason}", "model")


@dataclass(frozen=True)
class Evaluation:
    """An objective at P parameters."""

    value: float
    gradient: Floats
    """(P,)"""
    curvature: Floats | None = None
    """(P, P) minus the Hessian."""


Objective = Callable[[Floats], Evaluation]


@dataclass(frozen=True)
class Optimum:
    """Where the search ended."""

    theta: Floats
    value: float
    curvature: Floats
    converged: bool

    def checked(self, remedy: str = "Collect more answers, or fit a simpler model.") -> "Optimum":
        if not self.converged:
            raise NotConverged(f"the likelihood was still rising when the search ended. {remedy}")
        return self


def maximise(
    objective: Objective,
    start: Floats,
    curvature: Floats | None = None,
    *,
    tolerance: float = 1e-13,
    iterations: int = 200,
    halvings: int = _HALVINGS,
) -> Optimum:
    """Step until g'H⁻¹g, the squared distance to the top in standard errors, is in tolerance.

    `curvature` starts the BFGS updates of an objective that gives none.
    """
    theta, here = start, objective(start)
    curvature = here.curvature if curvature is None else curvature
    assert curvature is not None
    for _ in range(iterations):
        curvature = positive_definite(curvature)
        step = solve(curvature, here.gradient)
        slope = float(here.gradient @ step)
        if slope < tolerance:
            return Optimum(theta, here.value, curvature, converged=True)
        for _ in range(halvings):
            with np.errstate(all="ignore"):
                there = objective(theta + step)
            enough = here.value + 1e-4 * slope - _ROUNDING * abs(here.value)
            if there.value >= enough and np.isfinite(there.gradient).all():
                break
            step, slope = step / 2, slope / 2
        else:
            break
        if there.curvature is None:
            curvature = _bfgs(curvature, step, here.gradient - there.gradient)
        else:
            curvature = there.curvature
        theta, here = theta + step, there
    return Optimum(theta, here.value, curvature, converged=False)


def _bfgs(curvature: Floats, step: Floats, change: Floats) -> Floats:
    """Powell's damping keeps the update positive where the objective is not concave."""
    expected = curvature @ step
    bend, seen = step @ expected, step @ change
    if seen < 0.2 * bend:
        change = expected + 0.8 * bend / (bend - seen) * (change - expected)
    updated: Floats = curvature + np.outer(change, change) / (step @ change)
    return updated - np.outer(expected, expected) / bend


def unit_scaled(matrix: Floats) -> tuple[Floats, Floats]:
    """The matrix with ones on its diagonal, and the scale: grams and years may share a model."""
    scale = np.sqrt(np.abs(np.diag(matrix)))
    scale[scale == 0] = 1.0
    return matrix / scale / scale[:, None], scale


def is_positive_definite(matrix: Floats) -> bool:
    try:
        np.linalg.cholesky(unit_scaled(matrix)[0] - 1e-13 * np.eye(len(matrix)))
    except np.linalg.LinAlgError:
        return False
    return True


def positive_definite(matrix: Floats) -> Floats:
    """Away from the top the curvature may have the wrong sign; its size still sets the step."""
    if is_positive_definite(matrix):
        return matrix
    scaled, scale = unit_scaled(matrix)
    sizes, axes = np.linalg.eigh(scaled)
    mended: Floats = (axes * np.maximum(np.abs(sizes), 1e-8)) @ axes.T * scale * scale[:, None]
    return mended


def solve(matrix: Floats, vector: Floats) -> Floats:
    scaled, scale = unit_scaled(matrix)
    return np.linalg.solve(scaled, vector / scale) / scale


def inverse_root(matrix: Floats) -> Floats:
    """L, where L L' is the inverse of a positive definite matrix."""
    scaled, scale = unit_scaled(matrix)
    return np.linalg.inv(np.linalg.cholesky(scaled)).T / scale[:, None]


def checked_inverse(
    information: Floats, names: list[str], word: Callable[[list[str]], str]
) -> Floats:
    """The classical covariance, or a failure that names the parameters with no single best."""
    if not is_positive_definite(information):
        flattest = np.abs(np.linalg.eigh(unit_scaled(information)[0])[1][:, 0])
        loose = [names[p] for p in np.flatnonzero(flattest > flattest.max() / 2)]
        raise NotConverged(
            f"the answers do not settle {word(loose)}. "
            "Collect more answers, or fit a simpler model."
        )
    root = inverse_root(information)
    return root @ root.T

"""Small, even samples that stand in for an integral."""

import numpy as np

from panelwise_analysis.models.model import Covariance
from panelwise_analysis.numerics.quantiles import Z
from panelwise_design.arrays import Floats


def even_normal(shape: tuple[int, ...]) -> Floats:
    """(..., R, K) standard normals for an even R.

    Each set of R comes in opposite pairs and has exactly unit covariance (only unit variance,
    where K > R/2), so it averages any cubic without error.
    """
    *sets, count, size = shape
    half = np.random.default_rng(0).standard_normal((*sets, count // 2, size))
    if size <= count // 2:
        half = np.linalg.qr(half)[0]
    half /= np.sqrt((half**2).mean(axis=-2, keepdims=True))
    return np.concatenate([half, -half], axis=-2)


def whitened(draws: Floats) -> Floats:
    """(D, K) draws whose mean square is the identity, by the least movement."""
    squares, axes = np.linalg.eigh(draws.T @ draws / len(draws))
    white: Floats = draws @ (axes / np.sqrt(squares)) @ axes.T
    return white


def matrix_root(covariance: Floats, *, symmetric: bool = False) -> Floats:
    """(..., K, K) `root` with `root @ root.T == covariance`, which may be singular.

    The `symmetric` root of the correlations changes little when the covariance does.
    """
    # Weights per gram and per level differ by orders of magnitude; rescaling keeps the small ones.
    scale = np.sqrt(np.maximum(np.diagonal(covariance, axis1=-2, axis2=-1), 0.0))
    safe = np.where(scale > 0, scale, 1.0)
    roots, vectors = np.linalg.eigh(covariance / safe[..., :, None] / safe[..., None, :])
    root: Floats = scale[..., :, None] * vectors * np.sqrt(np.maximum(roots, 0.0))[..., None, :]
    return root @ vectors.mT if symmetric else root


def critical_value(df: float | None) -> float:
    """The half-width of a 95% interval, in standard errors."""
    if df is None:
        return Z
    from scipy.special import stdtrit

    return float(stdtrit(df, 0.975))


def covariance_draws(mean: Floats, covariance: Covariance, count: int) -> Floats:
    """(count, T) weights from the normal, or Student's t, that a covariance describes."""
    steps = even_normal((count, len(mean))) @ matrix_root(np.array(covariance.matrix)).T
    if covariance.df is not None:
        precision = np.random.default_rng(1).chisquare(covariance.df, count // 2)
        steps *= np.tile(np.sqrt(covariance.df / precision), 2)[:, None]
    return mean + steps

"""Weights given from outside: a published model, or the prior of a design."""

from dataclasses import dataclass

import numpy as np

from panelwise_design.arrays import Floats
from panelwise_design.coding import Coding
from panelwise_design.errors import InputError

_ROUNDING = 0.01
"""What printing a covariance with few digits may do to a correlation."""
_APART = 20
"""A robust error and a classical one differ by less than this factor."""


@dataclass(frozen=True)
class Weights:
    """In the order of `Coding.terms`. As a prior they are independent normals."""

    estimate: Floats
    """(K,)"""
    se: Floats | None = None
    """(K,), or None where the source gives none."""
    covariance: Floats | None = None
    """(K, K) of the estimates. It gives an imported model its intervals."""


def with_covariance(weights: Weights, matrix: Floats, terms: tuple[str, ...]) -> Weights:
    """With this covariance and its standard errors. What cannot be theirs is refused."""
    matrix = np.asarray(matrix, dtype=float)
    if matrix.shape != (len(terms), len(terms)) or not (np.abs(matrix) < 1e100).all():
        raise _refusal(f"give finite numbers, in a row and a column for each of {len(terms)} terms")
    variances = matrix.diagonal()
    for k in np.flatnonzero((variances < 0) | (variances == 0) & (weights.estimate != 0)):
        raise _refusal(
            f"the variance of '{terms[k]}' is {variances[k]:g}, and must be above 0. If it was "
            "rounded to zero, give more digits"
        )
    if not (free := variances > 0).any():
        raise _refusal("it holds nothing but zeros")
    se = np.sqrt(variances)
    if np.allclose(se[free], 1, atol=1e-6) and (
        weights.se is None or not np.allclose(se, weights.se)
    ):
        raise _refusal("its diagonal holds ones, so these are correlations. Give the covariances")
    scale = np.where(free, se, 1e-100)
    correlations = matrix / scale / scale[:, None]
    for i, j in np.argwhere(np.abs(correlations - correlations.T) > _ROUNDING):
        raise _refusal(
            f"'{terms[i]}' with '{terms[j]}' is {matrix[i, j]:g} one way round and "
            f"{matrix[j, i]:g} the other. Both must be the same"
        )
    for i, j in np.argwhere(np.abs(correlations) > 1 + _ROUNDING):
        raise _refusal(f"'{terms[i]}' and '{terms[j]}' would have a correlation beyond ±1")
    sizes, axes = np.linalg.eigh((correlations + correlations.T) / 2)
    if sizes[0] < -_ROUNDING:
        raise _refusal(
            "some case would get a negative variance, as the matrix is not positive definite. "
            "Check for a slip, or give more digits"
        )
    if weights.se is not None:
        apart = (se > _APART * weights.se) | (weights.se > _APART * se)
        for k in np.flatnonzero(apart & (weights.se > 0)):
            raise _refusal(
                f"it gives '{terms[k]}' a standard error of {se[k]:.3g}, and the weights have "
                f"{weights.se[k]:.3g}. Give the covariance of the same fit, and not its Hessian"
            )
    root = se[:, None] * axes * np.sqrt(sizes.clip(min=0))
    return Weights(weights.estimate, se, root @ root.T)


def _refusal(cause: str) -> InputError:
    return InputError(f"this is no covariance of the weights: {cause}.", "covariance")


def on_asked_levels(weights: Weights, whole: Coding, asked: Coding) -> Weights:
    """A study's weights without its knockouts, as the weights that say the same with them.

    A weight that becomes a sum of several has a standard error of 0, unless a covariance gives it.
    """
    own = whole.for_every_set(_to_asked_levels(whole.per_answer, asked.per_answer))
    if weights.covariance is not None:
        covariance = own @ weights.covariance @ own.T
        return Weights(own @ weights.estimate, np.sqrt(covariance.diagonal()), covariance)
    alone = np.count_nonzero(own, axis=1) == 1
    se = None if weights.se is None else np.abs(own) @ weights.se * alone
    return Weights(own @ weights.estimate, se)


def _to_asked_levels(whole: Coding, asked: Coding) -> Floats:
    own = np.zeros((len(asked.terms), len(whole.terms)))
    own[0, 0] = 1.0
    for f, (ours, theirs) in enumerate(
        zip(asked.factor_columns, whole.factor_columns, strict=True)
    ):
        table = whole.tables[f][asked.asked[f]]
        if asked.factors[f].coding == "levels":
            own[0, theirs], own[ours, theirs] = table[0], table[1:] - table[0]
        else:
            own[ours, theirs] = np.eye(table.shape[1])
    # A product of two columns, each a constant plus new columns, has four kinds of part.
    first, second = asked.products.T
    for k, (a, b) in enumerate(whole.products, len(whole.terms) - len(whole.products)):
        own[:, k] = own[:, a] * own[0, b] + own[:, b] * own[0, a]
        own[0, k] /= 2
        own[len(own) - len(first) :, k] = own[first, a] * own[second, b]
    # So far the first row has stood for a constant that adds to the log-odds.
    shift, own[0] = own[0, asked.constants.stop :].copy(), 0.0
    own[asked.constants] = np.hstack(
        [np.eye(asked.constants.stop), np.outer(asked.kind.level, shift)]
    )
    return own

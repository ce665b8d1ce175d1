"""Weights given from outside: a published model, or the prior of a design."""

from dataclasses import dataclass

import numpy as np

from panelwise_design.arrays import Floats
from panelwise_design.coding import Coding


@dataclass(frozen=True)
class Weights:
    """Independent normals, in the order of `Coding.terms`."""

    estimate: Floats
    """(K,)"""
    se: Floats | None = None
    """(K,), or None where the source gives none."""


def on_asked_levels(weights: Weights, whole: Coding, asked: Coding) -> Weights:
    """A study's weights without its knockouts, as the weights that say the same with them.

    A weight that becomes a sum of several has no standard error that could be known, and gets 0.
    """
    own = whole.for_every_set(_to_asked_levels(whole.per_answer, asked.per_answer))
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

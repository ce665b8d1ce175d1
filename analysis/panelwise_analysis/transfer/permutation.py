"""Test whether groups of experts differ, by permuting the experts' group labels.

If the groups are alike every permutation is as likely as the real one, so the test holds its size
with any number of experts, answers and weights. A small group that is merely more varied would
still be flagged too often, so the permutations are scored again with each group keeping its own
spread, and the larger p-value counts.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.panel.random_intercept import RandomInterceptLogit
from panelwise_design.arrays import Bools, Floats, Ints

PERMUTATIONS = 2000
_AT_ONCE = 200

FurtherScore = tuple[Floats, set[str]]
"""(E,) something else that experts may differ in, and the factors that it counts for."""


@dataclass(frozen=True)
class GroupTests:
    overall: float
    leniency: float | None
    weights: float
    blocks: Floats
    """(B,) of each of the `tested_blocks`, adjusted for there being several."""


def tested_blocks(basis: EffectBasis) -> tuple[list[str], Floats, Bools]:
    """B names, (K, B) their effects, and (K,) which effects are an expert's leniency.

    In a choice those are all the constants, which are tested as one.
    """
    names, sets = [block.name for block in basis.blocks], basis.coding.sets
    if basis.cuts:
        # How a group uses the scale is one question, as its leniency is.
        effect, constants = np.arange(basis.width), basis.coding.constants.stop
        rest = basis.block_of[constants]
        own = [effect == 0, (effect > 0) & (effect < constants), basis.membership[:, rest:]]
        return ["constant", "use of the scale", *names[rest:]], np.column_stack(own), effect == 0
    if sets == 1:
        return names, basis.membership, np.arange(basis.width) == basis.leniency
    lenient = np.arange(basis.width) < sets
    membership = np.column_stack([lenient, basis.membership[:, sets:]])
    return ["constant", *names[sets:]], membership, lenient


def permutation_tests(
    logit: RandomInterceptLogit, group: Ints, seed: int, further: Sequence[FurtherScore] = ()
) -> GroupTests:
    """`logit` is fitted on all groups together, and `group` (E,) numbers them from 0."""
    basis, rng = logit.basis, np.random.default_rng(seed)
    own, parts = _score_columns(logit, further)
    permutations = np.vstack([group, rng.permuted(np.tile(group, (PERMUTATIONS - 1, 1)), axis=1)])
    _, membership, lenient = tested_blocks(basis)
    others = lenient @ membership == 0
    plain = _welch(own, permutations, parts, np.ones((1, own.shape[1])))
    standardised, spread = _standardised(own, group, parts)
    varied = np.vstack([plain[:1], _welch(standardised, permutations[1:], parts, spread)])
    p, p_varied = (np.apply_along_axis(_as_extreme, 0, each) for each in (plain, varied))
    larger = np.maximum(p[0], p_varied[0])
    return GroupTests(
        overall=max(_overall(p, others), _overall(p_varied, others)),
        leniency=None if others.all() else float(larger[:-1][~others][0]),
        weights=float(larger[-1]),
        blocks=(p[:, :-1].min(axis=1)[:, None] <= p[0, :-1]).mean(axis=0),
    )


def _overall(p: Floats, others: Bools) -> float:
    """The least of three tests finds a shift of leniency, of all weights a little, or one a lot."""
    smallest = p[:, :-1].min(axis=1)
    least = np.column_stack([p[:, :-1][:, ~others], p[:, -1], _as_extreme(-smallest)]).min(axis=1)
    return float(_as_extreme(-least)[0])


def _standardised(own: Floats, group: Ints, parts: Floats) -> tuple[Floats, Floats]:
    """Scores without their group's mean and spread, and that (G, C) spread, part by part."""
    member = np.eye(group.max() + 1)[group].T
    size = member.sum(axis=1, keepdims=True)
    residuals = (own - (member @ own / size)[group]) * np.sqrt(size / (size - 1))[group]
    spread = np.sqrt(member @ residuals**2 / size @ parts @ parts.T)
    return residuals / np.maximum(spread[group], 1e-9), spread


def _score_columns(
    logit: RandomInterceptLogit, further: Sequence[FurtherScore]
) -> tuple[Floats, Floats]:
    """(E, C) each expert's scores, and which columns each of B + 1 statistics takes.

    A block's statistic takes the Newton steps of its own effects, so that it does not pick up
    another factor's difference. All weights together take the whitened scores, in which the
    directions that the design measures badly do not drown the others.
    """
    names, membership, lenient = tested_blocks(logit.basis)
    rest, width, inverse = ~lenient, len(lenient), np.linalg.inv(logit.curvature)
    covariance = inverse[np.ix_(rest, rest)]
    steps, scores = logit.scores.copy(), logit.scores[:, rest]
    if logit.basis.leniency is None and lenient.any():
        # No intercept has taken out of these scores what the constants could explain.
        steps = logit.scores @ inverse
        scores = np.linalg.solve(covariance, steps[:, rest].T).T
    steps[:, rest] = scores @ covariance
    if logit.basis.cuts:
        # The gaps between the cuts are no weights, so what they could explain is taken out.
        weights = slice(logit.basis.coding.constants.stop, None)
        covariance = inverse[weights, weights]
        scores = np.linalg.solve(covariance, steps[:, weights].T).T
    columns = np.hstack([steps, scores @ np.linalg.cholesky(covariance)])
    columns -= columns.mean(axis=0)
    size = columns.std(axis=0)
    size[width:] = size[width:].mean()
    parts = np.zeros((len(size), len(names) + 1))
    parts[:width, :-1], parts[width:, -1] = membership, 1
    for own, factors in further:
        columns, size = np.column_stack([columns, own - own.mean()]), np.append(size, own.std())
        parts = np.vstack([parts, [*(name in factors for name in names), 1]])
    return np.where(size > 1e-12, columns / np.maximum(size, 1e-12), 0.0), parts


def _welch(own: Floats, permutations: Ints, parts: Floats, spread: Floats) -> Floats:
    """(permutations, parts) how far the groups' means lie apart, over each part's marked columns.

    Each group counts by its own variance, so that a small, more varied group is not taken for a
    different one. A group's (G, C) `spread` multiplies whatever it is given.
    """
    if len(permutations) > _AT_ONCE:
        pieces = np.split(permutations, range(_AT_ONCE, len(permutations), _AT_ONCE))
        return np.vstack([_welch(own, piece, parts, spread) for piece in pieces])
    member = (permutations[:, None] == np.arange(permutations.max() + 1)[:, None]).astype(float)
    size = member.sum(axis=2, keepdims=True)
    mean = member @ own / size * spread
    scatter = (member @ own**2 * spread**2 - size * mean**2) @ parts
    weight = size * (size - 1) / (scatter / parts.sum(axis=0) + 1e-9)
    centre = weight.swapaxes(1, 2) @ mean / weight.sum(axis=1)[..., None]
    apart = (weight * (mean**2 @ parts)).sum(axis=1)
    statistics: Floats = apart - weight.sum(axis=1) * (centre**2 * parts.T).sum(axis=2)
    return statistics.round(6)


def _as_extreme(statistics: Floats) -> Floats:
    """For each, the share of all that are at least as large."""
    return (len(statistics) - np.sort(statistics).searchsorted(statistics)) / len(statistics)

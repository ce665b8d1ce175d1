"""Look for a kind of case on which held-out predictions are off by more than chance.

A logit that lacks a veto still reaches the log-loss that it claims, as its weights were chosen
for just that. It shows only within the cases that the veto concerns.
"""

import re
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from panelwise_analysis.data.choices import Choices, sum_by
from panelwise_analysis.models.check import Miss
from panelwise_design import Factor
from panelwise_design.arrays import Bools, Floats, Ints
from panelwise_design.constraints import Constraint

_MOST_THRESHOLDS = 4
_MOST_CONDITIONS = 80
_MOST_CELLS = 8_000
"""Answers times choices. More would only find misses that are too small to matter."""
_KINDS_AT_ONCE = 256
_FLIPS = 999
_SMALLEST_GAP = 0.1


def find_miss(choices: Choices, probabilities: Floats, level: float, fewest: int) -> Miss | None:
    """Among all kinds of case with one or two conditions, that `fewest` experts or more have met.

    Each has a score test for a weight of its own beside the study's terms. The largest score is
    set against the largest with each cluster's errors given a random sign (a wild bootstrap), so
    a right model is accused with a chance of `level`, however many kinds there are.
    """
    kind = choices.coding.kind
    names = kind.aim_names
    if kind.graded:
        # A panel may keep to one half of the scale, and its middle would then show nothing.
        grade = kind.yes_from or choices.median_grade
        names = names if grade == kind.middle else (f"≥ {kind.lowest_of(grade)}",)
        choices = choices.cut_in_two(grade)
        probabilities = np.add.reduceat(probabilities, [0, grade], axis=1)
    rng = np.random.default_rng(0)
    rows = np.argsort(rng.permutation(choices.experts)[choices.expert], kind="stable")
    rows = rows[: _MOST_CELLS // probabilities.shape[1]]
    p, scenario = probabilities[rows].clip(1e-6), choices.scenario[rows]
    chosen = np.eye(p.shape[1])[choices.choice[rows]]
    cluster = np.unique(choices.cluster[rows], return_inverse=True)[1]
    texts, met = _conditions(choices, scenario, p)
    pairs = np.array([(m, m) for m in range(len(texts))] + [*combinations(range(len(texts)), 2)])
    aims = np.arange(len(kind.aims))
    pairs = np.column_stack([np.tile(pairs, (len(aims), 1)), aims.repeat(len(pairs))])
    aimed = kind.aims.astype(bool)
    signs = rng.choice([-1.0, 1.0], (1 + _FLIPS, cluster.max() + 1))
    signs[0] = 1
    own = _whitened(choices.x[scenario], p)
    basis, sizes, _ = np.linalg.svd(own / np.linalg.norm(own, axis=0).clip(1e-12), False)
    basis, errors = basis[:, sizes > 1e-6], ((chosen - p) / np.sqrt(p)).ravel()
    scores, largest = [], np.zeros(len(signs))
    for part in np.array_split(pairs, -(-len(pairs) // _KINDS_AT_ONCE)):
        first, second, aim = part.T
        kinds = _whitened(met[..., first] & met[..., second] & aimed[:, aim], p)
        kinds -= basis @ (basis.T @ kinds)
        sums = sum_by(cluster.repeat(p.shape[1]), kinds * errors[:, None])
        # The model's own variance is a floor, or a few experts who happen to agree would count.
        variance = np.maximum(np.square(sums).sum(axis=0), np.square(kinds).sum(axis=0))
        flipped = np.abs(signs @ sums) / np.sqrt(np.maximum(variance, 1.0))
        scores.append(flipped[0])
        largest = np.maximum(largest, flipped.max(axis=1))
    score, critical = np.concatenate(scores), np.quantile(largest, 1 - level, method="higher")
    misses = []
    for *pair, aim in pairs[score > critical + 1e-9]:
        cells = np.asarray(met[..., pair].all(axis=-1) & aimed[aim])
        predicted, observed = p[cells].mean(), chosen[cells].mean()
        experts = len(np.unique(choices.expert[rows][cells.any(axis=1)]))
        if experts >= fewest and abs(predicted - observed) >= _SMALLEST_GAP:
            when = " and ".join(texts[m] for m in np.unique(pair))
            when = re.sub(r"^(\S+) [<>]= (.+) and \1 [<>]= \2$", r"\1 == \2", when)
            shares = {"predicted": predicted, "observed": observed}
            misses.append(Miss(when=when, choice=names[aim], n=cells.sum(), **shares))
    return max(misses, key=lambda m: m.n * (m.predicted - m.observed) ** 2, default=None)


def _whitened(columns: Floats | Bools, p: Floats) -> Floats:
    """(N · choices, ·) of (N, choices, ·) columns, such that their products are the information."""
    centred = columns - p[:, None] @ columns
    return (centred * np.sqrt(p)[..., None]).reshape(-1, columns.shape[-1])


def _conditions(choices: Choices, scenario: Ints, p: Floats) -> tuple[list[str], Bools]:
    """M texts, and (N, choices, M) where each holds. Of too many, those that matter most."""
    study, values = choices.coding.study, choices.values[scenario]
    texts = [text for factor in study.factors for text in _of_factor(factor)]
    met = np.stack([Constraint(text, study).holds(values) for text in texts], axis=-1)
    shares = p[:, study.kind.profiled].reshape(-1, len(study.kind.aims))
    bearing = np.abs((shares - shares.mean(axis=0)).T @ met.reshape(len(shares), -1)).sum(axis=0)
    kept = np.sort(np.argsort(-bearing, kind="stable")[:_MOST_CONDITIONS])
    every = np.zeros((*p.shape, len(kept)), dtype=bool)
    every[:, study.kind.profiled] = met[..., kept]
    return [texts[m] for m in kept], every


def _of_factor(factor: Factor) -> Iterator[str]:
    levels = [factor.level_of(value) for value in np.sort(factor.level_values)]
    last = len(levels) - 1
    for step in np.unique(np.linspace(1, last, _MOST_THRESHOLDS).round().astype(int)):
        for sign, place, end in (("<=", step - 1, 0), (">=", step, last)):
            alone = place == end and not factor.numeric
            yield f"{factor.id} {'==' if alone else sign} {levels[place]!r}"
    if not factor.numeric and factor.direction == "unknown" and last < 2 * _MOST_THRESHOLDS:
        yield from (f"{factor.id} == {level!r}" for level in levels[1:-1])

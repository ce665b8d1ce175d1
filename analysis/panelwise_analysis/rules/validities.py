"""Zig-Zag and MaxVal: the fast-and-frugal trees of Martignon, Erickson and Viale (2022)."""

from dataclasses import dataclass

import numpy as np

from panelwise_analysis.rules.applying import meets
from panelwise_analysis.rules.cases import LabelledCases
from panelwise_analysis.rules.conditions import (
    at_least,
    one_of,
    opposite,
    threshold_between,
    unknown_as_typical,
)
from panelwise_analysis.rules.options import DEEPEST, RuleOptions
from panelwise_analysis.rules.rule import Body, Condition, chain
from panelwise_design.arrays import Progress


@dataclass(frozen=True)
class BinaryCue:
    """Both pairs are for the negative class, then the positive."""

    points_to: tuple[Condition, Condition]
    validity: tuple[float, float]
    """The share of that class among the cases whose cue points to it."""


def fit_by_validity(cases: LabelledCases, options: RuleOptions, progress: Progress) -> Body:
    found = [cue for f in range(len(cases.cues)) if (cue := binary_cue(cases, f))]
    # `max` takes the first of equals, so this shuffle breaks ties at random, as published.
    unused = [found[f] for f in np.random.default_rng(options.seed).permutation(len(found))]
    steps: list[tuple[tuple[Condition, ...], str]] = []
    side = 0
    for level in range(min(len(found), options.max_cues or DEEPEST)):
        sides = (1 - side,) if level and options.method == "zigzag" else (1, 0)
        choices = [(cue, exit_side) for cue in unused for exit_side in sides]
        cue, side = max(choices, key=lambda choice: choice[0].validity[choice[1]])
        unused.remove(cue)
        steps.append(((cue.points_to[side],), cases.classes[side]))
    if not steps:
        return chain([], cases.classes[int(cases.counts.argmax())])
    steps[-1] = ((unknown_as_typical(steps[-1][0][0], cases),), steps[-1][1])
    return chain(steps, cases.classes[1 - side])


def above_median(cases: LabelledCases, f: int) -> Condition | None:
    """None where no case is above the median, and none below it either."""
    known = cases.values[~np.isnan(cases.values[:, f]), f]
    if not len(known) or known.min() == known.max():
        return None
    # Where most cases have the highest value, as in a 0/1 cue, that value is the high one.
    high = (known > np.median(known)) | (known == known.max())
    return at_least(cases.cues[f], threshold_between(known[~high].max(), known[high].min()))


def binary_cue(cases: LabelledCases, f: int) -> BinaryCue | None:
    """A number is cut at its median, and levels by whether they are more often positive."""
    cue, known = cases.cues[f], ~np.isnan(cases.values[:, f])
    column, outcome = cases.values[known, f], cases.outcome[known]
    if not known.any():
        return None
    if cue.numeric:
        high = above_median(cases, f)
    else:
        excess = np.bincount(column.astype(int), outcome - outcome.mean())
        high = one_of(cue, np.flatnonzero(excess > 1e-9).tolist())
    if high is None or not (met := meets(high, cue, column)).any():
        return None
    low = opposite(high, cue)
    if outcome[met].mean() < outcome[~met].mean():
        high, low, met = low, high, ~met
    return BinaryCue((low, high), (float((1 - outcome[~met]).mean()), float(outcome[met].mean())))

"""Find, by linear programming, the answers that some weights predict perfectly."""

import numpy as np

from panelwise_analysis.estimators.choices import Choices, per_choice
from panelwise_analysis.estimators.optimiser import NotConverged
from panelwise_analysis.model import Separation
from panelwise_design.arrays import Bools, Floats

_MARGIN = 1e-6


def find_separation(choices: Choices) -> Separation | None:
    """The weights that have no finite maximum-likelihood estimate, and the levels at fault."""
    contrasts = _chosen_minus_other(choices, choices.x)
    contrasts /= np.maximum(np.abs(contrasts).max(axis=0), np.finfo(float).tiny)
    perfect = _perfect_contrasts(contrasts)
    if not perfect.any():
        return None
    # A weight is finite exactly when the other contrasts determine it.
    rest = contrasts[~perfect]
    determined = np.diag(np.linalg.pinv(rest, rcond=1e-9) @ rest) > 1 - 1e-8
    terms = [term for term, finite in zip(choices.terms, determined, strict=True) if not finite]
    return Separation(terms=terms, levels=_unanimous_levels(choices, perfect))


def describe(separation: Separation) -> str:
    if separation.levels:
        return f"the answer was always the same way for {', '.join(separation.levels)}"
    return f"a combination of {', '.join(separation.terms)} predicts some answers perfectly"


def _chosen_minus_other(choices: Choices, columns: Floats) -> Floats:
    """A row for each choice that was made and each alternative to it, from (S, J, k) columns."""
    scenario, chosen = np.nonzero(choices.counts)
    others = np.arange(columns.shape[1]) != chosen[:, None]
    contrasts: Floats = (columns[scenario, chosen][:, None] - columns[scenario])[others]
    return contrasts


def _perfect_contrasts(contrasts: Floats) -> Bools:
    """The rows that some direction makes positive while it makes none negative."""
    from scipy.optimize import linprog

    perfect = np.zeros(len(contrasts), dtype=bool)
    # A found row can be dropped: enough of its own direction outweighs any later one.
    while len(rest := contrasts[~perfect]):
        found = linprog(-rest.sum(axis=0), A_ub=-rest, b_ub=np.zeros(len(rest)), bounds=(-1, 1))
        if not found.success:
            raise NotConverged("the check for separation failed. Rescale the numeric factors.")
        if not (more := rest @ found.x > _MARGIN).any():
            break
        perfect[~perfect] = more
    return perfect


def _unanimous_levels(choices: Choices, perfect: Bools) -> list[str]:
    study = choices.coding.study
    count = choices.x.shape[1]
    marks = {}
    for f, factor in enumerate(study.factors):
        for name, value in zip(factor.level_names, factor.level_values, strict=True):
            mark = per_choice((choices.values[..., f, None] == value).astype(float))
            marks[f"{factor.id}={name}"] = np.pad(mark, [(0, 0), (0, count - mark.shape[1]), (0, 0)])
    if study.pick_one:
        for j, name in enumerate(study.choices):
            if isinstance(study.options, tuple) or name == study.opt_out:
                marks[f"option={name}"] = np.tile(np.eye(count)[:, [j]], (len(choices.x), 1, 1))
    unanimous = []
    for name, mark in marks.items():
        side = _chosen_minus_other(choices, mark)[:, 0]
        if len(np.unique(side[side != 0])) == 1 and perfect[side != 0].all():
            unanimous.append(name)
    return unanimous

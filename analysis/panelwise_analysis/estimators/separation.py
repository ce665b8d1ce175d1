"""Find, by linear programming, the answers that some weights predict perfectly."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from panelwise_analysis.data.choices import Choices
from panelwise_analysis.estimators.likelihood import likelihood_of
from panelwise_analysis.models.model import Separation
from panelwise_analysis.numerics.optimiser import NotConverged
from panelwise_design import Coding
from panelwise_design.arrays import Bools, Floats
from panelwise_design.labels import named

_MARGIN = 1e-6


def find_separation(choices: Choices) -> Separation | None:
    """The weights that have no finite maximum-likelihood estimate, and the levels at fault."""
    likelihood = likelihood_of(choices)
    contrasts = likelihood.contrasts()
    contrasts /= np.maximum(np.abs(contrasts).max(axis=0), np.finfo(float).tiny)
    perfect = _perfect_contrasts(contrasts)
    if not perfect.any():
        return None
    # A weight is finite exactly when the other contrasts determine it.
    rest = contrasts[~perfect]
    determined = np.diag(np.linalg.pinv(rest, rcond=1e-9) @ rest) > 1 - 1e-8
    if (determined := determined | likelihood.imagined_terms).all():
        return None
    terms = [term for term, finite in zip(choices.terms, determined, strict=True) if not finite]
    return Separation(terms=terms, levels=list(_unanimous_levels(choices, perfect, determined)))


def describe(coding: Coding, separation: Separation) -> str:
    if separation.levels:
        levels = named(coding, separation.levels)
        return f"some answers can be predicted perfectly: {levels} always went the same way"
    return f"some answers can be predicted perfectly from {named(coding, separation.terms)}"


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


def _unanimous_levels(choices: Choices, perfect: Bools, finite: Bools) -> Iterator[str]:
    for name, mark in _levels_without_finite_weights(choices, finite):
        marked = replace(choices, x=np.dstack([choices.x, mark]), terms=[*choices.terms, name])
        side = likelihood_of(marked).contrasts()[:, -1]
        if len(np.unique(side[side != 0])) == 1 and perfect[side != 0].all():
            yield name


def _levels_without_finite_weights(choices: Choices, finite: Bools) -> Iterator[tuple[str, Floats]]:
    """Each one's name, and (S, choices, 1) where it is shown. A named option counts as a level."""
    coding, study = choices.coding, choices.coding.study
    for f, factor in enumerate(study.factors):
        if not finite[coding.factor_columns[f]].all():
            for name, value in zip(factor.level_names, factor.level_values, strict=True):
                yield f"{factor.id}={name}", choices.every_choice(choices.values[..., [f]] == value)
    if not finite[coding.constants].all():
        for name in coding.kind.named_choices:
            own = np.equal(study.choices, name).astype(float)[:, None]
            yield f"option={name}", np.broadcast_to(own, (len(choices.x), *own.shape))

"""The weights that a design expects to find."""

import numpy as np

from panelwise_design.arrays import Floats
from panelwise_design.coding import Coding
from panelwise_design.errors import InputError
from panelwise_design.study import Study
from panelwise_design.weights import Weights

_FACTOR_RANGE = 1.0
_JOINT_RANGE = 4.0
_CERTAIN = 25.0
TOO_STRONG = (
    "under this prior the answers are foregone conclusions, so nothing could be learnt. Check the "
    "constant, and that each linear weight and its se are per unit of the value itself."
)


def default_prior(study: Study) -> Weights:
    """A modest point prior from the declared directions; neutral if there are none.

    A factor with a direction moves the log-odds by 1 from its first level to its last, in even
    steps, or by less if there are so many that most scenarios would be foregone conclusions.
    The average profile is a toss-up, on which all answers are equally common.
    """
    coding = Coding(study).per_answer
    directed = sum(factor.direction != "unknown" for factor in coding.factors)
    span = min(_FACTOR_RANGE, _JOINT_RANGE / np.sqrt(max(directed, 1)))
    estimate = coding.kind.neutral(len(coding.terms))
    average = 0.0
    for factor, table, columns in zip(
        coding.factors, coding.tables, coding.factor_columns, strict=True
    ):
        wanted = factor.sign * span * np.linspace(-0.5, 0.5, len(table))
        centred = table - table.mean(axis=0)
        scale = np.linalg.norm(centred, axis=0)
        fitted = np.linalg.lstsq(centred / scale, wanted)[0] / scale
        estimate[columns] = fitted * span / (np.ptp(centred @ fitted) or 1.0)
        average += table.mean(axis=0) @ estimate[columns]
    estimate[coding.constants] -= coding.kind.level * average
    return Weights(estimate.repeat(len(study.kind.weight_sets)) + 0.0)


def checked_prior(coding: Coding, prior: Weights | None) -> Weights:
    """The prior in force. Its `se` is None unless some weight is uncertain."""
    if prior is None:
        return default_prior(coding.study)
    estimate = np.asarray(prior.estimate, dtype=float)
    se = np.zeros_like(estimate) if prior.se is None else np.asarray(prior.se, dtype=float)
    if not estimate.shape == se.shape == (len(coding.terms),):
        raise InputError(f"give one value for each of the {len(coding.terms)} weights.", "prior")
    for k in np.flatnonzero(~(np.isfinite(estimate) & np.isfinite(se) & (se >= 0))):
        raise InputError(
            f"'{coding.terms[k]}' has estimate {estimate[k]:g} and se {se[k]:g}. "
            "Give finite numbers, and an se of zero or more.",
            "prior",
        )
    coding.kind.check_order(estimate, "prior")
    return Weights(estimate, se if se.any() else None)


def is_neutral(coding: Coding, prior: Weights) -> bool:
    neutral = coding.kind.neutral(len(coding.terms))
    return prior.se is None and np.array_equal(prior.estimate, neutral)


def check_informative(shares: Floats) -> None:
    """Refuse a prior whose (N, choices) shares leave no doubt in any of many random scenarios."""
    if not np.sort(shares, axis=1)[:, -2].max() > np.exp(-_CERTAIN):
        raise InputError(TOO_STRONG, "prior")


def draw_weights(prior: Weights, count: int, rng: np.random.Generator) -> Floats:
    """(D, K) draws from the prior, in mirrored pairs; for a point prior, that one point.

    The draws are orthogonalised, so that their mean and, given enough of them, their covariance
    are exact. A few dozen then do the work of hundreds.
    """
    if prior.se is None:
        return prior.estimate[None, :]
    uncertain = np.flatnonzero(prior.se)
    normal = rng.standard_normal((count // 2, len(uncertain)))
    left, _, right = np.linalg.svd(normal, full_matrices=False)
    half = np.zeros((count // 2, len(prior.se)))
    half[:, uncertain] = left @ right * np.sqrt(max(normal.shape))
    return prior.estimate + np.concatenate([half, -half]) * prior.se


def level_merits(coding: Coding, prior: Weights) -> list[Floats]:
    """For each factor, numbers that are higher for an asked level known to be more attractive.

    A declared direction decides, or else the prior. Levels that tie are not known to be ordered.
    """
    entangled = {
        f
        for interaction in coding.interactions
        if prior.estimate[interaction.columns].any()
        for f in (interaction.first, interaction.second)
    }
    merits = []
    for f, factor in enumerate(coding.factors):
        if factor.direction == "unknown" and f not in entangled:
            merits.append(coding.tables[f] @ prior.estimate[coding.factor_columns[f]])
        else:
            merits.append(factor.sign * np.arange(len(factor.levels), dtype=float))
    return merits

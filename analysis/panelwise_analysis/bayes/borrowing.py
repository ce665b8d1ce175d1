"""Another study's model as part of the prior, matched by the names of factors and levels."""

import numpy as np

from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.bayes.prior import Borrowed, Normal
from panelwise_analysis.models.effects import level_effects
from panelwise_analysis.models.hyperparameters import HYPERPARAMETERS
from panelwise_analysis.models.model import Model
from panelwise_analysis.models.population import Population
from panelwise_analysis.models.sampling import covariance_draws, even_normal
from panelwise_design import Coding, Factor, InputError
from panelwise_design.arrays import Floats
from panelwise_design.cells import swaps_yes_and_no, unit_names
from panelwise_design.folding import fold

_DRAWS = 400


def borrow(basis: EffectBasis, other: Model | None) -> Borrowed:
    """What `other` says of each factor that both studies have, in this study's effects.

    The constants and interactions are not carried over: leniency is where panels differ most.
    """
    if other is None:
        return {}
    if other.model == "regret":
        raise InputError("a regret model's weights are not log-odds. Use a logit.", "prior")
    coding = Coding(other.study)
    weights, axes = _by_aim(basis, coding, _weight_draws(other)[:, : len(coding.terms)])
    theirs = {fold(factor.id): f for f, factor in enumerate(other.study.factors)}
    borrowed = {}
    for block in basis.blocks:
        if block.factor is None or (f := theirs.get(fold(block.name))) is None:
            continue
        matched = _level_map(block.factor, coding.factors[f])
        known = matched.any(axis=1)
        if known.sum() < 2:
            continue
        assert block.contrasts is not None
        at_levels = matched[known] @ level_effects(coding.per_answer, weights, f)[0].mT
        centred = np.kron(block.contrasts[known] - block.contrasts[known].mean(axis=0), axes)
        borrowed[block.name] = _as_effects(at_levels.reshape(len(weights), -1), centred)
    if not borrowed:
        raise InputError(
            f"'{other.study.id}' shares no factor with this study. Give the same factors the same "
            "ids, units and level names, or fit without a prior.",
            "prior",
        )
    return borrowed


def _by_aim(basis: EffectBasis, theirs: Coding, weights: Floats) -> tuple[Floats, Floats]:
    """Their (D, K) weights as (D, S, P) for our aims, and the (S, W) axes of our effects."""
    if basis.coding.sets == theirs.sets == 1:
        sign = -1 if swaps_yes_and_no(basis.study, theirs.study) else 1
        return sign * weights[:, None], np.ones((1, 1))
    ours, others = ([*map(fold, study.choices)] for study in (basis.study, theirs.study))
    if basis.coding.sets != theirs.sets or not set(ours) <= set(others):
        raise InputError(
            f"'{theirs.study.id}' asks for other answers than this study, so its weights mean "
            "something else. Give both the same answers, or fit without a prior.",
            "prior",
        )
    rows = theirs.kind.constant_rows[list(map(others.index, ours))]
    return rows @ theirs.by_set(weights), basis.axes


def _weight_draws(model: Model) -> Floats:
    if model.draws:
        versions = Population.from_draws(model)
        draws: Floats = np.einsum("dc,dct->dt", versions.share, versions.mean)
        return draws
    mean = Population.from_classes(model).average
    if model.covariance:
        return covariance_draws(mean, model.covariance.model_copy(update={"df": None}), _DRAWS)
    return mean + even_normal((_DRAWS, len(mean))) * [weight.se or 0.0 for weight in model.weights]


def _level_map(ours: Factor, theirs: Factor) -> Floats:
    """(our L, their L) which of their levels each of ours is; a zero row where none is."""
    if ours.numeric and theirs.numeric:
        if ours.unit and theirs.unit and unit_names(ours.unit) != unit_names(theirs.unit):
            return np.zeros((len(ours.levels), len(theirs.levels)))
        order = np.argsort(theirs.level_values)
        knots, picks = theirs.level_values[order], np.eye(len(order))[:, order]
        return np.array([np.interp(ours.level_values, knots, p, 0, 0) for p in picks]).T
    names = [fold(name) for name in theirs.level_names]
    return np.array([[fold(name) == other for other in names] for name in ours.level_names], float)


def _as_effects(at_levels: Floats, centred: Floats) -> tuple[Normal, ...]:
    """From (D, M) draws of the log-odds at the M levels that have these (M, k) contrasts."""
    width = centred.shape[1]
    fitting = np.linalg.pinv(centred, rcond=1e-9)
    draws = at_levels @ fitting.T
    mean = draws.mean(axis=0)
    unseen = np.eye(width) - fitting @ centred
    known = np.atleast_2d(np.cov(draws.T)) + HYPERPARAMETERS.new_level_sd**2 * unseen
    # Panels differ in how much a factor counts, and somewhat less in the shape of its effect.
    size = np.linalg.norm(mean) + HYPERPARAMETERS.borrowed_floor
    difference = (np.outer(mean, mean) + size**2 * np.eye(width) / width) / 2
    apart = HYPERPARAMETERS.borrowed_differences
    return tuple(Normal(mean, known + sd**2 * difference) for sd in apart)

"""How good a design is, whoever made it."""

from typing import Literal

import numpy as np
from pydantic import Field

from panelwise_design.arrays import Floats, Ints
from panelwise_design.coding import Coding
from panelwise_design.designs import Design, scenario_levels
from panelwise_design.errors import InputError, first_few
from panelwise_design.identification import check_identified
from panelwise_design.information import Basis
from panelwise_design.labels import named
from panelwise_design.orthogonal import is_orthogonal
from panelwise_design.parts import Frozen
from panelwise_design.priors import TOO_STRONG, checked_prior, draw_weights, is_neutral
from panelwise_design.scenarios import ScenarioSpace
from panelwise_design.study import Study
from panelwise_design.weights import Weights

_MOST_DRAWS = 2_000
_FEWEST_DRAWS = 32
_DRAW_WORK = 2e9
_SEED = 20_210_401
_MOST_NAMED = 10


class LevelCount(Frozen):
    factor: str
    level: str
    count: int = Field(description="How often the level is shown, over all blocks.")
    by_block: tuple[int, ...]


class ExpectedError(Frozen):
    term: str
    prior: float = Field(description="The weight that the prior expects.")
    se: float = Field(description="For one expert. Divide by the square root of the experts.")


class DesignReport(Frozen):
    """Figures for one expert, who answers one block."""

    scenarios: int = Field(description="Over all blocks.")
    blocks: int
    prior: Literal["zero", "directions", "point", "bayesian"]
    d_error: float = Field(description="det(I)^(−1/K) under the prior. Lower is better.")
    d_error_zero: float = Field(description="The same, were all answers equally likely.")
    standard_errors: tuple[ExpectedError, ...]
    level_counts: tuple[LevelCount, ...]
    factors: tuple[str, ...]
    correlations: tuple[tuple[float, ...], ...] = Field(
        description="Between the positions of the levels shown, in the order of `factors`."
    )
    largest_correlation: float = Field(description="In size, between two different factors.")
    orthogonal: bool
    warnings: tuple[str, ...]


def evaluate_design(study: Study, design: Design, prior: Weights | None = None) -> DesignReport:
    """The report on a design. With no `prior`, the study's `default_prior` is used."""
    coding, levels = Coding(study), scenario_levels(study, design)
    used = checked_prior(coding, prior)
    basis, space = Basis(coding), ScenarioSpace(coding, used)
    check_identified(coding, space.rows(levels))
    contrasts, terms = basis.contrasts(levels), len(coding.terms)
    _, block = np.unique(design.block, return_inverse=True)
    blocks = int(block.max()) + 1
    count = int(np.clip(_DRAW_WORK / (contrasts.size * terms), _FEWEST_DRAWS, _MOST_DRAWS))
    draws = draw_weights(used, count, np.random.default_rng(_SEED))
    neutral = coding.kind.neutral(terms)[None]
    # One expert gives the information of the average block.
    with np.errstate(over="ignore"):
        d_error, d_error_zero = blocks * np.exp(
            [basis.log_d_error(contrasts, weights) for weights in (draws, neutral)]
        )
    errors = _standard_errors(basis, contrasts, used) * np.sqrt(blocks)
    if not np.isfinite([d_error, *errors]).all():
        raise InputError(TOO_STRONG, "prior")
    profiles = levels.reshape(-1, len(study.factors))
    correlations = _correlations(profiles)
    by_block = np.stack([space.level_counts(levels[block == b]) for b in range(blocks)], axis=-1)
    return DesignReport(
        scenarios=len(levels),
        blocks=blocks,
        prior=_kind_of_prior(coding, used, given=prior is not None),
        d_error=d_error,
        d_error_zero=d_error_zero,
        standard_errors=tuple(
            ExpectedError(term=term, prior=expected, se=se)
            for term, expected, se in zip(coding.terms, used.estimate, errors, strict=True)
        ),
        level_counts=tuple(
            LevelCount(factor=factor.id, level=name, count=sum(shown), by_block=shown)
            for factor, counts in zip(study.factors, by_block.tolist(), strict=True)
            for name, shown in zip(factor.level_names, counts, strict=False)
        ),
        factors=study.factor_ids,
        correlations=correlations.tolist(),
        largest_correlation=np.abs(np.triu(correlations, 1)).max(),
        orthogonal=is_orthogonal(profiles),
        warnings=_warnings(space, levels, block),
    )


def _kind_of_prior(
    coding: Coding, prior: Weights, given: bool
) -> Literal["zero", "directions", "point", "bayesian"]:
    if prior.se is not None:
        return "bayesian"
    if is_neutral(coding, prior):
        return "zero"
    return "point" if given else "directions"


def _standard_errors(basis: Basis, contrasts: Floats, prior: Weights) -> Floats:
    """(K,) of the study's own terms at the prior's mean; NaN if that leaves no information."""
    utilities = contrasts @ basis.weights(prior.estimate)[:, None]
    matrix = basis.kind.information(contrasts, utilities)[0]
    try:
        root = np.linalg.inv(np.linalg.cholesky(matrix).T @ basis.transform)
    except np.linalg.LinAlgError:
        return np.full(len(matrix), np.nan)
    return np.asarray(np.linalg.norm(root, axis=1))


def _correlations(profiles: Ints) -> Floats:
    centred = profiles - profiles.mean(axis=0)
    unit = centred / np.linalg.norm(centred, axis=0).clip(min=1e-9)
    return np.asarray((unit.T @ unit).round(12) + 0.0)


def _warnings(space: ScenarioSpace, levels: Ints, block: Ints) -> tuple[str, ...]:
    """What `make_design` never does, and a design from elsewhere may."""
    repeated = np.zeros(len(levels), dtype=bool)
    for b in np.unique(block):
        repeated[block == b] = space.repeats(levels[block == b])
    values, profiles = space.study.values(levels), space.profiles
    faults = {
        "In the design, against a rule in forbid": profiles.forbidden(values).any(axis=1),
        "In the design, though a knockout settles it": profiles.protocol.settles(values[:, 0]),
        "A repeat within its block": repeated,
        "Two options are the same": space.has_twins(levels),
        "One option is best on every factor": space.has_dominant(levels),
    }
    warnings = [f"{named(space.coding, [name])} is never shown." for name in space.unshown(levels)]
    for fault, found in faults.items():
        if numbers := (np.flatnonzero(found) + 1).tolist():
            warnings.append(f"{fault}: scenario {first_few(numbers, _MOST_NAMED)}.")
    if np.ptp(sizes := np.bincount(block)):
        warnings.append(f"Blocks differ in size, from {sizes.min()} to {sizes.max()} scenarios.")
    return tuple(warnings)

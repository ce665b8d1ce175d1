"""Importance: a factor's range of weights over the sum of all factors' ranges."""

from dataclasses import replace

import numpy as np

from panelwise_analysis.models.effects import level_effects
from panelwise_analysis.models.model import Importance, Model
from panelwise_analysis.models.population import Population, has_posterior, structure_of
from panelwise_analysis.models.sampling import covariance_draws
from panelwise_design.arrays import Floats

_DRAWS = 2000
_NEXT_TO_NOTHING = 0.1


def importance(model: Model) -> list[Importance]:
    """In the study's order, from the classes and their uncertainty, not `model.importance`.

    With several classes the ranges are averaged over them, so that a factor which two schools
    weigh in opposite ways is not called unimportant. Learned terms and vetoes count too.
    """
    point, learned = Population.from_classes(model), structure_of(model)
    coding, ids = point.coding, model.study.factor_ids
    point = replace(point, structure=learned and learned.as_weights().averaged())
    shares = importance_shares(point)[0]
    if model.draws is not None:
        versions = Population.from_draws(model).vetoes_as_weights()
    elif model.covariance is not None:
        draws = covariance_draws(point.average, model.covariance, _DRAWS)
        versions = replace(Population.from_arrays(coding, draws), structure=point.structure)
    else:
        return [Importance(factor=id_, share=share) for id_, share in zip(ids, shares, strict=True)]
    low, middle, high = np.quantile(importance_shares(versions), [0.025, 0.5, 0.975], axis=0)
    if not has_posterior(model):
        # Noise widens small ranges at the cost of the large factors' shares, once in the estimate
        # and again in draws around it. The interval also reaches to where both are taken back.
        bias = 2 * (middle - shares)
        low, high = np.maximum(low - bias.clip(min=0), 0), np.minimum(high - bias.clip(max=0), 1)
    return [
        Importance(
            factor=id_,
            share=shares[f],
            low=0.0 if _may_be_nothing(versions, f) else min(low[f], shares[f]),
            high=max(high[f], shares[f]),
        )
        for f, id_ in enumerate(ids)
    ]


def importance_shares(population: Population) -> Floats:
    """(D, F) by how far each factor's contribution can move: half of an interaction is its own.

    In a choice, that is between the two answers which the factor sets furthest apart.
    """
    return _normalised(np.max([_ranges(contest) for contest in population.contests()], axis=0))


def _ranges(population: Population) -> Floats:
    ranges = []
    for f in range(len(population.coding.factors)):
        main, crossed = population.effects(f)
        top = main + sum(table.max(axis=-1) for table in crossed.values()) / 2
        bottom = main + sum(table.min(axis=-1) for table in crossed.values()) / 2
        ranges.append(np.vecdot(population.share, top.max(axis=-1) - bottom.min(axis=-1)))
    return np.stack(ranges, axis=-1)


def _normalised(ranges: Floats) -> Floats:
    total = ranges.sum(axis=-1, keepdims=True)
    equal = np.full_like(ranges, 1 / ranges.shape[-1])
    shares: Floats = np.divide(ranges, total, out=equal, where=total > 0)
    return shares


def _may_be_nothing(versions: Population, f: int) -> bool:
    """Whether no difference between the factor's levels stands out from its uncertainty.

    A range is never negative, so its own percentiles would exclude zero for every factor. The
    largest standardised difference is tested instead, which needs no more experts than terms.
    Each side has a scale of its own, since a posterior can be far from symmetric.
    What was learned is zero in many draws and has no such error: the draws must agree on it.
    """
    for learned in filter(None, (contest.structure for contest in versions.contests())):
        main, crossed = learned.effects(f)
        signs = (np.sign(t) * (np.abs(t) > _NEXT_TO_NOTHING) for t in (main, *crossed.values()))
        if any(np.abs(own.mean(axis=0)).max() > 0.975 for own in signs):
            return False
    drawn = np.hstack([_contrasts(contest, f) for contest in versions.contests()])
    low, middle, high = np.quantile(drawn, [0.025, 0.5, 0.975], axis=0)
    gaps = np.vstack([np.zeros_like(middle), drawn]) - middle
    reach = np.where(gaps < 0, middle - low, high - middle)
    largest = (np.abs(gaps) / np.maximum(reach, 1e-100)).max(axis=1, initial=0)
    return bool(largest[0] <= max(1, np.quantile(largest[1:], 0.95)))


def _contrasts(population: Population, f: int) -> Floats:
    """(D, many) the differences between two levels, and the cells of declared interactions."""
    main, crossed = level_effects(population.coding, population.mean, f)
    one, other = np.triu_indices(main.shape[-1], 1)
    parts = [main[..., one] - main[..., other], *crossed.values()]
    return np.concatenate([part.reshape(len(main), -1) for part in parts], axis=1)

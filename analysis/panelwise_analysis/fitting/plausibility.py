"""Weights that no prior has tamed, and that a reader should not take at face value."""

from collections.abc import Iterator

import numpy as np

from panelwise_analysis.models.model import Model
from panelwise_analysis.models.notes import Note
from panelwise_analysis.models.population import Population

_LARGEST_ODDS_RATIO = 1000
_CLEAR_TREND = 1.0
"""In log-odds, from a factor's first level to its last."""


def implausible_weights(model: Model) -> Iterator[Note]:
    """Factors that, in any class of experts, are all but decisive or go against their direction."""
    study, population = model.study, Population.from_classes(model)
    raised, contests = population.between(study.kind.raised), population.contests()
    crossed = {name for pair in study.interactions for name in pair}
    extreme, reversed_ = [], []
    coding = raised.coding
    largest = np.log(_LARGEST_ODDS_RATIO)
    if study.kind.graded:
        # A weight that carries an answer from one end of the scale to the other is no certainty.
        largest += np.ptp(study.kind.constant_rows[1:] @ population.average[coding.constants])
    for factor, table, columns in zip(
        study.factors, coding.tables, coding.factor_columns, strict=True
    ):
        if factor.id in crossed:
            continue
        effects, *each = (own.mean[0, :, columns] @ table.T for own in (raised, *contests))
        if np.ptp(each, axis=-1).max() > largest:
            extreme.append(factor.name)
        if (factor.sign * (effects[:, -1] - effects[:, 0])).min() < -_CLEAR_TREND:
            reversed_.append(factor.name)
    if extreme:
        yield Note.of("extreme_weights", limit=_LARGEST_ODDS_RATIO, factors=tuple(extreme))
    if reversed_:
        yield Note.of("against_direction", factors=tuple(reversed_))

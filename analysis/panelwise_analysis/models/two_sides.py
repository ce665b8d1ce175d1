"""A model of graded answers as a yes/no model: is the answer on the upper side, or not?"""

from dataclasses import replace

import numpy as np

from panelwise_analysis.models.model import Draws, ExpertClass, Model
from panelwise_analysis.models.population import Population
from panelwise_design import Coding
from panelwise_design.arrays import Floats


def as_decided(model: Model) -> Model:
    """The model of `Study.decided`: see `cut_in_two`."""
    kind = model.study.kind
    return cut_in_two(model, kind.constant_rows[kind.middle]) if kind.decided_in_two else model


def cut_in_two(model: Model, cut: Floats) -> Model:
    """With one constant in place of the cuts: their product with the row `cut`.

    It is fit to assess with, and its tables are still those of the whole model. Half of the lapses
    say yes, so its share is exactly the whole model's where half of the answers lie above the cut.
    """
    study = model.study.model_copy(update={"response": None})
    onto = np.eye(len(model.terms))[len(cut) - 1 :]
    onto[0, : len(cut)] = cut
    row, column = np.array(model.spread_entries, dtype=np.int64).reshape(-1, 2).T
    each = onto[:, None, row] * onto[None, :, column]
    each += each.swapaxes(0, 1) * (row != column)
    entries = np.nonzero(np.triu(each.any(axis=2)))

    def moved(own: ExpertClass | Draws) -> dict[str, object]:
        mean, spread = np.array(own.mean) @ onto.T, np.array(own.spread) @ each[entries].T
        return {"mean": mean.tolist(), "spread": spread.tolist()}

    update: dict[str, object] = {
        "study": study,
        "terms": list(Coding(study).terms),
        "spread_entries": list(zip(*(own.tolist() for own in entries), strict=True)),
        "classes": [own.model_copy(update=moved(own)) for own in model.classes],
    }
    if draws := model.draws:
        update["draws"] = draws.model_copy(update=moved(draws))
    if covariance := model.covariance:
        matrix = onto @ np.array(covariance.matrix) @ onto.T
        update["covariance"] = covariance.model_copy(update={"matrix": matrix.tolist()})
    return model.model_copy(update=update)


def explained(model: Model, whole: Population) -> Population:
    """The population whose log-odds the contributions add up to. `whole` is the model's own."""
    reading = whole.family.reading
    if reading.cut is None:
        return whole
    sided = Population.from_model(cut_in_two(model, reading.cut))
    if reading.steepness is None:
        return sided
    # A median does not mind how experts differ, nor a veto until nearly half of them hold it.
    steepness, learned = whole.average[reading.steepness], sided.structure
    learned = learned and replace(
        learned,
        weights=learned.weights / steepness,
        holders=np.minimum(2 * learned.holders, 1) ** 3,
        lapse=0 * learned.lapse,
    )
    return replace(sided, mean=sided.mean / steepness, spread=0 * sided.spread, structure=learned)

"""A model of everyone as the model of one of its groups."""

from dataclasses import replace

import numpy as np

from panelwise_analysis.models.model import Draws, ExpertClass, Model
from panelwise_analysis.models.population import structure_of
from panelwise_analysis.models.sampling import even_normal
from panelwise_analysis.models.saved_groups import SavedGroup
from panelwise_analysis.models.structure import Structure
from panelwise_design.arrays import Floats
from panelwise_design.folding import fold


def named_group(model: Model, name: str) -> SavedGroup | None:
    """Whatever the case and the spacing."""
    return next((own for own in model.groups if fold(own.name) == fold(name)), None)


def shared_steps(structure: Structure) -> Floats:
    """(D, Q + G + 1) what `SavedGroup.slopes` are multiplied by."""
    shared = np.column_stack([structure.weights, structure.holders, structure.lapse])
    steps: Floats = shared - shared.mean(axis=0)
    return steps


def of_group(model: Model, group: SavedGroup) -> Model:
    """It is fit to assess with. Its tables and patterns are still everyone's."""
    structure = structure_of(model)
    assert structure is not None
    count, size = len(structure.lapse), len(model.terms)
    root = np.zeros((size, size))
    root[np.triu_indices(size)] = np.concatenate(group.root)
    noise = even_normal((count + count % 2, size))[:count]
    mean = group.mean + shared_steps(structure) @ np.array(group.slopes) + noise @ root
    # A draw in which everyone lacks a veto is one in which the group does.
    ranks = np.lexsort(
        (np.random.default_rng(0).random(structure.holders.shape), structure.holders), axis=0
    )
    holders = structure.holders.copy()
    for g, own in enumerate(group.holders):
        holders[ranks[:, g], g] = np.array(own)[np.arange(count) * len(own) // count]
    draws = Draws.model_construct(
        share=[[1.0]] * count,
        mean=model.study.kind.in_order(mean)[:, None].tolist(),
        spread=[[group.spread]] * count,
        ends="moments",
    )
    own_parts = {
        "classes": [ExpertClass(share=1, mean=group.mean, spread=group.spread)],
        "draws": draws,
        "structure": replace(structure, holders=holders).saved(),
    }
    return model.model_copy(update=own_parts | {"groups": [], "also": []})

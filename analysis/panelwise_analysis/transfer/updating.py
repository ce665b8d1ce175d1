"""Update a model of any kind with real decisions."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from panelwise_analysis.assessing.completions import sample_completions
from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.bayes.laplace import default_spread, laplace_posterior
from panelwise_analysis.data.choices import sum_by
from panelwise_analysis.estimators.estimate import saved_draws, summary, wald_row, weight_row
from panelwise_analysis.models.importance import importance
from panelwise_analysis.models.model import Covariance, Model, RealDecisions, Weight
from panelwise_analysis.models.notes import Note
from panelwise_analysis.models.population import Population
from panelwise_analysis.models.sampling import critical_value, matrix_root
from panelwise_design import InputError
from panelwise_design.arrays import Floats, Ints
from panelwise_design.protocol import Protocol

UPDATED = "real_decisions"
"""The code of the note that an updated model carries."""
LARGEST_WEIGHT = 20

_EXPERTS = 128


def update_model(model: Model, values: Floats, choice: Ints, weight: float = 1.0) -> Model:
    """The model after decisions that each count as `weight` hypothetical answers.

    The model's uncertainty is the prior. Give the model as it was fitted and all decisions so
    far: updating an update would count them twice. Unknown factors (NaN) are averaged over.
    Decisions on cases that a knockout settles are left out.
    """
    if not 0 < weight <= LARGEST_WEIGHT:
        raise InputError(f"give a number above 0 and at most {LARGEST_WEIGHT}.", "weight")
    settled = Protocol(model.study).settles(values)
    values, choice = values[~settled], choice[~settled]
    if not len(choice):
        raise InputError("there are no real decisions to update the model with.")
    point = Population.from_classes(model)
    root, positions = _directions(model, point)
    posterior = laplace_posterior(_shares(point, root, values), choice, root.shape[-1], weight)
    # A weight above 1 moves the model further but adds no knowledge: hence the sandwich.
    gained, axes = np.linalg.eigh(posterior.information)
    kept = np.sqrt(1 + max(weight, weight**2) * gained) / (1 + weight * gained)
    after = root @ (axes * kept) @ axes.T
    means = point.mean[0] + root @ posterior.mode
    classes = [
        part.model_copy(update={"mean": mean.tolist()})
        for part, mean in zip(model.classes, means, strict=True)
    ]
    update: dict[str, object] = {
        "classes": classes,
        "real_decisions": RealDecisions(count=len(choice), weight=weight).plus(
            model.real_decisions
        ),
        "notes": _notes(model, len(choice), weight),
    }
    if positions is not None:
        drawn = Population.from_draws(model)
        moved = drawn.mean + root @ posterior.mode + np.tensordot(positions, after - root, (1, 2))
        update["draws"] = saved_draws(drawn.share, moved, drawn.spread)
        update |= _tables(model, replace(point, mean=means[None]), replace(drawn, mean=moved))
    elif model.covariance is not None:
        matrix, df = after[0] @ after[0].T, model.covariance.df
        update["covariance"] = Covariance(matrix=matrix.tolist(), df=df)
        update["weights"] = [
            wald_row(term, w, se, critical_value(df), df=df)
            for term, w, se in zip(model.terms, means[0], np.sqrt(matrix.diagonal()), strict=True)
        ]
    else:
        update["weights"] = list(map(weight_row, model.terms, means[0]))
    updated = model.model_copy(update=update)
    return updated.model_copy(update={"importance": importance(updated)})


def _directions(model: Model, point: Population) -> tuple[Floats, Floats | None]:
    """(C, T, R) a root of the weights' uncertainty, and (D, R) where on it each draw lies."""
    if model.draws is None:
        if model.covariance is not None:
            return matrix_root(np.array(model.covariance.matrix))[None], None
        basis = EffectBasis(model.study)
        return (basis.to_weights @ matrix_root(default_spread(basis, point.average)))[None], None
    steps = np.array(model.draws.mean)
    steps -= steps.mean(axis=0)
    # A nest's parameter must stay positive, so it stays as it is.
    steps[..., len(point.coding.terms) :] = 0
    flat = steps.reshape(len(steps), -1)
    positions, sizes, _ = np.linalg.svd(flat / (flat.std(axis=0) + 1e-300), full_matrices=False)
    positions = positions[:, sizes > 1e-8 * sizes[0]] * np.sqrt(len(flat))
    return np.tensordot(steps, positions, (0, 0)) / len(flat), positions


def _shares(point: Population, root: Floats, values: Floats) -> Callable[[Floats], Floats]:
    """Nobody knows which expert decided, so the likelihood is the share of all experts."""
    filled, case, part = sample_completions(point.coding.study, values)
    if len(point.coding.study.choices) > 2 and len(point.entries):
        # The same simulated experts at every position, or differences would measure their noise.
        point, root = point.as_classes(_EXPERTS), root.repeat(_EXPERTS, axis=0)

    def shares(moves: Floats) -> Floats:
        each = point.varied(np.tensordot(moves, root, (1, 2))).probabilities(filled)
        return sum_by(case, each * part[:, None, None])

    return shares


def _tables(model: Model, point: Population, drawn: Population) -> dict[str, list[Weight]]:
    size = len(point.coding.terms)

    def rows(names: list[str], estimates: Floats, draws: Floats) -> list[Weight]:
        return [weight_row(names[k], estimates[k], **summary(draws[:, k])) for k in range(size)]

    average = np.einsum("dc,dct->dt", drawn.share, drawn.mean)
    by_class = {
        row.term: row
        for c, mean in enumerate(point.mean[0])
        for row in rows([f"class {c + 1}: {term}" for term in model.terms], mean, drawn.mean[:, c])
    }
    return {
        "weights": rows(model.terms, point.average, average) + model.weights[size:],
        "differences": [by_class.get(row.term, row) for row in model.differences],
    }


def _notes(model: Model, count: int, weight: float) -> list[Note]:
    assumed = [Note.of("assumed_covariance")] * (model.draws is None and model.covariance is None)
    return [*model.notes, *assumed, Note.of(UPDATED, count=count, weight=weight)]

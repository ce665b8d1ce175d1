"""Update a model of any kind with real decisions."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from panelwise_analysis.assessing.completions import sample_completions
from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.bayes.laplace import default_spread, laplace_posterior
from panelwise_analysis.data.choices import sum_by
from panelwise_analysis.estimators.estimate import saved_draws, summary, wald_row, weight_row
from panelwise_analysis.fitting.patterns import find_patterns
from panelwise_analysis.models.holders import HELD_FROM, carried_over, smoothed, weigh_holders
from panelwise_analysis.models.importance import importance
from panelwise_analysis.models.model import Covariance, Model, RealDecisions, Weight
from panelwise_analysis.models.notes import Note
from panelwise_analysis.models.patterns import Pattern
from panelwise_analysis.models.population import Population, structure_of
from panelwise_analysis.models.sampling import critical_value, matrix_root
from panelwise_analysis.models.structure import Products, Structure
from panelwise_design import InputError
from panelwise_design.arrays import Floats, Ints
from panelwise_design.kinds import AnswerKind
from panelwise_design.protocol import Protocol

UPDATED = "real_decisions"
"""The code of the note that an updated model carries."""
LARGEST_WEIGHT = 20

_EXPERTS = 128
_SELDOM = 0.03
"""A veto in a smaller share of the draws cannot show what stands in for it."""


class _Decisions(NamedTuple):
    """N decisions, as M fully known cases."""

    filled: Floats
    case: Ints
    """(M,) whose each is."""
    part: Floats
    choice: Ints
    """(N,)"""

    def averaged(self, each: Floats) -> Floats:
        """(N, ...) from (M, ...)"""
        return sum_by(self.case, (each.T * self.part).T)


def update_model(model: Model, values: Floats, choice: Ints, weight: float = 1.0) -> Model:
    """The model after decisions that each count as `weight` hypothetical answers.

    The model's uncertainty is the prior. Give the model as it was fitted and all decisions so
    far: updating an update would count them twice. Unknown factors (NaN) are averaged over.
    `choice` is among those of `Study.decided`. Decisions on settled cases are left out.
    """
    if not 0 < weight <= LARGEST_WEIGHT:
        raise InputError(f"give a number above 0 and at most {LARGEST_WEIGHT}.", "weight")
    settled = Protocol(model.study).settles(values)
    values, choice = values[~settled], choice[~settled]
    if not len(choice):
        raise InputError("there are no real decisions to update the model with.")
    point = Population.from_classes(model)
    root, positions, in_return = _directions(model, point)
    decided = _Decisions(*sample_completions(model.study, values), choice)
    learned = structure_of(model)
    posterior = laplace_posterior(_shares(point, root, decided), choice, root.shape[-1], weight)
    traded = np.zeros(1)
    if learned and learned.products.vetoes:
        before = _held(learned)
        learned = _with_holders(learned, _moved(point, root @ posterior.mode), decided, weight)
        traded = np.tensordot(_held(learned) - before, in_return, 1)
        point = _moved(replace(point, structure=learned.averaged()), traded.mean(axis=0))
        posterior = laplace_posterior(_shares(point, root, decided), choice, root.shape[-1], weight)
    # A weight above 1 moves the model further but adds no knowledge: hence the sandwich.
    gained, axes = np.linalg.eigh(posterior.information)
    kept = np.sqrt(1 + max(weight, weight**2) * gained) / (1 + weight * gained)
    after = root @ (axes * kept) @ axes.T
    in_order = model.study.kind.in_order
    means = in_order(point.mean[0] + (root @ posterior.mode)[:, : len(model.terms)])
    classes = [
        part.model_copy(update={"mean": mean.tolist()})
        for part, mean in zip(model.classes, means, strict=True)
    ]
    learnt = RealDecisions(count=len(choice), weight=weight).plus(model.real_decisions)
    update: dict[str, object] = {
        "classes": classes,
        "groups": [],
        "real_decisions": learnt,
        "notes": _notes(model, len(choice), weight),
    }
    if positions is not None:
        steps = traded + root @ posterior.mode + np.tensordot(positions, after - root, (1, 2))
        drawn = _moved(replace(Population.from_draws(model), structure=learned), steps)
        drawn = replace(drawn, mean=in_order(drawn.mean))
        update["draws"] = saved_draws(drawn.share, drawn.mean, drawn.spread)
        update |= _tables(model, replace(point, mean=means[None]), drawn)
        if drawn.structure:
            update |= {"structure": drawn.structure.saved(), "patterns": _patterns(model, drawn)}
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


def _directions(model: Model, point: Population) -> tuple[Floats, Floats | None, Floats]:
    """(C, T + Q, R) a root of the uncertainty of the weights and the learned terms, (D, R) where
    on it each draw lies, and (G, C, T + Q) how they differ in a draw that has each veto."""
    in_return = np.zeros(0)
    if model.draws is None:
        if model.covariance is not None:
            return matrix_root(np.array(model.covariance.matrix))[None], None, in_return
        basis = EffectBasis(model.study)
        root = basis.to_weights @ matrix_root(default_spread(basis, point.average))
        return root[None], None, in_return
    steps = np.array(model.draws.mean)
    steps -= steps.mean(axis=0)
    # A nest's parameter must stay positive, so it stays as it is.
    steps[..., len(point.coding.terms) :] = 0
    if learned := structure_of(model):
        steps = np.dstack([steps, (learned.weights - learned.weights.mean(axis=0))[:, None]])
        steps, in_return = _given_the_rest(steps, Population.from_draws(model), learned)
    flat = steps.reshape(len(steps), -1)
    positions, sizes, _ = np.linalg.svd(flat / (flat.std(axis=0) + 1e-300), full_matrices=False)
    positions = positions[:, sizes > 1e-8 * sizes[0]] * np.sqrt(len(flat))
    return np.tensordot(steps, positions, (0, 0)) / len(flat), positions, in_return


def _given_the_rest(steps: Floats, drawn: Population, learned: Structure) -> tuple[Floats, Floats]:
    """The steps, less what goes with the spread between experts, the lapses and the vetoes; and
    what goes with each veto.

    A draw with more spread or lapses, or without a veto, has larger weights and much the same
    shares. So those are no directions in which decisions could move the shares.
    """
    spread = drawn.spread[:, 0, np.equal(*drawn.entries.T)]
    held = _held(learned)
    held *= held.mean(axis=0) >= _SELDOM
    rest = np.column_stack(
        [(spread / (spread.mean(axis=0) + 1e-300)).sum(axis=1), learned.lapse, held]
    )
    rest -= rest.mean(axis=0)
    slopes = np.tensordot(np.linalg.pinv(rest, 1e-8), steps, 1)
    return steps - np.tensordot(rest, slopes, 1), slopes[2:]


def _held(learned: Structure) -> Floats:
    return (learned.holders >= HELD_FROM).astype(float)


def _moved(population: Population, steps: Floats) -> Population:
    """A version for each of the (D, C, T + Q) steps."""
    own, terms = np.split(np.reshape(steps, (-1, *steps.shape[-2:])), [population.mean.shape[2]], 2)
    learned = population.structure
    learned = learned and replace(learned, weights=learned.weights + terms[:, 0])
    if len(population.share) == 1:
        return replace(population.varied(own), structure=learned)
    return replace(population, mean=population.mean + own, structure=learned)


def _with_holders(
    learned: Structure, point: Population, decided: _Decisions, weight: float
) -> Structure:
    """A decision shows what one expert holds, so here it never counts as more than one."""
    assert point.structure is not None
    study, own = point.coding.study, learned.products
    unvetoed = replace(point, structure=point.structure.terms_alone()).predict(decided.filled)
    products = Products(study.decided, own.terms, own.vetoes, own.favours, own.aims)
    before = smoothed(learned.holders)
    after = weigh_holders(
        replace(point.structure, products=products),
        before,
        decided.filled,
        _as_decided(study.kind, unvetoed),
        decided.choice[decided.case],
        lambda chances: np.log(decided.averaged(chances)),
        min(weight, 1),
    )
    return replace(learned, holders=carried_over(learned.holders, before, after))


def _patterns(model: Model, drawn: Population) -> list[Pattern]:
    """Those that now hold. The panel's answers behind one are still the same."""
    evidence = {(old.when, old.answer, old.choice): old.evidence for old in model.patterns}
    return [
        new.model_copy(update={"evidence": evidence.get((new.when, new.answer, new.choice))})
        for new in find_patterns(drawn)
    ]


def _shares(point: Population, root: Floats, decided: _Decisions) -> Callable[[Floats], Floats]:
    """Nobody knows which expert decided, so the likelihood is the share of all experts."""
    kind = point.coding.kind
    if len(kind.choices) > 2 and len(point.entries) and not kind.graded:
        # The same simulated experts at every position, or differences would measure their noise.
        point, root = point.as_classes(_EXPERTS), root.repeat(_EXPERTS, axis=0)

    def shares(moves: Floats) -> Floats:
        versions = _moved(point, np.tensordot(moves, root, (1, 2)))
        return decided.averaged(_as_decided(kind, versions.probabilities(decided.filled)))

    return shares


def _as_decided(kind: AnswerKind, shares: Floats) -> Floats:
    """(N, choices, ...) without the grades of certainty."""
    return np.add.reduceat(shares, [0, kind.middle], axis=1) if kind.decided_in_two else shares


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
    dropped = [Note.of("groups_dropped")] * bool(model.groups)
    return [*model.notes, *assumed, *dropped, Note.of(UPDATED, count=count, weight=weight)]

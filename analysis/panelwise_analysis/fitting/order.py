"""Check that one weight serves every cut of a scale, as the cumulative logit assumes.

It is a score test of weights that grow from the lowest cut to the highest. Each expert has a
leniency of their own, so that it holds after an adaptive survey too. Its distribution comes from
turning the signs of whole experts' scores (Hemerik, Goeman and Finos 2020).
"""

from dataclasses import replace

import numpy as np

from panelwise_analysis.data.answers import Answers
from panelwise_analysis.data.choices import Choices, sum_by
from panelwise_analysis.estimators.mixed import level_term, maximised
from panelwise_analysis.estimators.nodes import quadrature
from panelwise_analysis.estimators.panel_likelihood import PanelLikelihood
from panelwise_analysis.models.notes import Note
from panelwise_analysis.models.structure import Structure
from panelwise_design import InputError
from panelwise_design.arrays import Floats
from panelwise_design.labels import labelled

_LEVEL = 0.025
_FEWEST_UNITS = 7
"""With fewer, turning signs cannot reach that level."""
_TURNS = 2000
_SMALLEST_DIFFERENCE = 0.5
"""In log-odds, between what a term does at the lowest cut and at the highest."""
_NODES = quadrature(1, 5)


def order_notes(answers: Answers, choices: Choices, learned: Structure | None) -> list[Note]:
    """A veto breaks the order, but a model that has `learned` it allows for that."""
    if not choices.coding.kind.graded or choices.clusters.count < _FEWEST_UNITS:
        return []
    if learned:
        choices = Choices.of(choices.coding, learned.averaged().unvetoed(answers))
    try:
        terms = terms_out_of_order(choices.as_counted())
    except (InputError, np.linalg.LinAlgError):
        return []
    key = "order_broken" if choices.number is None else "order_broken.spread"
    return [Note.of(key, factors=labelled(choices.coding, terms))] if terms else []


def terms_out_of_order(choices: Choices) -> list[str]:
    """Those whose weight clearly differs between the cuts, allowing for all that are tested."""
    size, first = len(choices.terms), choices.coding.constants.stop
    mixed, optimum, by_expert = maximised(choices, level_term(choices), _NODES)
    free, _ = mixed.free_parameters(optimum, by_expert)
    added = _growing(choices, optimum.theta[:first])
    wider = replace(
        choices, x=np.dstack([choices.x, added]), terms=choices.terms + choices.terms[first:]
    )
    likelihood = PanelLikelihood(wider, level_term(wider), _NODES)
    theta = np.insert(optimum.theta, size, np.zeros(size - first))
    likelihood.adapt(theta)
    at = likelihood.evaluate(theta, information=True)
    assert at.information is not None
    information, own = at.information.sum(axis=0), np.arange(size, 2 * size - first)
    fitted = np.delete(np.arange(len(theta)), own)[free]
    # What the fitted parameters could make up for is taken out of the scores.
    made_up = np.linalg.solve(information[np.ix_(fitted, fitted)], information[np.ix_(fitted, own)])
    scores = sum_by(choices.clusters.of_expert, at.scores[:, own] - at.scores[:, fitted] @ made_up)
    left = information[own, own] - np.vecdot(information[np.ix_(own, fitted)], made_up.T)
    large = np.abs(scores.sum(axis=0)) > _SMALLEST_DIFFERENCE * left
    scores /= np.maximum(np.linalg.norm(scores, axis=0), 1e-9)
    turns = np.random.default_rng(0).choice([-1.0, 1.0], (_TURNS, len(scores)))
    by_chance = np.quantile(np.abs(turns @ scores).max(axis=1), 1 - _LEVEL)
    clear = np.abs(scores.sum(axis=0)) > by_chance + 1e-9
    return [choices.terms[first + k] for k in np.flatnonzero(clear & large)]


def _growing(choices: Choices, constants: Floats) -> Floats:
    """(S, choices, ·) each term's column on a range of 1, times the cuts on a range of 1."""
    columns = choices.x[:, 1, len(constants) :]
    cuts = choices.coding.kind.constant_rows[1:] @ constants
    columns, cuts = ((own - own.mean(axis=0)) / np.ptp(own, axis=0) for own in (columns, cuts))
    return np.asarray(columns[:, None] * np.append(0.0, cuts)[:, None])

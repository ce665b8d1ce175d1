"""Studies and answers for the tests of the estimators: public data, and simulated panels."""

from functools import cache

import numpy as np

from panelwise_analysis.data.answers import Answers
from panelwise_analysis.fitting.entry import fit
from panelwise_analysis.models.hyperparameters import Hyperparameters
from panelwise_analysis.models.options import FitOptions
from tests.support import make_study, shared_data

ADDITIVE = Hyperparameters(
    term_counts=(1,), veto_counts=(1,), slips=((1, 1e-9),), careless=((1, 1e-9),), most_unmodelled=0
)
"""The plain hierarchical logit, which outside references know."""


def fitted(study, answers, model="logit", estimator="ml", **options):
    return fit(study, answers, FitOptions(model=model, estimator=estimator, **options))


def column(weights, field="estimate"):
    return np.array([getattr(weight, field) for weight in weights])


def by_term(weights, field="estimate"):
    return {weight.term: getattr(weight, field) for weight in weights}


def note_codes(model):
    return [note.code for note in model.notes]


def make_answers(values, choice, expert, groups=None):
    ids, position = np.unique(expert, return_inverse=True)
    return Answers(
        np.asarray(values, dtype=float),
        np.asarray(choice, dtype=np.int64),
        position,
        tuple(f"expert-{name}" for name in ids),
        groups=groups,
    )


@cache
def public_set(name):
    """The study, the answers and the reference values of a set in ../shared/data."""
    rows, reference = shared_data(name)
    factors, columns = [], []
    for id_, factor in reference["factors"].items():
        if factor["type"] == "numeric":
            columns.append([float(row[id_]) for row in rows])
            ends = [min(columns[-1]), max(columns[-1])]
            factors.append({"id": id_, "levels": ends, "coding": "linear"})
        else:
            reference_level = factor.get("reference", factor["levels"][0])
            levels = sorted(factor["levels"], key=lambda level: level != reference_level)
            columns.append([levels.index(row[id_]) for row in rows])
            factors.append({"id": id_, "levels": levels})
    values, expert = np.transpose(columns), [row.get("expert", "a") for row in rows]
    if grades := reference.get("answers"):
        choice = [grades.index(row["answer"]) for row in rows]
        study = make_study(*factors, response={"kind": "scale", "answers": grades})
        return study, make_answers(values, choice, expert), reference
    if "chosen" not in rows[0]:
        choice = [row.get("answer", row.get("outcome")) == "yes" for row in rows]
        return make_study(*factors), make_answers(values, choice, expert), reference
    options = reference["options_per_choice"]
    choice = np.reshape([int(row["chosen"]) for row in rows], (-1, options)).argmax(axis=1)
    answers = make_answers(values.reshape(len(choice), options, -1), choice, expert[::options])
    return make_study(*factors, options=options), answers, reference


def numeric_study(count, levels=(0, 1, 2), **keys):
    """Factors a, b, c, … with one weight each."""
    factors = [{"id": id_, "levels": levels, "coding": "linear"} for id_ in "abcdefgh"[:count]]
    return make_study(*factors, **keys)


def answers_from(values, utilities, rng, groups=None):
    """Experts who choose by (E, S, choices) utilities, or by (E, S) log-odds of yes.

    `values` are S scenarios that all of them answer, or E × S: each expert's own in turn.
    """
    if utilities.ndim == 2:
        utilities = np.stack([np.zeros_like(utilities), utilities], axis=-1)
    choice = (utilities + rng.gumbel(size=utilities.shape)).argmax(axis=-1)
    rows = np.arange(choice.size)
    return make_answers(values[rows % len(values)], choice.ravel(), rows // choice.shape[1], groups)


def utilities_of(x, weights):
    """(E, S, …) for a design matrix that all share and (E, K) weights."""
    return np.tensordot(weights, x, (1, -1))


def finite_differences(function, theta, step=1e-5):
    """The derivatives by each parameter, on the last axis."""
    steps = step * np.eye(len(theta))
    return np.stack([(function(theta + h) - function(theta - h)) / (2 * step) for h in steps], -1)

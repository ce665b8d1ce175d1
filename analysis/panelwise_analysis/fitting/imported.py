"""A model from elsewhere: published weights, or another study's model."""

import math

import numpy as np

from panelwise_analysis.estimators.estimate import Estimate, one_class, wald_row, weight_row
from panelwise_analysis.models.importance import importance
from panelwise_analysis.models.model import Covariance, Model, Weight
from panelwise_analysis.models.notes import Note
from panelwise_analysis.models.population import Population
from panelwise_analysis.numerics.quantiles import Z
from panelwise_design import Coding, InputError, Study, Weights
from panelwise_design.cells import YES_NO_WORDS, swaps_yes_and_no, unit_names
from panelwise_design.folding import fold
from panelwise_design.protocol import same_knockouts
from panelwise_design.weights import with_covariance


def import_model(study: Study, weights: Weights) -> Model:
    """A logit with these weights.

    A case gets an interval only from their covariance. Standard errors alone are just shown: the
    errors of a logit's weights are strongly correlated, and taking them as independent misleads.
    """
    terms = list(Coding(study).terms)
    if len(weights.estimate) != len(terms):
        raise InputError(
            f"the study has {len(terms)} terms and {len(weights.estimate)} weights were given. "
            "Give one for each term.",
            "weights",
        )
    study.kind.check_order(weights.estimate, "weights")
    notes, covariance = [Note.of("no_covariance")], None
    if weights.covariance is not None:
        weights = with_covariance(weights, weights.covariance, tuple(terms))
        matrix = np.asarray(weights.covariance).tolist()
        notes, covariance = [Note.of("imported_covariance")], Covariance(matrix=matrix)
    errors = [None] * len(terms) if weights.se is None else weights.se.tolist()
    rows = list(map(_weight, terms, weights.estimate.tolist(), errors))
    classes = [one_class(weights.estimate)]
    model = Estimate("imported", rows, classes, covariance=covariance, notes=notes).saved(study)
    if _against_directions(model, study):
        model.notes.insert(0, Note.of("against_directions"))
    return model.model_copy(update={"importance": importance(model)})


def check_suits(model: Model, study: Study) -> None:
    """Refuse a model whose numbers would mean something else under this study's words."""
    own = model.study
    was, now = ([s.choices, *((f.id, f.levels) for f in s.factors)] for s in (own, study))
    if was != now:
        raise InputError("this model is about other factors or levels than the study.", "file")
    if not same_knockouts(own, study):
        raise InputError(
            "this model has other knockouts than the study. Give the study the model's, or "
            "import the model's weights as a table.",
            "file",
        )
    units = [s.response.unit for s in (own, study) if s.response and s.response.unit]
    if units[1:] and unit_names(units[0]) != unit_names(units[1]):
        raise InputError(f"this model answers in {units[0]}, and the study in {units[1]}.", "file")
    for theirs, ours in zip(own.factors, study.factors, strict=True):
        if theirs.unit and ours.unit and unit_names(theirs.unit) != unit_names(ours.unit):
            message = f"this model has {ours.name} in {theirs.unit}, and the study in {ours.unit}."
            raise InputError(message, "file")
    reworded = (fold(own.positive), own.question) != (fold(study.positive), study.question)
    if swaps_yes_and_no(own, study) or (reworded and _against_directions(model, study)):
        raise InputError(
            f"this model's yes is '{own.positive}' and the study's is '{study.positive}', which "
            "look the other way round. Swap the study's two answers, or import the model's "
            "weights as a table with every sign changed.",
            "file",
        )
    words = {fold(own.positive), fold(study.positive)}
    unrelated = len(words - set(YES_NO_WORDS)) == 2 and fold(own.negative) != fold(study.negative)
    if unrelated and set(_reversals(model, study)) != {False}:
        raise InputError(
            f"this model's yes is '{own.positive}' and the study's is '{study.positive}'. If they "
            "mean the same, give the study the model's words, import it, and then reword "
            "the study.",
            "file",
        )


def _against_directions(model: Model, study: Study) -> bool:
    """Whether two or more factors have a direction, and the model reverses every one."""
    against = _reversals(model, study)
    return study.kind.options == len(study.kind.aims) == 1 and len(against) > 1 and all(against)


def _reversals(model: Model, study: Study) -> list[bool]:
    """For each factor that has a direction, whether the model goes against it."""
    raised = Population.from_classes(model).between(model.study.kind.raised)
    coding, estimates = raised.coding, raised.average
    against = []
    for f, factor in enumerate(study.factors):
        if factor.direction != "unknown" and len(coding.asked[f]) > 1:
            effects = coding.tables[f] @ estimates[coding.factor_columns[f]]
            against.append(factor.sign * (effects[-1] - effects[0]) < 0)
    return against


def _weight(term: str, estimate: float, se: float | None) -> Weight:
    if not math.isfinite(estimate):
        raise InputError(f"{estimate} is not a weight. Give a finite number.", term)
    if not se:
        return weight_row(term, estimate, se=se)
    return wald_row(term, estimate, se, Z, p=math.erfc(abs(estimate / se) / math.sqrt(2)))

"""A model from published weights."""

import math

from panelwise_analysis.estimators.estimate import weight_row
from panelwise_analysis.models.importance import importance
from panelwise_analysis.models.model import ExpertClass, Fit, Model, Note, Weight
from panelwise_analysis.models.sampling import critical_value
from panelwise_design import Coding, InputError, Study, Weights


def import_model(study: Study, weights: Weights) -> Model:
    """A logit with these weights.

    Standard errors are shown in the table, but they give no interval for a case: the errors of a
    logit's weights are strongly correlated, and treating them as independent would mislead.
    """
    terms = list(Coding(study).terms)
    if len(weights.estimate) != len(terms):
        raise InputError(
            f"the study has {len(terms)} terms and {len(weights.estimate)} weights were given. "
            "Give one for each term.",
            "weights",
        )
    estimates = weights.estimate.tolist()
    errors = [None] * len(terms) if weights.se is None else weights.se.tolist()
    model = Model(
        model="logit",
        estimator="imported",
        study=study,
        notes=[
            Note(
                code="no_covariance",
                text="The weights were imported without their covariance, so assessments and "
                "importances have no intervals.",
            )
        ],
        weights=list(map(_weight, terms, estimates, errors)),
        importance=[],
        fit=Fit(),
        terms=terms,
        classes=[ExpertClass(share=1.0, mean=estimates)],
    )
    return model.model_copy(update={"importance": importance(model)})


def _weight(term: str, estimate: float, se: float | None) -> Weight:
    if not math.isfinite(estimate):
        raise InputError(f"{estimate} is not a weight. Give a finite number.", term)
    if not se:
        return weight_row(term, estimate, se=se)
    margin, p = critical_value(None) * se, math.erfc(abs(estimate / se) / math.sqrt(2))
    return weight_row(term, estimate, se=se, low=estimate - margin, high=estimate + margin, p=p)

"""The saved form of every kind of model: the contents of `model.json`."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from panelwise_design import Study

FORMAT = 1

Kind = Literal["logit", "mixed", "nested", "regret", "taboo", "latent"]
Estimator = Literal["ml", "firth", "bayes", "imported"]


class ModelPart(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Weight(ModelPart):
    term: str
    estimate: float
    se: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    df: float | None = None
    se_classical: float | None = None
    odds_ratio: float | None = None
    odds_ratio_low: float | None = None
    odds_ratio_high: float | None = None


class Importance(ModelPart):
    factor: str
    share: float
    low: float | None = None
    high: float | None = None


class Fit(ModelPart):
    """How well the model fits its answers. All of it is None for an imported model."""

    n: int | None = None
    experts: int | None = None
    log_likelihood: float | None = None
    null_log_likelihood: float | None = None
    rho2: float | None = None


class ExpertClass(ModelPart):
    """Experts whose weights are normal around one mean."""

    share: float
    mean: list[float]
    """Over `Model.terms`."""
    spread: list[float] = []
    """The covariance of the weights between experts, at `Model.spread_entries`."""


class Covariance(ModelPart):
    """The uncertainty of the mean weights of a model with one class and no spread."""

    matrix: list[list[float]]
    df: float | None = None
    """Of Student's t; None for the normal."""


class Draws(ModelPart):
    """Equally likely versions of `Model.classes`."""

    share: list[list[float]]
    """(D, C)"""
    mean: list[list[list[float]]]
    """(D, C, len(terms))"""
    spread: list[list[list[float]]]
    """(D, C, len(spread_entries))"""


class Note(ModelPart):
    """Something that a reader of the result must know."""

    code: str
    text: str


class Model(ModelPart):
    format: int = FORMAT
    model: Kind
    estimator: Estimator
    study: Study
    simulated: bool = False
    notes: list[Note] = []
    weights_of: Literal["population", "typical expert"] = "population"
    weights: list[Weight]
    importance: list[Importance]
    fit: Fit
    terms: list[str]
    """`Coding.terms`, then the kind's own parameters."""
    classes: list[ExpertClass]
    spread_entries: list[tuple[int, int]] = []
    """Row <= column of the entries of the covariance between experts that are not zero."""
    covariance: Covariance | None = None
    draws: Draws | None = None

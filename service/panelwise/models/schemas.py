from typing import Any

from pydantic import Field, create_model

from panelwise.jobs.service import JobView
from panelwise.schemas import Body, Seed, example
from panelwise_analysis.model import Model
from panelwise_analysis.options import FitOptions
from panelwise_design.study import CodingName, Name


class AnswerChoice(Body):
    """Which answers are used, and how they are coded."""

    group: Name | None = Field(
        default=None, description="An attribute of the experts, such as centre, to cluster by."
    )
    exclude: list[Name] = Field(
        default=[], max_length=1000, description="Ids of experts to leave out this once."
    )
    interactions: list[tuple[Name, Name]] = Field(
        default=[], max_length=100, description="Pairs of factors, beside the study's own."
    )
    codings: dict[Name, CodingName] = Field(
        default={}, description="For a factor's id, another coding than the study's."
    )


class Prior(Body):
    study: Name
    model: Name | None = Field(default=None, description="Default: its published model.")


class NewModel(AnswerChoice, FitOptions):
    model_config = example(model="logit", estimator="auto")

    prior: Prior | None = Field(default=None, description="Start from another study's model.")


class Publication(Body):
    model_config = example(model="m0123456789abcdef")

    model: Name


class NewComparison(Body):
    model_config = example(models=["m0123456789abcdef", "mfedcba9876543210"])

    models: list[Name] = Field(min_length=2, max_length=8)
    seed: Seed = 0


class NewSuggestions(Body):
    seed: Seed = 0


_MODEL_FIELDS: dict[str, Any] = {
    name: (field.rebuild_annotation() | None, None) for name, field in Model.model_fields.items()
}
ModelView = create_model(
    "ModelView",
    __base__=JobView,
    __doc__="A fit's state and, once it is done, the fields of `model.json`.",
    **_MODEL_FIELDS,
)

from typing import Annotated

from pydantic import Field

from panelwise.core.database.types import Document
from panelwise.core.jobs.kinds import Inputs, KeptModel, KeptStudy
from panelwise.core.jobs.service import JobView, view_once_done
from panelwise.core.schemas import Body, Seed, View, example
from panelwise.features.studies.schemas import OtherModel, StudySummary
from panelwise.files.limits import ROUNDS
from panelwise.presentation.reports.check import CheckView
from panelwise_analysis.fitting.comparison import ModelComparison
from panelwise_analysis.fitting.suggestions import Suggestions
from panelwise_analysis.models.model import Model
from panelwise_analysis.models.options import FitOptions
from panelwise_design.parts import Name
from panelwise_design.study import CodingName


class AnswerChoice(Body):
    """Which answers are used, and how they are coded."""

    question: Name | None = Field(
        default=None, description="A question's id. Default: the main one, and for a fit all."
    )
    group: Name | None = Field(
        default=None,
        description="An attribute of the experts, such as centre, to cluster by. "
        "Its groups get shares of their own. "
        "Default: experts count as independent, and their centres, "
        "or else their specialties, get shares.",
    )
    exclude: list[Name] = Field(
        default=[], max_length=1000, description="Ids of experts to leave out this once."
    )
    rounds: list[Annotated[int, Field(ge=1, le=ROUNDS)]] | None = Field(
        default=None,
        max_length=ROUNDS,
        description="Default: all. The study is taken as it was in the last of these.",
    )
    pilot: bool = Field(default=False, description="Use the answers of pilot experts too.")
    interactions: list[tuple[Name, Name]] = Field(
        default=[], max_length=100, description="Pairs of factors, beside the study's own."
    )
    codings: dict[Name, CodingName] = Field(
        default={}, description="For a factor's id, another coding than the study's."
    )

    @staticmethod
    def of(summary: Document) -> "AnswerChoice":
        """The one that a job was asked with."""
        return AnswerChoice(**{k: summary[k] for k in AnswerChoice.model_fields if k in summary})


class NewModel(AnswerChoice, FitOptions):
    model_config = example(model="logit", estimator="auto")

    prior: OtherModel | None = Field(default=None, description="Start from another study's model.")


class Publication(Body):
    model_config = example(model="m0123456789abcdef")

    model: Name


class Published(StudySummary):
    check: CheckView


class NewComparison(AnswerChoice):
    model_config = example(models=[{"model": "logit"}, {"model": "mixed"}])

    models: list[FitOptions] | None = Field(
        default=None,
        min_length=1,
        max_length=8,
        description="Default: each kind that fits the study.",
    )
    seed: Seed = 0


class NewSuggestions(AnswerChoice):
    model_config = example(seed=1)

    seed: Seed = 0


class OnAnswers(Inputs):
    """What a job on a study's answers is asked to do. The answers are kept beside this."""

    study: KeptStudy
    """With the codings and interactions that were asked for."""


class FitInputs(OnAnswers):
    kind = "model"

    options: FitOptions
    prior: KeptModel | None


class ComparisonInputs(OnAnswers):
    kind = "model comparison"

    models: list[FitOptions] | None
    seed: int


class SuggestionInputs(OnAnswers):
    kind = "suggestions"

    seed: int


class Compared(View):
    comparison: ModelComparison | None = None


class Suggested(View):
    found: Suggestions | None = None


class ComparisonView(Compared, JobView):
    """A comparison's state and, once it is done, what it found."""


class SuggestionsView(Suggested, JobView):
    """A search's state and, once it is done, what it found."""


ModelView = view_once_done(Model, check=(CheckView | None, None))

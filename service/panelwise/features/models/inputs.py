"""What the jobs on a study's answers are asked to do. The answers are kept beside these."""

from panelwise.core.jobs.kinds import Inputs, KeptModel, KeptStudy
from panelwise_analysis.models.options import FitOptions


class OnAnswers(Inputs):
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

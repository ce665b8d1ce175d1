import json
from datetime import date
from typing import Any, Literal

from pydantic import Field, StrictBool

from panelwise.core.access.tokens import digest
from panelwise.core.jobs.kinds import Inputs, KeptModel
from panelwise.core.jobs.service import JobView
from panelwise.core.schemas import Body, View, example
from panelwise.features.experts.schemas import AnswerCodes
from panelwise.presentation.reports.check import CheckView
from panelwise_analysis.fitting.scores import Scores
from panelwise_analysis.transfer.change import ModelChange
from panelwise_analysis.transfer.drift import Drift
from panelwise_analysis.transfer.updating import LARGEST_WEIGHT
from panelwise_design.parts import Name
from panelwise_design.study import Level


class RecordingSettings(View):
    enabled: bool = Field(description="Whether decisions can be recorded. Off at first.")
    weight: float = Field(description="How many of the panel's answers one decision counts as.")
    include_seen: bool = Field(
        description="Whether decisions made after seeing the assessment count. Off at first, "
        "because the model's own bias can carry over into them."
    )


class SettingsChange(Body):
    model_config = example(enabled=True)

    enabled: bool | None = None
    weight: float | None = Field(default=None, gt=0, le=LARGEST_WEIGHT)
    include_seen: bool | None = None


class NewDecision(Body):
    model_config = example(case={"age": 72, "fever": "Yes"}, decision="yes", saw_assessment=False)

    case: Any = Field(description="As for an assessment.")
    decision: Name = Field(description="`yes` or `no`, an option, an answer, or the number.")
    saw_assessment: StrictBool = Field(
        description="Whether the assessment was seen before the decision was made."
    )


class TableOptions(AnswerCodes):
    alike: Literal["same", "others"] | None = Field(
        default=None,
        description="Whether rows that equal stored records are the `same` patients, and are left "
        "out, or `others`, and are added. It is needed only if there are such rows.",
    )


class DecisionView(View):
    id: str
    month: str
    case: Any
    decision: str
    saw_assessment: bool
    model: str = Field(description="The model that was in force when it was recorded.")
    probability: float | None = Field(
        description="What that model gave for this decision, or for a number's band. Null if a "
        "knockout settles the case."
    )
    outside_study: bool = Field(
        description="A value is beyond the study's levels, or it forbids this fully known case."
    )
    taken_as: list[dict[str, Level]] = Field(
        description="For the case, or each option: the level assessed for a value beyond them."
    )


class Month(View):
    month: str
    n: int
    brier: float
    accuracy: float
    predicted_share: float | None
    observed_share: float | None


class ModelCheck(View):
    model: str
    made: date
    real_decisions: int = Field(description="How many it had learnt from. None of them is scored.")
    scores: Scores = Field(description="On the decisions recorded while it was in force.")


class Validation(View):
    recorded: int
    used: int = Field(description="Those that count: by default, made without the assessment.")
    settled: int = Field(description="Those on cases that a knockout settles. They never count.")
    simulated: bool = Field(
        description="Whether a model behind the scores is of simulated answers."
    )
    scores: Scores | None = Field(description="Each by the model in force when it was recorded.")
    models: list[ModelCheck] = Field(description="The newest first.")
    months: list[Month]
    drift: Drift | None = Field(description="On those recorded under the published model.")


class CandidateInputs(Inputs):
    """A study has at most one such job."""

    kind = "candidate"

    base: str
    published: str
    weight: float
    decisions: list[str]

    @property
    def update_digest(self) -> str:
        return digest(json.dumps([self.weight, self.decisions]))


class Candidate(View):
    model: KeptModel
    change: ModelChange


class CandidateView(JobView):
    """The fitted model after all decisions that count, beside the published one."""

    change: ModelChange | None = None
    check: CheckView | None = None


class Acceptance(Body):
    model_config = example(candidate="m0123456789abcdef")

    candidate: Name = Field(description="The id of the candidate that you have looked at.")

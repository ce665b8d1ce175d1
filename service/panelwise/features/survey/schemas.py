from typing import Annotated, Literal

from pydantic import Field

from panelwise.core.schemas import Body, View, example
from panelwise.core.tables.studies import State
from panelwise.features.experts.schemas import Attributes, Enrolment
from panelwise.features.rounds.schemas import FeedbackView
from panelwise_design.parts import Name, Text
from panelwise_design.reasons import Reason
from panelwise_design.study import MAIN_QUESTION, Level
from panelwise_design.vignette import Passage


class FactorText(View):
    id: str
    name: str
    unit: str
    help: str = Field(description="Markdown, as are `introduction` and `consent`.")
    section: str


class OfferedAnswer(View):
    answer: str = Field(description="What to send.")
    label: str
    key: str | None = Field(description="Its key on the keyboard.")


class NumberAsked(View):
    low: float
    high: float
    unit: str
    words: str = Field(description="The limits, in the study's language.")


class Asked(View):
    question: str
    answers: list[OfferedAnswer] = Field(
        description="In the order in which to show them. Empty where a number is typed."
    )
    in_order: bool = Field(description="Whether `answers` run from low to high.")
    ends: tuple[str, str] | None = Field(description="Words for the first and the last of them.")
    number: NumberAsked | None


class FurtherAsked(Asked):
    id: str = Field(description="To send as `question`.")


class Questionnaire(Asked):
    """What an expert reads. It leaves out directions and constraints, which would steer them."""

    title: str
    introduction: str
    context: str
    consent: str
    consent_version: str | None
    positive: str
    negative: str
    language: str
    option_names: list[str] = Field(description="Empty where a scenario is one patient.")
    named_options: bool
    opt_out: str | None
    also: list[FurtherAsked]
    factors: list[FactorText]
    vignette: list[Passage] = Field(description="Empty if a scenario is shown as a table.")


class AboutView(View):
    """A question about the expert."""

    id: str = Field(description="The attribute to send the answer as.")
    question: str
    kind: Literal["choice", "number", "text"]
    required: bool
    answers: list[str] = Field(description="Of a choice.")
    low: float | None
    high: float | None
    unit: str
    answer: str | None = Field(
        description="Null until it is sent, and empty if it was passed over."
    )


class AboutAnswers(Body):
    model_config = example(attributes={})

    attributes: Attributes = Field(description="By each question's `id`. Empty passes one over.")


class SurveyView(View):
    study: Questionnaire
    state: State
    round: int
    feedback: bool = Field(description="Whether the round shows the panel's earlier answers.")
    name: str
    partner: str
    pilot: bool
    needs_consent: bool
    about: list[AboutView] = Field(description="To ask first, and send to `/survey/about`.")
    answered: int
    total: int
    own_weights: bool = Field(description="Whether `/survey/weights` is open to this expert.")


class OptionView(View):
    option: str
    factors: dict[str, Level]


class Scenario(View):
    id: str = Field(description="Of the showing.")
    position: int = Field(description="From 1.")
    factors: dict[str, Level] | None = Field(description="Null in a pick-one study.")
    options: list[OptionView] | None = Field(description="Null where a scenario is one patient.")
    answer: str | None = None
    also: dict[str, str] = Field(default={}, description="The answers to further questions, by id.")
    cannot_judge: Reason | None = None
    comment: str = ""
    feedback: FeedbackView | None = Field(default=None, description="Only in a feedback round.")


class Tally(View):
    answered: int = Field(description="With any that could not be judged, and were not replaced.")
    total: int


class Next(Tally):
    scenario: Scenario | None = Field(description="Null when the expert has finished.")


class Preview(View):
    study: Questionnaire
    about: list[AboutView]
    scenarios: list[Scenario]


class Seen(Body):
    answer: Name | None = None
    comment: str = ""


class NewAnswer(Body):
    model_config = example(answer="yes")

    answer: Name | None = Field(
        default=None,
        description="One of `answers`, or the number. Without it, the stored one stays.",
    )
    question: Name = Field(
        default=MAIN_QUESTION, description="A further question's id. Answer the main one first."
    )
    cannot_judge: Reason | None = Field(
        default=None, description="In place of any answer. Another scenario then takes its place."
    )
    comment: Annotated[Text, Field(max_length=2000)] | None = None
    seconds: float | None = Field(
        default=None, ge=0, le=1e9, description="Default: the time since it was first shown."
    )
    seen: Seen | None = Field(
        default=None, description="What was last read. A change made since is not overwritten."
    )


class ConsentGiven(Body):
    model_config = example(version="CONSENT_VERSION")

    version: Name = Field(description="The `consent_version` of the text that was read.")


class Invitation(View):
    title: str
    introduction: str
    language: str
    attributes: list[str] = Field(description="What to ask for beside a name.")
    questions: list[AboutView] = Field(description="The same, in the study's language.")


class SelfEnrolment(Enrolment):
    device: Annotated[Text, Field(min_length=16, max_length=100)] | None = Field(
        default=None, description="A random secret. With the same name it gives the same link."
    )


class Enrolled(View):
    id: str
    token: str
    link: str

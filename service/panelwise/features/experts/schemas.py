from datetime import datetime
from typing import Annotated, Any

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from panelwise.core.mail.outbox import LetterView
from panelwise.core.schemas import Body, View, example
from panelwise_design import Study, limits
from panelwise_design.parts import Name, Text

Short = Annotated[Text, Field(max_length=limits.NAME_LENGTH)]
Attributes = Annotated[dict[Name, Short], Field(max_length=50)]


class Enrolment(Body):
    model_config = example(name="expert-a", attributes={"specialty": "Neonatology"})

    name: Name
    attributes: Attributes = Field(default_factory=dict)


class NewExpert(Enrolment):
    partner: Short = Field(
        default="", description="A second expert. The pair share one link and count as one."
    )
    pilot: bool = Field(default=False, description="Their answers stay out of fits and adaptation.")
    simulated: bool = Field(default=False, description="Models of their answers then say so.")


class ExpertChanges(Body):
    model_config = example(excluded=True, exclusion_reason="Withdrew")

    name: Name | None = None
    partner: Short | None = None
    attributes: Attributes | None = None
    pilot: bool | None = None
    excluded: bool | None = Field(default=None, description="Left out of fits; nothing is deleted.")
    exclusion_reason: Short | None = None


class ExpertView(View):
    id: str
    number: int
    name: str
    partner: str
    attributes: dict[str, Any]
    token: str | None
    link: str | None = Field(description="Null when revoked, or for an imported expert.")
    pilot: bool
    simulated: bool
    self_enrolled: bool
    excluded: bool
    exclusion_reason: str
    answered: int
    total: int | None = Field(description="Null until the present round has a design.")
    finished: bool
    last_answer_at: datetime | None
    consent_version: str | None
    consented_at: datetime | None
    declined_at: datetime | None
    mail: LetterView | None = Field(description="Their latest letter in the present round.")


class CommentView(View):
    expert: str
    name: str
    round: int
    study: SkipJsonSchema[Study | None] = Field(default=None, exclude=True)
    """As it was shown."""
    position: int
    scenario: list[dict[str, Any]] = Field(description="One profile, or one for each option.")
    answer: str
    comment: str


class Naming(Body):
    """Who the experts of a table of answers are, where the study knows their names already."""

    prefix: Name | None = Field(
        default=None, description="Put before each expert's name, where two tables share names."
    )
    same_experts: bool = Field(
        default=False, description="A name that the study knows is that expert's."
    )


class AnswerCodes(Body):
    yes: str | None = Field(default=None, description="The table's code for yes.")
    no: str | None = Field(default=None, description="The table's code for no.")
    codes: Text | None = Field(
        default=None, description="For a choice or a scale, in the study's order: `3,1,2` or `1:9`."
    )


class TableOptions(AnswerCodes, Naming):
    pass


class Imported(View):
    added: int
    already_present: int
    notes: list[str] = Field(
        default=[],
        exclude_if=lambda notes: not notes,
        description="What was left out, corrected or decided, if anything.",
    )


class PanelProgress(View):
    """In the present round. Pilot and excluded experts count only in `left_out` and `comments`."""

    experts: int
    started: int
    finished: int
    answers: int
    scenarios: int | None = Field(description="For each expert, at most. Null until it has opened.")
    left_out: int
    not_asked: int = Field(
        default=0,
        exclude_if=lambda count: not count,
        description="Experts for whom a feedback round has no scenario, if there are any.",
    )
    simulated: int
    comments: int

from typing import Any

from pydantic import BaseModel, Field

from panelwise.core.jobs.kinds import Inputs, KeptStudy
from panelwise.core.schemas import Body, View, example
from panelwise.files.kinds import layout_of
from panelwise.presentation.kinds import display_of
from panelwise_design import Study
from panelwise_design.parts import Text


class NewRound(Body):
    model_config = example(feedback=False)

    study: dict[str, Any] | None = Field(
        default=None,
        description="The whole study, amended. A level with a new name is a new level, unless its "
        "factor's `formerly` says otherwise. Default: the study as it is.",
    )
    feedback: bool = Field(
        default=False, description="Ask again what split the panel, beside the earlier answers."
    )
    revision: str | None = Field(
        default=None, description="The study's, as you read it: a later change is not overwritten."
    )


class Forbidden(Body):
    model_config = example(when="age == 40 and fever == 'Yes'")

    when: Text = Field(description="What never to show, in the language of `forbid`.")


class Lost(View):
    reason: str
    answers: int


class EarlierAnswers(View):
    """Of one round, without those of excluded experts."""

    round: int
    answers: int
    counting: int = Field(description="Still to a valid and complete case, and not replaced.")
    pilot: int = Field(description="Of those, by pilot experts: in a fit only if it asks for them.")
    lost: list[Lost]


class Correction(View):
    factor: str
    label: str
    former: str
    name: str
    made: bool = Field(description="Whether `formerly` says that these are one level.")


class Amendment(View):
    round: int = Field(description="The round that would be drafted.")
    ends: int | None = Field(description="Null if the present round is a draft, and is replaced.")
    changes: list[str] = Field(description="Since the last round that was asked.")
    earlier: list[EarlierAnswers]
    corrections: list[Correction] = Field(description="New levels that may be old ones, renamed.")


class FeedbackInputs(Inputs):
    """The answers are kept beside this."""

    kind = "feedback design"

    study: KeptStudy
    scenarios: int
    seed: int


class PanelShare(View):
    answer: str
    label: str
    share: float


class FeedbackView(View):
    own: str | None = Field(description="The expert's earlier answer. Null in a preview.")
    own_label: str | None
    panel: list[PanelShare] = Field(description="As the answers are offered; a number in bands.")
    experts: int | None = Field(
        description="How many answered it, this expert included. Null where too few did, and the "
        "shares are what a model of the panel expects."
    )


class Feedback(BaseModel):
    """What stands beside a scenario in a feedback round, as its showing holds it."""

    own: float | None = None
    """As answers are stored."""
    shares: list[float]
    """Of `Study.choices`."""
    experts: int | None

    def view(self, study: Study) -> FeedbackView:
        display = display_of(study, study.language)
        own = None if self.own is None else layout_of(study).answer(self.own)
        bands = [band for band, share in zip(study.choices, self.shares, strict=True) if share]
        order = [one.answer for one in display.offered] or bands
        shares = dict(
            zip(study.choices, zip(display.labels, self.shares, strict=True), strict=True)
        )
        return FeedbackView(
            own=own,
            own_label=own and display.label(own),
            panel=[
                PanelShare(answer=answer, label=shares[answer][0], share=shares[answer][1])
                for answer in order
            ],
            experts=self.experts,
        )

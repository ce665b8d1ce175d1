from pydantic import BaseModel, Field

from panelwise.core.schemas import View
from panelwise.presentation.kinds import display_of
from panelwise_design import Study


class PanelShare(View):
    answer: str
    label: str
    share: float


class FeedbackView(View):
    own: str | None = Field(description="The expert's earlier answer. Null in a preview.")
    own_label: str | None
    panel: list[PanelShare]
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
        labels = display_of(study, study.language).labels
        own = None if self.own is None else int(self.own)
        return FeedbackView(
            own=None if own is None else study.choices[own],
            own_label=None if own is None else labels[own],
            panel=[
                PanelShare(answer=answer, label=label, share=share)
                for answer, label, share in zip(study.choices, labels, self.shares, strict=True)
            ],
            experts=self.experts,
        )

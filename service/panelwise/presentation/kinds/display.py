"""What every display provides. Only what experts and clinicians read is translated."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

from panelwise.presentation.assessments.shapes import AssessmentRecord, KindFields, Share
from panelwise.presentation.language import Translator
from panelwise_design import Study
from panelwise_design.arrays import Floats

Place = int | tuple[int, int]
"""In an `Assessments`: a case, or a case and one of its choices."""


class Offered(NamedTuple):
    """An answer as a survey offers it."""

    answer: str
    label: str
    code: int
    """In a survey tool."""
    key: str | None
    """On the keyboard."""


class Limits(NamedTuple):
    """Of an answer that is typed."""

    low: float
    high: float
    unit: str


class Display(ABC):
    title: str
    logit: str
    columns: str
    """Those of a table of answers, after `expert`."""
    random_by_default: str
    """What differs between the experts of a mixed logit."""
    yes: str | None = None
    """The label of the answer that counts as yes, if one does."""
    in_order: bool = False
    """Whether the answers run from low to high."""
    ends: tuple[str, str] | None = None
    """Words for the lowest and the highest of them."""
    limits: Limits | None = None
    """Where an answer is typed, and none is `offered`."""

    # Parts of English sentences.
    answered_with: str
    favoured: str
    """What a positive weight makes more likely."""
    reported: str
    """Whose shares are given."""
    leading: str
    """Whose share an assessment gives first."""
    accepted: str
    """Heads how often an expert did what a lenient one does."""
    accepts: str
    """The same, after "this expert"."""

    def __init__(self, study: Study, translator: Translator):
        self.study, self.translator = study, translator
        self.labels = list(study.kind.labels)
        """Of `Study.choices`."""

    def label(self, answer: str) -> str:
        """Of an answer as the API names it."""
        return self.labels[self.study.choices.index(answer)]

    @property
    def option_labels(self) -> list[str]:
        """Of a scenario's profiles. Empty where it has only one."""
        return self.labels[: len(self.study.option_names)]

    @property
    @abstractmethod
    def offered(self) -> Sequence[Offered]:
        """In the order in which they are shown."""

    @property
    def exported(self) -> Sequence[Offered]:
        """As `offered`, for a survey tool."""
        return self.offered

    @property
    def answers_offered(self) -> str:
        """On one line."""
        return " / ".join(one.label for one in self.exported)

    @property
    @abstractmethod
    def legend(self) -> str:
        """Of the bars that show contributions."""

    @abstractmethod
    def headline(self, probability: Floats, n: int) -> tuple[int, Place]:
        """The choice that the assessment of case `n` is about, and where its figures are."""

    @abstractmethod
    def explained(self, record: AssessmentRecord) -> list[tuple[str, Share]]:
        """The shares that an assessment explains, with their labels."""

    @abstractmethod
    def subject(self, record: AssessmentRecord) -> str:
        """The label of the choice that an assessment is about."""

    @abstractmethod
    def own_fields(self, choice: int, share_of: Callable[[int], Share]) -> KindFields:
        """What an assessment holds beside the share of its `headline`."""

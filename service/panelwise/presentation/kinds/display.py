"""What every display provides. Only what experts and clinicians read is translated."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Literal, NamedTuple

from panelwise.presentation.kinds.assessment import AssessmentDisplay
from panelwise.presentation.language import Translator
from panelwise.presentation.reports.content import MISSING
from panelwise_design import Study

CodeNames = Literal["two", "listed"] | None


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


class Threshold(NamedTuple):
    """How a page asks which answers a bedside rule is to set against the rest."""

    label: str
    answers: Sequence[str]
    """Empty where it is typed."""
    usual: str
    optional: bool = False
    """Whether a rule can do without, and give any of the answers."""


class Display(AssessmentDisplay):
    title: str
    logit: str
    columns: str = "each factor, and answer"
    """Those of a table of answers, after `expert`."""
    codes: CodeNames = None
    """How the codes in such a table are named, if it can have any."""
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
    threshold: Threshold | None = None
    leading: str
    """What an assessment gives first."""
    legend: str
    """Of the bars that show contributions."""
    counted: str = ""
    """How statistics count answers as right or wrong, where that needs saying."""

    # Parts of English sentences.
    answered_with: str
    favoured: str
    """What a positive weight makes more likely."""
    reported: str
    """Whose shares are given."""
    accepted: str
    """Heads how often an expert did what a lenient one does."""
    accepts: str
    """The same, after "this expert"."""

    model_note: str = ""
    """How the weights give the answers' chances, where the logit's name does not say it."""
    reporting: str = (
        "A probability is the share of experts like this panel who would give that answer."
    )
    """What the figures of an assessment are."""
    same_answer: str = "gave the same answer"
    alpha: str = "Krippendorff's α"

    def __init__(self, study: Study, translator: Translator):
        self.study, self.translator = study, translator
        self.labels = list(study.kind.labels)
        """Of `Study.choices`."""
        self.erring = translator.gettext("percentage")
        """What the expected error is that of, after "a new case's"."""
        self.figure_heading = translator.gettext("probability")
        self.contributions = translator.gettext("in log-odds")
        self.directions = translator.gettext("Against"), translator.gettext("For")
        """What a bar to the left says, and one to the right."""
        self.scale = translator.gettext(
            "Each is the factor's contribution in log-odds, against its average level. Under 0.1 "
            "there is no colour."
        )
        """What the bars are measured in."""

    def _share_choosing(self, answer: str) -> str:
        form = self.translator.gettext("The share of experts who would choose “%(answer)s”")
        return form % {"answer": answer}

    def label(self, answer: str) -> str:
        """Of an answer, or of a real decision, as the API names it or once did."""
        choices = self.study.choices
        return self.labels[choices.index(answer)] if answer in choices else answer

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
    def decisions(self) -> Sequence[Offered]:
        """What can really be decided. Empty where it is typed."""
        return self.exported

    @property
    def answers_offered(self) -> str:
        """On one line."""
        return " / ".join(one.label for one in self.exported)

    def share_of(self, name: str) -> str:
        """The label of a share that a comparison names, which on a scale is from a grade up."""
        return self.label(name)

    def moved(self, name: str) -> str:
        """The label of the figure that an update moves."""
        return self.share_of(name)

    def told(self, shares: Sequence[float]) -> list[tuple[str, float]]:
        """What there is to tell of the shares of `Study.choices`, with labels."""
        return [*zip(self.labels, shares, strict=True)][self.study.kind.reported]

    def constant(self, term: str) -> tuple[str, str]:
        """What a table of weights calls one of the constants, and which of them it is."""
        return "Constant", term.partition("=")[2]

    @property
    def tendency(self) -> str:
        """Explains the columns that say how each expert tends to answer."""
        return (
            f"Leniency: how much more readily than the others this expert {self.accepts}, in "
            "log-odds."
        )

    def amount(self, value: float | None) -> str:
        """A mean of graded answers, or a distance between them."""
        return MISSING if value is None else self.translator.number(value, 1)

    def ruled(self, answer: str) -> str:
        """The label of a knockout's answer."""
        return self.labels[self.study.choice_named(answer) or 0]

    def own_leniency(self, side: int) -> str:
        """To an expert who is stricter than the panel (−1), like it (0) or more lenient (1)."""
        return ""

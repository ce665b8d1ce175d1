"""What is found about a panel. It names experts, so only an admin may see a `PanelReport`."""

from typing import Literal

from pydantic import Field

from panelwise_analysis.data.cases import Profile
from panelwise_analysis.models.notes import Note
from panelwise_analysis.models.parts import ModelPart
from panelwise_design.study import Level

FlagCode = Literal["unrelated", "contrary", "same_answer", "fast", "influential"]


class Flag(Note):
    """A reason to look at an expert's answers. It excludes nobody."""

    code: FlagCode


class Agreement(ModelPart):
    scenarios: int
    """Those that at least two experts answered; in an adaptive survey, nearly all."""
    observed: float | None
    """How often two experts gave the same answer to one of them. Two numbers count as the same
    within a tenth of the range."""
    alpha: float | None
    """Krippendorff's α: 0 is the agreement of chance and 1 is full agreement. It is ordinal for a
    scale and interval for a number, so that a near miss counts as less of a disagreement."""
    low: float | None
    high: float | None
    expected: float
    """How often two experts would agree on a random allowed case, by the model. Designs choose
    hard scenarios, so this is usually higher than `observed`."""
    distance: float | None = None
    """Of graded answers: how far two experts were apart on average, in the answers' own units."""
    expected_distance: float | None = None


class Leaning(ModelPart):
    """How readily one expert gives one answer of a choice, where no veto bears on the case."""

    answer: str
    share: float
    others_share: float
    """What the others would have answered to the same scenarios."""
    log_odds: float
    """Of this answer against the rest, less the others'. Shrunk, with its 95% interval."""
    low: float
    high: float


class ExpertDiagnosis(ModelPart):
    """Comparisons with the others are None in a panel of fewer than three."""

    expert: str
    answers: int
    yes_share: float | None
    """Of yes, or of not opting out. None where no answer counts as yes."""
    others_yes_share: float | None = None
    """What the others would have answered to the same scenarios."""
    leniency: float | None = None
    """In log-odds against the others, shrunk towards zero, with its 95% interval."""
    leniency_low: float | None = None
    leniency_high: float | None = None
    mean_answer: float | None = None
    """Of a scale or a number. Answers that are words count from 1."""
    others_mean_answer: float | None = None
    answer_sd: float | None = None
    """How widely this expert uses the scale."""
    others_answer_sd: float | None = None
    """Of an ordinary expert, as lenient as this one, on the same scenarios."""
    leanings: list[Leaning] = Field(default=[])
    """In a choice, in place of the leniency."""
    consistency: float | None = None
    """The share of the answers that follow the others' weights at the expert's own leniency. A
    graded answer does if it lies on the expected side of the middle, or of `yes_from`."""
    expected_consistency: float | None = None
    """The same for an ordinary expert who got these scenarios."""
    repeats: int
    """Answers to a scenario that the expert had answered before."""
    repeats_same: int
    median_seconds: float | None
    influence: float | None = None
    """How far a random case's probability moves, on average, without this expert."""
    flags: list[Flag]


class SplitScenario(ModelPart):
    profiles: list[Profile]
    """One in a yes/no study, and otherwise one for each option."""
    experts: int
    observed: list[float]
    """The shares of `Study.choices`."""


class PanelReport(ModelPart):
    simulated: bool
    agreement: Agreement
    experts: list[ExpertDiagnosis]
    splitting: list[SplitScenario]
    """The scenarios on which at most 70% were of one mind, the most even first."""
    notes: list[Note]


class OwnLevel(ModelPart):
    """In log-odds against the factor's average level, apart from vetoes."""

    level: Level
    answer: str | None = None
    """In a choice each level comes once for each answer, which is set against the others' mean."""
    own: float
    panel: float


class OwnFactor(ModelPart):
    factor: str
    own_importance: float
    panel_importance: float
    levels: list[OwnLevel]


class OwnWeight(ModelPart):
    term: str
    own: float
    low: float
    high: float
    panel: float


class OwnWeights(ModelPart):
    """One expert beside the panel. It holds nothing about any other expert."""

    simulated: bool
    answers: int
    leniency: float | None
    """Own minus the panel's log-odds of yes (or of not opting out) for the average case."""
    leanings: dict[str, float] = Field(default={})
    """In a choice: the same of each answer against the mean of the others."""
    factors: list[OwnFactor]
    weights: list[OwnWeight]

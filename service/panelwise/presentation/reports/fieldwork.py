"""What the service knows about a model's origin that the model itself does not hold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from pydantic import Field

from panelwise.core.schemas import View
from panelwise_analysis.fitting.scores import Scores
from panelwise_analysis.panel.feedback import Movement
from panelwise_analysis.panel.report import Agreement
from panelwise_design.reasons import Reason
from panelwise_design.study import Level

Scenario = Sequence[Mapping[str, Level | None]]
"""One profile, or one for each option."""


@dataclass(frozen=True)
class DesignUsed:
    method: str
    scenarios: int
    """For each expert."""
    blocks: int
    repeats: int
    common: int
    """Of an adaptive or blocked design's scenarios, how many all experts got."""
    seed: int
    struck_out: int
    served: bool
    """Whether the survey ran here. If not, the order and the repeats are not known."""
    prior: str | None
    d_error: float | None
    shown: Sequence[tuple[int, Scenario]]
    """Each scenario with its block, from 1. Empty for an adaptive design."""
    borrowed: bool = False
    """Whether an adaptive design started from another study's model."""
    different: int | None = None
    """A fixed design's scenarios, over all blocks."""
    round: int = 1


@dataclass(frozen=True)
class Response:
    """As it stood when the fit was asked for. Pilots count nowhere but in `pilots`."""

    invited: int
    began: int
    """Of those invited, as is `finished`."""
    finished: int
    self_enrolled: int
    imported: int
    pilots: int
    pairs: int
    exclusions: Sequence[tuple[str, int]]
    """Of experts who have answered but are not in the model: each reason, with its count."""
    erased: int
    """Experts in the model who were erased after the fit."""
    declined: int = 0
    """Of those invited, without having answered."""
    stopped: int = 0
    """Of those invited, who answered and then declined to go on."""
    unfinished: int = 0
    """Experts in the model who had not reached the end of the survey."""
    pilots_analysed: int = 0
    several_rounds: bool = False
    later: int = 0
    """Experts whose first answer came after the fit."""
    unjudged: Mapping[Reason, int] = field(default_factory=dict)
    """Scenarios that the experts could not judge, by reason."""


class RoundView(View):
    number: int
    state: Literal["draft", "open", "closed", "ended"]
    feedback: bool
    design: str | None = Field(description="Null until it opens, and if its answers were imported.")
    method: str | None
    scenarios: int | None = Field(description="For each expert; in a feedback round, at most.")
    learnt_from: int = Field(description="The earlier answers from which its design started.")
    estimated: int = Field(description="Scenarios whose feedback was a model's estimate.")
    changes: list[str] = Field(description="To the study, since the round before.")
    reworded: bool = Field(description="Whether its answers were given to more than one wording.")
    first_answer: date | None
    last_answer: date | None
    invited: int = Field(description="Experts who could take part, and pilot experts who did.")
    declined: int = Field(description="Of those invited, while this was the present round.")
    began: int
    finished: int
    pilots: int = Field(description="Of those who began.")
    answers: int
    movement: Movement | None


@dataclass(frozen=True)
class RealCases:
    scores: Scores
    seen_included: bool
    drifting: bool


@dataclass(frozen=True)
class Fieldwork:
    model_id: str
    made: date
    published: bool
    design: DesignUsed | None = None
    response: Response | None = None
    """None for a model that was not fitted here."""
    groups: Sequence[tuple[str, str, int]] = ()
    """Attribute, value and count, of groups of five or more only."""
    grouped_by: str | None = None
    agreement: Agreement | None = None
    real_cases: RealCases | None = None
    rounds: Sequence[RoundView] = ()
    """As they stood at the fit. Empty for a study that had only one."""
    analysed: Mapping[int, tuple[int, int]] = field(default_factory=dict)
    """By round, the experts and the answers that are in the model."""

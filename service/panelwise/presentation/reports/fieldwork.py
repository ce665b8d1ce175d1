"""What the service knows about a model's origin that the model itself does not hold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from panelwise_analysis.fitting.scores import Scores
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
    unfinished: int = 0
    """Experts in the model who had not reached the end of the survey."""
    later: int = 0
    """Experts whose first answer came after the fit."""
    unjudged: Mapping[Reason, int] = field(default_factory=dict)
    """Scenarios that the experts could not judge, by reason."""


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

"""The saved form of a pattern: something that the panel probably does besides adding up."""

import math
from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from panelwise_analysis.models.parts import ModelPart
from panelwise_design import InputError, Study
from panelwise_design.constraints import Constraint

PatternKind = Literal["veto", "interaction", "step"]
Verdict = Literal["yes", "no", "pick", "avoid"]
REPORTED_FROM = 0.7
"""The probability from which a pattern is reported."""


class Extent(ModelPart):
    """With its 95% interval, given that the pattern is real."""

    estimate: float
    low: float
    high: float


class Evidence(ModelPart):
    """The panel's answers that the pattern bears on."""

    answers: int
    experts: int
    agreeing: int
    """Those that went its way. Graded answers count as yes from `kind.middle` up."""
    expected: float
    """How many would have by the rest of the model, without this pattern."""


class Pattern(ModelPart):
    """It describes `Model.structure`, and adds nothing to the model's predictions."""

    kind: PatternKind
    when: str
    """In the language of `forbid`."""
    probability: float = Field(ge=0, le=1)
    """That it is real, in this form or one that is nearly the same."""
    answer: Verdict
    """What it speaks for. The last two are said of an option that meets `when`, or of `choice`."""
    choice: str | None = None
    """In a choice: the answer that is picked, or avoided, in a case that meets `when`."""
    holders: Extent | None = None
    """Of a veto: the share of experts who give its answer whatever else holds."""
    leaning: float = Field(default=0, ge=0, le=1)
    """Of a veto: the part of `probability` by which it is only a large term, which other factors
    can outweigh. `holders` is of the rest."""
    size: Extent | None = None
    """Of the others: the log-odds that it adds to its answer."""
    evidence: Evidence | None = None
    """None where fewer than five experts met it, or where real decisions brought it out."""

    @property
    def favours(self) -> bool:
        return self.answer in ("yes", "pick")

    def fault(self, study: Study) -> str | None:
        try:
            factors = Constraint(self.when, study).factors
        except InputError as error:
            return error.problems[0].message.rstrip(".")
        among_several = self.answer in ("pick", "avoid")
        if (
            len(factors) > 2
            or among_several != bool(study.option_names or self.choice)
            or self.choice not in study.kind.aim_names
        ):
            return "this is not a pattern that a model of its study can have"
        own, other = (self.holders, self.size)[:: 1 if self.kind == "veto" else -1]
        if own is None or other is not None:
            return "a veto needs a share of holders, and another pattern a size"
        largest = 1 if self.holders else math.inf
        if not (0 <= own.low <= own.high <= largest and 0 <= own.estimate <= largest):
            return "its share of holders or its size is out of range"
        if (seen := self.evidence) and not all(0 <= n <= seen.answers for _, n in seen):
            return "its counts of answers contradict each other"
        return None


def pattern_on(study: Study, patterns: Sequence[Pattern], factors: Sequence[str]) -> Pattern | None:
    """The first that is about all these factors."""
    wanted = set(map(study.factor_ids.index, factors))
    return next((p for p in patterns if wanted <= set(Constraint(p.when, study).factors)), None)

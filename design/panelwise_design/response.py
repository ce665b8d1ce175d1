"""What is asked about one patient: the `response` of a study, and its further questions."""

from typing import Literal

from pydantic import Field

from panelwise_design import limits
from panelwise_design.errors import Faults, not_among
from panelwise_design.folding import fold, repeats
from panelwise_design.parts import Name, StudyPart, Text

_KEYS = {
    "yes_no": ("certainty",),
    "choice": ("answers",),
    "scale": ("answers", "yes_from", "ends"),
    "number": ("low", "high", "unit"),
}


class Response(StudyPart):
    kind: Literal["yes_no", "choice", "scale", "number"]
    certainty: bool = False
    answers: tuple[Name, ...] = Field(default=(), max_length=limits.ANSWERS)
    yes_from: Name | None = None
    ends: tuple[Name, Name] | None = None
    """Words for the lowest and the highest answer of a scale."""
    low: float | None = Field(default=None, gt=-1e15, lt=1e15)
    high: float | None = Field(default=None, gt=-1e15, lt=1e15)
    unit: Text = ""

    def faults(self) -> Faults:
        own = _KEYS[self.kind]
        for key in self.model_dump(exclude_defaults=True):
            if key not in ("kind", *own):
                yield key, "this kind of answer has no use for it. Remove it, or change the kind."
        folded = [fold(answer) for answer in self.answers]
        if "answers" in own and len(folded) < 3:
            yield "answers", "give at least 3. For two answers, ask yes or no."
        for a in repeats(self.answers):
            yield "answers", f"'{self.answers[a]}' is listed twice. Remove or rename one."
        if self.kind == "scale" and self.yes_from and fold(self.yes_from) not in folded[1:]:
            higher = self.answers[1:]
            yield "yes_from", not_among(self.yes_from, "an answer above the lowest", higher)
        if self.kind == "number":
            if self.low is None or self.high is None:
                yield "low" if self.low is None else "high", "a number needs both of its limits."
            elif self.low >= self.high:
                yield "high", "the highest number must be above the lowest."


class Question(StudyPart):
    """A further question about the same scenario."""

    id: Name
    question: Text = Field(min_length=1)
    response: Response | None = None
    positive: Name = "Yes"
    negative: Name = "No"

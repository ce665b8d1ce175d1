"""What is asked about one patient: the `response` of a study, and its further questions."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from panelwise_design import limits
from panelwise_design.errors import choices_hint
from panelwise_design.folding import fold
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

    def faults(self) -> Iterator[tuple[str, str]]:
        """Each key at fault, and what to say of it."""
        own = _KEYS[self.kind]
        for key in self.model_dump(exclude_defaults=True):
            if key not in ("kind", *own):
                yield key, "this kind of answer has no use for it. Remove it, or change the kind."
        folded = [fold(answer) for answer in self.answers]
        if "answers" in own and len(folded) < 3:
            yield "answers", "give at least 3. For two answers, ask yes or no."
        for a, answer in enumerate(self.answers):
            if folded[a] in folded[:a]:
                yield "answers", f"'{answer}' is listed twice. Remove or rename one."
        if self.kind == "scale" and self.yes_from and fold(self.yes_from) not in folded[1:]:
            hint = choices_hint(self.yes_from, self.answers[1:])
            yield "yes_from", f"'{self.yes_from}' is not an answer above the lowest. {hint}"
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

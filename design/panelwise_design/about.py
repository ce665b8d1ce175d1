"""What experts are asked about themselves."""

from typing import Any, Literal

from pydantic import Field, model_validator

from panelwise_design import limits
from panelwise_design.errors import Faults
from panelwise_design.folding import repeats
from panelwise_design.parts import Name, StudyPart, Text

_KEYS = {"choice": ("answers",), "number": ("low", "high", "unit", "bands"), "text": ()}


class AboutQuestion(StudyPart):
    id: Name
    """The name of the attribute that holds the answer."""
    question: Text = ""
    kind: Literal["choice", "number", "text"] = "text"
    required: bool = False
    answers: tuple[Name, ...] = Field(default=(), max_length=limits.ABOUT_ANSWERS)
    low: float | None = Field(default=None, gt=-1e15, lt=1e15)
    high: float | None = Field(default=None, gt=-1e15, lt=1e15)
    unit: Text = ""
    bands: tuple[float, ...] = Field(default=(), max_length=limits.BANDS)
    """Where each band but the first begins."""

    @model_validator(mode="before")
    @classmethod
    def _as_people_write_it(cls, given: Any) -> Any:
        """A name alone asks for text. The kind's keys may stand under `response`, as in `also`."""
        if isinstance(given, str):
            return {"id": given}
        if isinstance(given, dict) and isinstance(given.get("response"), dict):
            return given["response"] | {k: v for k, v in given.items() if k != "response"}
        return given

    def faults(self) -> Faults:
        for kind, keys in _KEYS.items():
            for key in keys:
                if kind != self.kind and getattr(self, key) not in (None, "", ()):
                    yield key, f"only a {kind} has this. Remove it, or make the kind {kind}."
        if self.kind == "choice" and len(self.answers) < 2:
            yield "answers", "give at least 2."
        for a in repeats(self.answers):
            yield "answers", f"'{self.answers[a]}' is listed twice. Remove or rename one."
        if self.low is not None and self.high is not None and self.low >= self.high:
            yield "high", "the highest number must be above the lowest."
        if list(self.bands) != sorted(set(self.bands)):
            yield "bands", "give these from low to high, each once."
        elif any(cut == self.low or not self.allows(cut) for cut in self.bands):
            yield "bands", "a band must begin above the lowest number, and not above the highest."

    def allows(self, number: float) -> bool:
        too_low = self.low is not None and number < self.low
        return not too_low and (self.high is None or number <= self.high)

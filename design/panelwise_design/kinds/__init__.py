"""The kinds of answer. `Study.kind` is one of these, and nothing else asks which it is."""

from panelwise_design.kinds.kind import AnswerKind
from panelwise_design.kinds.pick_one import PickOne
from panelwise_design.kinds.yes_no import YesNo

__all__ = ["AnswerKind", "PickOne", "YesNo"]

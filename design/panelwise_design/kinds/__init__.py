"""The kinds of answer. `Study.kind` is one of these, and nothing else asks which it is."""

from functools import lru_cache

from panelwise_design.kinds.choice import Choice
from panelwise_design.kinds.kind import AnswerKind
from panelwise_design.kinds.number import Number
from panelwise_design.kinds.pick_one import PickOne
from panelwise_design.kinds.scale import Certainty, Scale
from panelwise_design.kinds.yes_no import YesNo
from panelwise_design.response import Response

kind_of_options = lru_cache(PickOne)


@lru_cache
def kind_of_response(response: Response | None, negative: str, positive: str) -> AnswerKind:
    match response:
        case Response(kind="choice"):
            return Choice(response.answers)
        case Response(kind="scale"):
            return Scale(response.answers, response.yes_from)
        case Response(kind="number", low=float(low), high=float(high)):
            return Number(low, high, response.unit)
        case Response(certainty=True):
            return Certainty(negative, positive)
    return YesNo(negative, positive)


__all__ = [
    "AnswerKind",
    "Certainty",
    "Choice",
    "Number",
    "PickOne",
    "Scale",
    "YesNo",
    "kind_of_options",
    "kind_of_response",
]

"""How each kind of answer is worded and shown. Templates get it as `display(study)`."""

from panelwise.presentation.kinds.choice import ChoiceDisplay
from panelwise.presentation.kinds.display import Display
from panelwise.presentation.kinds.number import NumberDisplay
from panelwise.presentation.kinds.pick_one import PickOneDisplay
from panelwise.presentation.kinds.scale import CertaintyDisplay, ScaleDisplay
from panelwise.presentation.kinds.yes_no import YesNoDisplay
from panelwise.presentation.language import translator
from panelwise_design import Study
from panelwise_design.kinds import Certainty, Choice, Number, PickOne, Scale, YesNo

_DISPLAYS: dict[str, type[Display]] = {
    YesNo.name: YesNoDisplay,
    Certainty.name: CertaintyDisplay,
    Choice.name: ChoiceDisplay,
    Scale.name: ScaleDisplay,
    Number.name: NumberDisplay,
    PickOne.name: PickOneDisplay,
}


def display_of(study: Study, language: str = "en") -> Display:
    return _DISPLAYS[study.kind.name](study, translator(language))

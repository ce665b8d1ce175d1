"""How each kind of answer is laid out in a table."""

from panelwise.files.kinds.choice import ChoiceLayout
from panelwise.files.kinds.layout import Drafted, Found, Layout
from panelwise.files.kinds.number import NumberLayout
from panelwise.files.kinds.pick_one import PickOneLayout
from panelwise.files.kinds.scale import CertaintyLayout, ScaleLayout
from panelwise.files.kinds.yes_no import YesNoLayout
from panelwise_design import Study
from panelwise_design.kinds import Certainty, Choice, Number, PickOne, Scale, YesNo

# A draft takes the first that fits its answers.
_LAYOUTS: dict[str, type[Layout]] = {
    Certainty.name: CertaintyLayout,
    YesNo.name: YesNoLayout,
    Scale.name: ScaleLayout,
    Number.name: NumberLayout,
    Choice.name: ChoiceLayout,
    PickOne.name: PickOneLayout,
}


def layout_of(study: Study) -> Layout:
    return _LAYOUTS[study.kind.name](study)


def drafted_answers(found: Found) -> Drafted | None:
    return next(filter(None, (layout.drafted(found) for layout in _LAYOUTS.values())), None)

"""How each kind of answer is laid out in a table."""

from panelwise.files.kinds.layout import Layout
from panelwise.files.kinds.pick_one import PickOneLayout
from panelwise.files.kinds.yes_no import YesNoLayout
from panelwise_design import Study
from panelwise_design.kinds import PickOne, YesNo

_LAYOUTS: dict[str, type[Layout]] = {YesNo.name: YesNoLayout, PickOne.name: PickOneLayout}


def layout_of(study: Study) -> Layout:
    return _LAYOUTS[study.kind.name](study)

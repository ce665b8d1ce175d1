"""What the analysis needs of each kind of answer. Nothing else asks which kind a study has."""

from panelwise_analysis.models.families.choice import ChoiceFamily
from panelwise_analysis.models.families.family import Family
from panelwise_analysis.models.families.number import NumberFamily
from panelwise_analysis.models.families.pick_one import PickOneFamily
from panelwise_analysis.models.families.scale import ScaleFamily
from panelwise_analysis.models.families.yes_no import YesNoFamily
from panelwise_design import Study
from panelwise_design.kinds import Certainty, Choice, Number, PickOne, Scale, YesNo

_FAMILIES: dict[str, type[Family]] = {
    YesNo.name: YesNoFamily,
    PickOne.name: PickOneFamily,
    Choice.name: ChoiceFamily,
    Scale.name: ScaleFamily,
    Certainty.name: ScaleFamily,
    Number.name: NumberFamily,
}


def family_of(study: Study) -> Family:
    return _FAMILIES[study.kind.name](study.kind)


__all__ = ["Family", "family_of"]

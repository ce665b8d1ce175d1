"""Answers in an order. With `yes_from`, everything is said of the share from there up."""

from panelwise.files.kinds.scale import CertaintyLayout, ScaleLayout
from panelwise.presentation.kinds.choice import ChoiceDisplay, numbered
from panelwise.presentation.kinds.display import Offered
from panelwise.presentation.kinds.yes_no import YesNoDisplay
from panelwise.presentation.language import Translator
from panelwise_design import Study


class ScaleDisplay(ChoiceDisplay):
    title = "Scale"
    logit = "ordered logit"
    in_order = True

    def __init__(self, study: Study, translator: Translator):
        super().__init__(study, translator)
        self.ends = study.response.ends if study.response else None

    @property
    def offered(self) -> list[Offered]:
        return numbered(ScaleLayout(self.study), self.labels)

    @property
    def exported(self) -> list[Offered]:
        offered = self.offered
        for at, words in zip((0, -1), self.ends or (), strict=False):
            offered[at] = offered[at]._replace(label=f"{offered[at].label} ({words})")
        return offered


class CertaintyDisplay(YesNoDisplay):
    title = "Yes or no, and how sure"
    logit = "ordered logit"
    in_order = True

    def __init__(self, study: Study, translator: Translator):
        super().__init__(study, translator)
        _, no, yes = translator.gettext, study.negative, study.positive
        self.labels = [_("Surely no"), _("Probably no"), _("Probably yes"), _("Surely yes")]
        if (no, yes) not in (("No", "Yes"), (_("No"), _("Yes"))):
            surely, probably = _("Surely: %(answer)s"), _("Probably: %(answer)s")
            parts = (surely, no), (probably, no), (probably, yes), (surely, yes)
            self.labels = [degree % {"answer": answer} for degree, answer in parts]
        self.answered_with += ", each either surely or probably"

    @property
    def offered(self) -> list[Offered]:
        return numbered(CertaintyLayout(self.study), self.labels)

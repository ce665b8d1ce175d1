"""Everything is said of yes, in the study's own word for it."""

from collections.abc import Callable

from panelwise.presentation.assessments.shapes import AssessmentRecord, KindFields, Share
from panelwise.presentation.kinds.display import Display, Offered, Place
from panelwise.presentation.language import Translator
from panelwise_design import Study
from panelwise_design.arrays import Floats


class YesNoDisplay(Display):
    title = "Yes or no"
    logit = "binary logit"
    columns = "each factor, and answer"
    random_by_default = "only the constant"

    def __init__(self, study: Study, translator: Translator):
        super().__init__(study, translator)
        self.yes = self.accepted = study.positive
        self.favoured = self.reported = self.leading = f"“{study.positive}”"
        self.answered_with = f"“{study.positive}” or “{study.negative}”"
        self.accepts = f"chooses “{study.positive}”"

    @property
    def offered(self) -> list[Offered]:
        """Yes is coded 1 and no 0, so that no code needs explaining."""
        _, study = self.translator.gettext, self.study
        return [Offered("yes", study.positive, 1, _("Y")), Offered("no", study.negative, 0, _("N"))]

    @property
    def exported(self) -> list[Offered]:
        usual = {"Yes": self.translator.gettext("Yes"), "No": self.translator.gettext("No")}
        return [one._replace(label=usual.get(one.label, one.label)) for one in self.offered]

    @property
    def legend(self) -> str:
        return self.translator.gettext(
            "A green bar to the right (+) speaks for “%(positive)s”, and a red bar to the left "
            "(−) for “%(negative)s”."
        ) % {"positive": self.study.positive, "negative": self.study.negative}

    def headline(self, probability: Floats, n: int) -> tuple[int, Place]:
        return 1, n

    def explained(self, record: AssessmentRecord) -> list[tuple[str, Share]]:
        return [(self.study.positive, record)]

    def subject(self, record: AssessmentRecord) -> str:
        return self.study.positive

    def own_fields(self, choice: int, share_of: Callable[[int], Share]) -> KindFields:
        return {}

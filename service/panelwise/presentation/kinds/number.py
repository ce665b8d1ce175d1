"""A number is typed, and an assessment gives the panel's median and range."""

from panelwise.presentation.kinds.choice import ChoiceDisplay
from panelwise.presentation.kinds.display import Limits, Offered
from panelwise.presentation.language import Translator
from panelwise_design import Study
from panelwise_design.kinds import Number


class NumberDisplay(ChoiceDisplay):
    title = "Number"
    limits: Limits

    def __init__(self, study: Study, translator: Translator):
        super().__init__(study, translator)
        kind = study.kind
        assert isinstance(kind, Number)
        self.limits = Limits(kind.low, kind.high, kind.unit)

    def label(self, answer: str) -> str:
        return self.translator.level(float(answer), self.limits.unit)

    @property
    def offered(self) -> list[Offered]:
        return []

    @property
    def answers_offered(self) -> str:
        t, (low, high, unit) = self.translator, self.limits
        ends = {"low": t.level(low, unit), "high": t.level(high, unit)}
        return t.gettext("A number from %(low)s to %(high)s") % ends

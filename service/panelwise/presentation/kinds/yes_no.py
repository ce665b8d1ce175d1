"""Everything is said of yes, in the study's own word for it."""

from panelwise.presentation.assessments.shapes import OneAssessment, Share
from panelwise.presentation.kinds.display import CodeNames, Display, Offered
from panelwise.presentation.language import Translator
from panelwise_analysis.models.patterns import Pattern
from panelwise_design import Study


class YesNoDisplay(Display):
    title = "Yes or no"
    logit = "binary logit"
    codes: CodeNames = "two"
    random_by_default = "only the constant"

    def __init__(self, study: Study, translator: Translator):
        super().__init__(study, translator)
        self._no, self._yes = map(translator.answer, (study.negative, study.positive))
        self.labels = [self._no, self._yes]
        self.yes = self.accepted = self._yes
        self.favoured = self.reported = f"“{self._yes}”"
        self.leading = self._share_choosing(self._yes)
        self.answered_with = f"“{study.positive}” or “{study.negative}”"
        self.accepts = f"chooses “{study.positive}”"
        self.legend = translator.gettext(
            "A green bar to the right (+) speaks for “%(positive)s”, and a red bar to the left "
            "(−) for “%(negative)s”."
        ) % {"positive": self._yes, "negative": self._no}

    @property
    def decisions(self) -> list[Offered]:
        """Yes is coded 1 and no 0, so that no code needs explaining."""
        _ = self.translator.gettext
        return [Offered("yes", self._yes, 1, _("Y")), Offered("no", self._no, 0, _("N"))]

    @property
    def offered(self) -> list[Offered]:
        return self.decisions

    def ruled(self, answer: str) -> str:
        return self._yes if self.study.choice_named(answer) else self._no

    def own_leniency(self, side: int) -> str:
        _ = self.translator.gettext
        return (
            _("You chose “%(answer)s” about as readily as the panel."),
            _("You chose “%(answer)s” more readily than the panel."),
            _("You chose “%(answer)s” less readily than the panel."),
        )[side] % {"answer": self._yes}

    def subject(self, record: OneAssessment) -> str:
        return self._yes

    def sides(self, record: OneAssessment) -> list[tuple[str, Share, str]]:
        colours = (self._yes, "green"), (self._no, "red")
        return [(self._in_favour(label), record, colour) for label, colour in colours]

    def pattern(self, pattern: Pattern, parts: dict[str, str]) -> str:
        answer = self._yes if pattern.favours else self._no
        return (self._veto if pattern.holders else self._leaning)(answer, parts)

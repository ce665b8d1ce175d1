"""Options stand side by side, and an assessment leads with the one that most would pick."""

from collections.abc import Callable

from panelwise.presentation.assessments.shapes import KindFields, OneAssessment, Share
from panelwise.presentation.kinds.assessment import Columns, Place
from panelwise.presentation.kinds.display import Display, Offered
from panelwise.presentation.language import Translator
from panelwise_analysis.assessing.assessor import Assessments
from panelwise_analysis.models.patterns import Pattern
from panelwise_design import Study
from panelwise_design.arrays import Floats


class PickOneDisplay(Display):
    title = "Pick one"
    logit = "multinomial logit"
    columns = "scenario, option, each factor, and chosen (0 or 1)"
    random_by_default = "all weights"
    reported = "each option"
    accepted, accepts = "Picked an option", "picks an option"

    def __init__(self, study: Study, translator: Translator):
        super().__init__(study, translator)
        self.leading = translator.gettext(
            "The share of experts who would choose the likeliest option"
        )
        count, self.favoured = study.kind.options, translator.gettext("an option")
        if not study.kind.ordered:
            numbered = translator.gettext("Option %(number)s")
            self.labels[:count] = (numbered % {"number": n} for n in study.option_names)
        self.answered_with = f"one of {count} options"
        self.answered_with += f", or “{study.opt_out}”" if study.opt_out else ""
        self.legend = translator.gettext(
            "A green bar to the right (+) speaks for that option, and a red bar to the left (−) "
            "against it."
        )

    @property
    def offered(self) -> list[Offered]:
        return [
            Offered(
                name, label, n, "0" if name == self.study.opt_out else str(n) if n < 10 else None
            )
            for n, (name, label) in enumerate(zip(self.study.choices, self.labels, strict=True), 1)
        ]

    def headline(self, probability: Floats, n: int) -> Place:
        return n, int(probability[n].argmax())

    def own_fields(
        self, assessed: Assessments, n: int, share_of: Callable[[int], Share]
    ) -> KindFields:
        shares = [share_of(j) for j in range(len(self.labels))]
        for name, share in zip(self.study.choices, shares, strict=True):
            share["option"] = name
        return {"options": shares}

    def result_columns(self, assessed: Assessments) -> Columns:
        columns, options = super().result_columns(assessed), self.study.kind.options
        return {name: cells[:, :options].ravel() for name, cells in columns.items()}

    def subject(self, record: OneAssessment) -> str:
        return self.label(record["option"])

    def explained(self, record: OneAssessment) -> list[tuple[str, Share]]:
        return list(zip(self.labels, record["options"], strict=True))

    listed = explained

    def pattern(self, pattern: Pattern, parts: dict[str, str]) -> str:
        _ = self.translator.gettext
        if pattern.holders:
            picked = _("%(who)s would pick an option where %(words)s, whatever else holds.")
            avoided = _("%(who)s would not pick an option where %(words)s, whatever else holds.")
        else:
            picked = _("An option where %(words)s is picked more often than %(expected)s.")
            avoided = _("An option where %(words)s is picked less often than %(expected)s.")
        return (picked if pattern.favours else avoided) % parts

"""Options stand side by side, and an assessment leads with the one that most would pick."""

from collections.abc import Callable

from panelwise.presentation.assessments.shapes import AssessmentRecord, KindFields, Share
from panelwise.presentation.kinds.display import Display, Offered, Place
from panelwise.presentation.language import Translator
from panelwise_design import Study
from panelwise_design.arrays import Floats


class PickOneDisplay(Display):
    title = "Pick one"
    logit = "multinomial logit"
    columns = "scenario, option, each factor, and chosen (0 or 1)"
    random_by_default = "all weights"
    favoured, reported, leading = "an option", "each option", "the likeliest option"
    accepted, accepts = "Picked an option", "picks an option"

    def __init__(self, study: Study, translator: Translator):
        super().__init__(study, translator)
        count = study.kind.options
        if not study.kind.ordered:
            numbered = translator.gettext("Option %(number)s")
            self.labels[:count] = (numbered % {"number": n} for n in study.option_names)
        self.answered_with = f"one of {count} options"
        self.answered_with += f", or “{study.opt_out}”" if study.opt_out else ""

    @property
    def offered(self) -> list[Offered]:
        return [
            Offered(
                name, label, n, "0" if name == self.study.opt_out else str(n) if n < 10 else None
            )
            for n, (name, label) in enumerate(zip(self.study.choices, self.labels, strict=True), 1)
        ]

    @property
    def legend(self) -> str:
        return self.translator.gettext(
            "A green bar to the right (+) speaks for that option, and a red bar to the left (−) "
            "against it."
        )

    def headline(self, probability: Floats, n: int) -> tuple[int, Place]:
        choice = int(probability[n].argmax())
        return choice, (n, choice)

    def explained(self, record: AssessmentRecord) -> list[tuple[str, Share]]:
        return list(zip(self.labels, record["options"], strict=True))

    def subject(self, record: AssessmentRecord) -> str:
        return self.label(record["option"])

    def own_fields(self, choice: int, share_of: Callable[[int], Share]) -> KindFields:
        shares = [share_of(j) for j in range(len(self.labels))]
        for name, share in zip(self.study.choices, shares, strict=True):
            share["option"] = name
        return {"option": self.study.choices[choice], "options": shares}

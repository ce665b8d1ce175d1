"""An assessment leads with the answer that most would give, and says what speaks for each."""

from collections.abc import Callable

from panelwise.files.kinds.choice import ChoiceLayout
from panelwise.presentation.assessments.shapes import AssessmentRecord, KindFields, Share
from panelwise.presentation.kinds.display import Display, Offered, Place
from panelwise.presentation.language import Translator
from panelwise_design import Study
from panelwise_design.arrays import Floats


def numbered(layout: ChoiceLayout, labels: list[str]) -> list[Offered]:
    """Answers with the keys 1, 2, 3, …, unless those could be taken for other answers."""
    keys = [str(n) for n in range(1, len(labels) + 1)]
    if any(label.lstrip("+-−").isdigit() for label in labels):
        keys = labels
    own = zip(layout.study.choices, labels, layout.tool_codes, keys, strict=True)
    return [
        Offered(answer, label, code, key if key.isdigit() and len(key) == 1 else None)
        for answer, label, code, key in own
    ]


class ChoiceDisplay(Display):
    title = "Choice"
    logit = "multinomial logit"
    columns = "each factor, and answer"
    random_by_default = "only the constants"
    favoured, reported, leading = "an answer", "each answer", "the likeliest answer"

    def __init__(self, study: Study, translator: Translator):
        super().__init__(study, translator)
        *others, last = (f"“{label}”" for label in self.labels)
        self.answered_with = f"{', '.join(others)} or {last}"
        self.accepted, self.accepts = f"Not “{self.labels[0]}”", f"avoids “{self.labels[0]}”"

    @property
    def offered(self) -> list[Offered]:
        return numbered(ChoiceLayout(self.study), self.labels)

    @property
    def legend(self) -> str:
        raise NotImplementedError

    def headline(self, probability: Floats, n: int) -> tuple[int, Place]:
        choice = int(probability[n].argmax())
        return choice, (n, choice)

    def explained(self, record: AssessmentRecord) -> list[tuple[str, Share]]:
        raise NotImplementedError

    def subject(self, record: AssessmentRecord) -> str:
        raise NotImplementedError

    def own_fields(self, choice: int, share_of: Callable[[int], Share]) -> KindFields:
        raise NotImplementedError

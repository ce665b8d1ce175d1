"""An assessment leads with the answer that most would give, and says what speaks for each."""

from collections.abc import Callable
from typing import cast

import numpy as np

from panelwise.files.kinds.choice import ChoiceLayout
from panelwise.presentation.assessments.shapes import (
    AnswerShare,
    KindFields,
    OneAssessment,
    Share,
    UnknownsRecord,
)
from panelwise.presentation.kinds.assessment import Columns, Place, or_blank
from panelwise.presentation.kinds.display import Display, Offered, Threshold
from panelwise.presentation.language import Translator
from panelwise_analysis.assessing.assessor import Assessments
from panelwise_analysis.models.families.reading import Estimates
from panelwise_analysis.models.patterns import Pattern
from panelwise_design import Study
from panelwise_design.arrays import Floats, Ints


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


def answer_columns(study: Study, shares: Estimates) -> Columns:
    """Each answer's share and its interval."""
    return {
        f"{name}@{answer}": or_blank(figures, shares.probability)[:, a]
        for a, answer in enumerate(study.choices)
        for name, figures in shares._asdict().items()
    }


class ChoiceDisplay(Display):
    title = "Choice"
    logit = "multinomial logit"
    codes = "listed"
    random_by_default = "only the constants"
    reported = "each answer"

    reporting = (
        f"{Display.reporting} A factor's range is taken between the two answers that it sets "
        "furthest apart."
    )

    def __init__(self, study: Study, translator: Translator):
        super().__init__(study, translator)
        self.leading = translator.gettext(
            "The share of experts who would choose the likeliest answer"
        )
        first, *others, last = (f"“{label}”" for label in self.labels)
        self.answered_with = f"{first}, {', '.join(others)} or {last}"
        self.favoured = f"another answer than {first}"
        self.threshold = Threshold(
            translator.gettext("The answer to set against the rest"),
            self.labels,
            self.labels[0],
            optional=True,
        )
        self.model_note = f"Each answer has its own weights, for its log-odds against {first}."
        self.legend = translator.gettext(
            "A green bar to the right (+) speaks for that answer rather than the others, and a red "
            "bar to the left (−) against it."
        )

    @property
    def offered(self) -> list[Offered]:
        return numbered(ChoiceLayout(self.study), self.labels)

    @property
    def tendency(self) -> str:
        return "In brackets is how often the others would give that answer to the same scenarios."

    def headline(self, probability: Floats, n: int) -> Place:
        return n, int(probability[n].argmax())

    def own_fields(
        self, assessed: Assessments, n: int, share_of: Callable[[int], Share]
    ) -> KindFields:
        names = self.study.choices
        answers = [{"answer": name, **share_of(a)} for a, name in enumerate(names)]
        leading = names[assessed.probability[n].argmax()]
        return {"answer": leading, "answers": cast(list[AnswerShare], answers)}

    def result_columns(self, assessed: Assessments) -> Columns:
        at = np.arange(len(assessed)), assessed.probability.argmax(axis=1)
        names = np.array(self.study.choices, dtype=object)[at[1]]
        shares = Estimates(assessed.probability, assessed.low, assessed.high)
        return {
            "answer": np.where(assessed.rulings.settled, "", names),
            **{name: cells[at] for name, cells in super().result_columns(assessed).items()},
            **answer_columns(self.study, shares),
        }

    def against_majority(self, answers: Ints, probability: Floats) -> bool:
        return bool((answers != probability.argmax()).any())

    def subject(self, record: OneAssessment) -> str:
        return record["answer"]

    def findings(self, record: OneAssessment) -> list[str]:
        others = ", ".join(
            f"“{own['answer']}” {self.percent(own['probability'])}"
            for own in record["answers"]
            if own["answer"] != record["answer"]
        )
        return [self.translator.gettext("The other answers: %(shares)s.") % {"shares": others}]

    def explained(self, record: OneAssessment) -> list[tuple[str, Share]]:
        return [(own["answer"], cast(Share, own)) for own in record["answers"]]

    listed = explained

    def _is_open(self, unknowns: UnknownsRecord) -> bool:
        return unknowns["could_reverse"]

    def pattern(self, pattern: Pattern, parts: dict[str, str]) -> str:
        _, answer = self.translator.gettext, pattern.choice or ""
        if pattern.favours:
            return (self._veto if pattern.holders else self._leaning)(answer, parts)
        if pattern.holders:
            text = _("%(who)s would not choose “%(answer)s” when %(words)s, whatever else holds.")
        else:
            text = _("When %(words)s, experts choose “%(answer)s” less often than %(expected)s.")
        return text % (parts | {"answer": answer})

"""What a study's knockouts say of a case, as a record and in words."""

import numpy as np

from panelwise.presentation.assessments.shapes import KnockoutRecord, ProtocolRecord
from panelwise.presentation.constraints import describe_knockouts
from panelwise.presentation.kinds import display_of
from panelwise.presentation.language import translator
from panelwise_analysis.assessing.assessor import Assessments
from panelwise_design import Study
from panelwise_design.arrays import Floats
from panelwise_design.protocol import Protocol, Rulings
from panelwise_design.study import MAIN_QUESTION


class ProtocolWording:
    def __init__(self, study: Study, language: str | None = None):
        self._study, self._protocol = study, Protocol(study)
        t = self._t = translator(language or study.language)
        self._words = [view.words for view in describe_knockouts(study, t.language)]
        # A protocol answers the main question. Of another, it only says that nobody was asked.
        self._answers = study.question_id == MAIN_QUESTION
        self._display = display_of(study, t.language)
        named = self._display.ruled if self._answers else str
        self._labels = [named(knockout.answer) for knockout in study.knockouts]
        self.heading = t.gettext("Settled by protocol")
        self.may_apply = t.gettext("A protocol may apply")

    def record(self, rulings: Rulings, n: int, values: Floats) -> ProtocolRecord | None:
        """Of case n, which has these (F,) values. None if no knockout bears on it."""
        knockouts = [self._knockout(k, values) for k in np.flatnonzero(rulings.bearing[n]).tolist()]
        if not knockouts:
            return None
        answer = rulings.answer.item(n)
        reasons = dict.fromkeys(own["reason"] for own in knockouts if answer >= 0 and own["reason"])
        return {
            "settled": rulings.settled.item(n),
            "answer": knockouts[0]["answer"] if answer >= 0 else None,
            "reason": " ".join(reasons),
            "knockouts": knockouts,
        }

    def of(self, values: Floats) -> ProtocolRecord | None:
        """Of one case, without assessing it."""
        return self.record(self._protocol.rulings(values[None]), 0, values)

    def could_overrule(self, assessed: Assessments, n: int) -> bool:
        """Whether a knockout that may hold for case n goes against its most common answer."""
        answers = self._protocol.answers[assessed.rulings.bearing[n]]
        answers = answers[answers >= 0]
        return bool(len(answers)) and self._display.against_majority(
            answers, assessed.probability[n]
        )

    def _knockout(self, k: int, values: Floats) -> KnockoutRecord:
        study, knockout = self._study, self._study.knockouts[k]
        return {
            "when": knockout.when,
            "words": self._words[k],
            "answer": self._labels[k],
            "reason": knockout.reason,
            "unknown": [
                study.factors[f].id for f in self._protocol.rules[k].factors if np.isnan(values[f])
            ],
        }

    def every_knockout(self) -> list[str]:
        known = np.zeros(len(self._study.factors))
        return [self.rule(self._knockout(k, known)) for k in range(len(self._words))]

    def rule(self, knockout: KnockoutRecord) -> str:
        _ = self._t.gettext
        says = _("If %(words)s, the protocol says “%(answer)s”.")
        text = says if self._answers else _("If %(words)s, the protocol settles the case.")
        return f"{text % knockout} {_sentence(knockout['reason'])}".rstrip()

    def rules(self, protocol: ProtocolRecord) -> list[str]:
        """Beside a case, a reason reads as a fact about the patient: it is given only if it is."""
        return [
            self.rule(knockout if protocol["answer"] else knockout | {"reason": ""})
            for knockout in protocol["knockouts"]
        ]

    def summary(self, protocol: ProtocolRecord) -> str:
        """Of a settled case."""
        if not self._answers:
            return self._t.gettext("A protocol settles this case, so this was not asked.")
        if protocol["answer"] is None:
            return self._t.gettext(
                "A protocol settles this case, and its answer depends on what is unknown: "
                "%(factors)s."
            ) % {"factors": self._unknown(protocol)}
        return self._t.gettext("A protocol settles this case: “%(answer)s”.") % protocol

    def statement(self, protocol: ProtocolRecord) -> str:
        t, rules = self._t, " ".join(self.rules(protocol))
        if protocol["settled"]:
            closing = t.gettext("The model does not cover such cases, so there is no share.")
            return f"{self.summary(protocol)} {rules} {closing}"
        return t.gettext(
            "Knowing %(factors)s could settle this case. %(rules)s The result holds only if the "
            "protocol does not apply."
        ) % {"factors": self._unknown(protocol), "rules": rules}

    def _unknown(self, protocol: ProtocolRecord) -> str:
        ids = {name for knockout in protocol["knockouts"] for name in knockout["unknown"]}
        *first, last = [factor.name for factor in self._study.factors if factor.id in ids] or [""]
        return f"{', '.join(first)} {self._t.gettext('and')} {last}" if first else last


def _sentence(reason: str) -> str:
    return f"{reason}." if reason and reason.rstrip("\"'”’)")[-1:] not in ".!?…" else reason

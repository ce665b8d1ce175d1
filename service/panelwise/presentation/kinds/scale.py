"""Answers in an order. An assessment leads with the share from `yes_from` up, or the upper half."""

from collections.abc import Callable, Sequence

import numpy as np

from panelwise.files.kinds.scale import CertaintyLayout, ScaleLayout
from panelwise.presentation.assessments import appropriateness
from panelwise.presentation.assessments.shapes import AnswerShare, KindFields, OneAssessment, Share
from panelwise.presentation.kinds.assessment import Columns
from panelwise.presentation.kinds.choice import answer_columns, numbered
from panelwise.presentation.kinds.display import Display, Offered, Threshold
from panelwise.presentation.kinds.yes_no import YesNoDisplay
from panelwise.presentation.language import N_, Translator
from panelwise_analysis.assessing.assessor import Assessments
from panelwise_analysis.models.patterns import Pattern
from panelwise_design import Study

_BY_GRADE = N_("A hit is the very grade: a near miss does not count.")


class GradedDisplay(Display):
    """What a scale and a number share: an answer is higher or lower."""

    favoured = "a higher answer"
    accepts = "gives a high answer"
    _extremes: tuple[str, str]

    def __init__(self, study: Study, translator: Translator):
        super().__init__(study, translator)
        self.legend = translator.gettext(
            "A green bar to the right (+) speaks for a higher answer, and a red bar to the left "
            "(−) for a lower one."
        )
        self.directions = translator.gettext("Lower"), translator.gettext("Higher")

    def share_of(self, name: str) -> str:
        choices = self.study.choices
        return self.study.kind.from_up(choices.index(name)) if name in choices else name

    def told(self, shares: Sequence[float]) -> list[tuple[str, float]]:
        return [(self.accepted, sum(shares[self.study.kind.middle :]))]

    @property
    def tendency(self) -> str:
        return (
            "Mean answer and spread (its standard deviation) stand beside what the others would "
            f"give for the same scenarios; grades that are words count from 1. {super().tendency}"
        )

    def own_leniency(self, side: int) -> str:
        _ = self.translator.gettext
        return (
            _("Your answers were about as high as the panel's."),
            _("Your answers were higher than the panel's."),
            _("Your answers were lower than the panel's."),
        )[side]

    def sides(self, record: OneAssessment) -> list[tuple[str, Share, str]]:
        _ = self.translator.gettext
        return [
            (_("Most in favour of a higher answer"), record, "green"),
            (_("Most in favour of a lower answer"), record, "red"),
        ]

    def pattern(self, pattern: Pattern, parts: dict[str, str]) -> str:
        if pattern.holders:
            return self._veto(self._extremes[pattern.favours], parts)
        _ = self.translator.gettext
        higher = _("When %(words)s, experts give higher answers than %(expected)s.")
        lower = _("When %(words)s, experts give lower answers than %(expected)s.")
        return (higher if pattern.favours else lower) % parts


class ScaleDisplay(GradedDisplay):
    title = "Scale"
    logit = "ordered logit"
    codes = "listed"
    random_by_default = "only the level of their answers"
    reported = "each answer"
    model_note = (
        "The log-odds of at least an answer are the sum of the weights less that answer's cut, so "
        "the same weights hold at every cut (proportional odds)."
    )
    alpha = "Krippendorff's α (ordinal)"
    in_order = True

    def __init__(self, study: Study, translator: Translator):
        super().__init__(study, translator)
        self.ends = study.response.ends if study.response else None
        self._extremes = self.labels[0], self.labels[-1]
        self._upper = self.labels[study.kind.middle]
        if study.kind.middle + 1 < len(self.labels):
            self._upper = translator.gettext("%(answer)s or higher") % {"answer": self._upper}
        self.threshold = Threshold(
            translator.gettext("The lowest answer that counts as yes"),
            self.labels[1:],
            self.labels[study.kind.middle],
        )
        self.accepted, self.yes = self._upper, self._upper if study.kind.yes_from else None
        self.erring = translator.gettext("percentage for “%(answer)s”") % {"answer": self._upper}
        self.leading = self._share_choosing(self._upper)
        if study.choices == tuple("123456789"):
            self.reporting += f" {appropriateness.METHOD}"
        first, *_, last = (one.label for one in self.exported)
        self.answered_with = f"one of {len(self.labels)} grades, from “{first}” to “{last}”"
        self.counted = translator.gettext(_BY_GRADE)

    @property
    def offered(self) -> list[Offered]:
        return numbered(ScaleLayout(self.study), self.labels)

    @property
    def exported(self) -> list[Offered]:
        offered = self.offered
        for at, words in zip((0, -1), self.ends or (), strict=False):
            offered[at] = offered[at]._replace(label=f"{offered[at].label} ({words})")
        return offered

    def constant(self, term: str) -> tuple[str, str]:
        return "Cut", f"at least {term.partition('@')[2]}"

    def own_fields(
        self, assessed: Assessments, n: int, share_of: Callable[[int], Share]
    ) -> KindFields:
        assert assessed.answers
        names = self.study.choices
        figures = ([None] * len(names) if f is None else f[n].tolist() for f in assessed.answers)
        answers = [
            AnswerShare(answer=name, probability=share or 0.0, low=low, high=high)
            for name, share, low, high in zip(names, *figures, strict=True)
        ]
        fields: KindFields = {"at_least": names[self.study.kind.middle], "answers": answers}
        if found := assessed.appropriateness:
            is_known = not np.isnan(assessed.values[n]).any()
            fields["appropriateness"] = appropriateness.record(found, n) if is_known else None
        return fields

    def result_columns(self, assessed: Assessments) -> Columns:
        assert assessed.answers
        columns = super().result_columns(assessed)
        if found := assessed.appropriateness:
            columns |= appropriateness.columns(found, ~np.isnan(assessed.values.sum(axis=1)))
        return columns | answer_columns(self.study, assessed.answers)

    def subject(self, record: OneAssessment) -> str:
        return self._upper

    def verdict(self, record: OneAssessment) -> str:
        found = record.get("appropriateness")
        return appropriateness.in_short(found, self.translator) if found else ""

    def findings(self, record: OneAssessment) -> list[str]:
        if "appropriateness" not in record:
            return []
        return appropriateness.sentences(record["appropriateness"], self.translator, self.percent)

    def listed(self, record: OneAssessment) -> list[tuple[str, AnswerShare]]:
        return list(zip(self.labels, record["answers"], strict=True))

    def reversal(self, could: bool) -> str:
        _ = self.translator.gettext
        would = _("That could change whether most would choose “%(answer)s”.")
        would_not = _("That would not change whether most would choose “%(answer)s”.")
        return (would if could else would_not) % {"answer": self._upper}


class CertaintyDisplay(YesNoDisplay):
    """Only the survey and the weights differ from plain yes or no."""

    title = "Yes or no, and how sure"
    logit = "ordered logit"
    codes = "listed"
    random_by_default = ScaleDisplay.random_by_default
    model_note, alpha = ScaleDisplay.model_note, ScaleDisplay.alpha
    reporting = f"{Display.reporting} Surely and probably then count together."
    in_order = True

    def __init__(self, study: Study, translator: Translator):
        super().__init__(study, translator)
        _, no, yes = translator.gettext, self._no, self._yes
        self.labels = [_("Surely no"), _("Probably no"), _("Probably yes"), _("Surely yes")]
        if (no, yes) != (_("No"), _("Yes")):
            surely, probably = _("Surely: %(answer)s"), _("Probably: %(answer)s")
            parts = (surely, no), (probably, no), (probably, yes), (surely, yes)
            self.labels = [degree % {"answer": answer} for degree, answer in parts]
        self.answered_with += ", either surely or probably"
        self.reported, self.counted = "each answer", _(_BY_GRADE)

    def told(self, shares: Sequence[float]) -> list[tuple[str, float]]:
        return [(self._yes, sum(shares[self.study.kind.middle :]))]

    def constant(self, term: str) -> tuple[str, str]:
        return "Cut", f"at least “{self.label(term.partition('@')[2])}”"

    def label(self, answer: str) -> str:
        return {"no": self._no, "yes": self._yes}.get(answer) or super().label(answer)

    @property
    def offered(self) -> list[Offered]:
        return numbered(CertaintyLayout(self.study), self.labels)

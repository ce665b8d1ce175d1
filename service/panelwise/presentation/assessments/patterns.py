"""A model's patterns in a clinician's words, and those that bear on a case."""

import numpy as np

from panelwise.presentation.assessments.shapes import PatternRecord
from panelwise.presentation.constraints import describe
from panelwise.presentation.kinds import display_of
from panelwise.presentation.language import translator
from panelwise_analysis.assessing.patterns import BEARINGS
from panelwise_analysis.models.patterns import Pattern
from panelwise_analysis.numerics.distinct import distinct_rows
from panelwise_design import Study
from panelwise_design.arrays import Ints

_SURE = 0.95


def may_be_leaning(pattern: Pattern) -> bool:
    return pattern.leaning > 1 - _SURE


class PatternWording:
    def __init__(self, study: Study, patterns: list[Pattern], language: str | None = None):
        t = self._t = translator(language or study.language)
        self._study, self._patterns = study, patterns
        self._display = display_of(study, t.language)
        self._options = self._display.option_labels
        self.sentences = [self._sentence(pattern) for pattern in patterns]
        self._grounds = [self.grounds(pattern) for pattern in patterns]
        self._leads = {
            "fully": t.gettext("A pattern applies."),
            "partly": t.gettext("A pattern applies in part, since a value lies between levels."),
            "possibly": t.gettext("A pattern may apply, depending on what is unknown."),
        }

    def records(self, bearings: Ints) -> list[PatternRecord]:
        """Of one case's (J, P) bearings."""
        records = []
        for j, p in zip(*(places.tolist() for places in bearings.nonzero()), strict=True):
            pattern, applies = self._patterns[p], BEARINGS[bearings.item(j, p)]
            note = f"{self._leads[applies]} {self.sentences[p]} {self._grounds[p]}".rstrip()
            record: PatternRecord = {
                "kind": pattern.kind,
                "when": pattern.when,
                "probability": pattern.probability,
                "applies": applies,
                "words": note,
            }
            if self._options:
                record["option"] = self._study.option_names[j]
                record["words"] = f"{self._options[j]}: {note}"
            records.append(record)
        return records

    def words(self, bearings: Ints) -> tuple[Ints, list[list[str]]]:
        """Of (N, J, P) bearings, which few cases tell apart: each case's place among the distinct
        ones, and what those say."""
        first, kind = distinct_rows(bearings.astype(np.int8))
        return kind, [[one["words"] for one in self.records(own)] for own in bearings[first]]

    def grounds(self, pattern: Pattern) -> str:
        t, told = self._t, []
        if pattern.evidence:
            counts = {name: t.number(count, 0) for name, count in pattern.evidence}
            text = t.gettext(
                "Of %(answers)s such answers %(agreeing)s went that way, against %(expected)s "
                "expected without it."
            )
            told.append(text % counts)
        if pattern.probability < _SURE:
            text = t.gettext("The pattern is %(probability)s likely to be real.")
            told.append(text % {"probability": t.percent(pattern.probability)})
        return " ".join(told)

    def _sentence(self, pattern: Pattern) -> str:
        t, study = self._t, self._study
        parts = {"words": describe(pattern.when, study, t.language).words}
        if pattern.holders:
            tenths = max(round(10 * pattern.holders.estimate), 1)
            some = t.gettext("About %(count)s in 10 experts") % {"count": tenths}
            parts["who"] = some if tenths < 10 else t.gettext("Nearly all experts")
        elif pattern.kind == "step":
            parts["expected"] = t.gettext("the trend over this factor's levels would suggest")
        else:
            parts["expected"] = t.gettext("the two would suggest separately")
        sentence = self._display.pattern(pattern, parts)
        if not may_be_leaning(pattern):
            return sentence
        doubt = t.gettext(
            "It may instead be a strong leaning that other factors can outweigh (%(chance)s "
            "likely). The model allows for both."
        )
        return f"{sentence} {doubt % {'chance': t.percent(pattern.leaning)}}"

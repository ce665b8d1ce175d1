"""The part of a display that shows an assessment, in the study's language.

Unless a kind says otherwise, an assessment leads with one share, and explains it in log-odds.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from panelwise.presentation.assessments.shapes import (
    AnswerShare,
    FactorRecord,
    KindFields,
    OneAssessment,
    Share,
    Source,
    UnknownsRecord,
)
from panelwise.presentation.assessments.sources import About, about_a_share
from panelwise.presentation.charts.assessment import Contribution, icon_array
from panelwise.presentation.charts.drawing import Drawing
from panelwise.presentation.language import Translator
from panelwise_analysis.assessing.assessor import Assessments
from panelwise_analysis.models.patterns import Pattern
from panelwise_design import Study
from panelwise_design.arrays import Floats, Ints

Place = int | tuple[int, int]
"""In an `Assessments`: a case, or a case and one of its choices."""
Columns = dict[str, NDArray[Any]]


class AssessmentDisplay(ABC):
    study: Study
    translator: Translator

    # As a record

    figure_name = "probability"
    """Of the figure that leads."""
    strong = 1.0
    """The contribution that counts as much as 1 does in log-odds."""

    def as_shown(self, assessed: Assessments) -> Assessments:
        """With the baseline and the contributions in the units that users get."""
        return assessed

    def headline(self, probability: Floats, n: int) -> Place:
        """Where the figures are that the assessment of case `n` leads with."""
        return n

    def own_fields(
        self, assessed: Assessments, n: int, share_of: Callable[[int], Share]
    ) -> KindFields:
        """What an assessment holds beside its `headline`."""
        return {}

    def result_columns(self, assessed: Assessments) -> Columns:
        """Of a table of cases: a cell for each case, or for each of its options."""
        lead = assessed.probability
        low, high = or_blank(assessed.low, lead), or_blank(assessed.high, lead)
        return {self.figure_name: lead, "low": low, "high": high}

    def against_majority(self, answers: Ints, probability: Floats) -> bool:
        """Whether any of a protocol's answers goes against what most experts say of a case."""
        return bool(((answers >= self.study.decided.kind.middle) != (probability > 0.5)).any())

    # In words

    def percent(self, share: float) -> str:
        return self._percents[round(100 * share)]

    @cached_property
    def _percents(self) -> list[str]:
        """Rounding must not make anything sound impossible or certain: the ends are <1 and >99."""
        return [self.translator.percent(min(max(n, 0.1), 99.9) / 100) for n in range(101)]

    def figure(self, value: float) -> str:
        """The leading one, or an end of its interval."""
        return self.percent(value)

    def lead(self, record: Share) -> float:
        return record["probability"]

    def about(self, source: Source, group: str | None = None) -> About:
        return about_a_share(source, self.translator, group)

    @abstractmethod
    def subject(self, record: OneAssessment) -> str:
        """What the leading figure is of."""

    def count(self, record: OneAssessment) -> str:
        """The same figure, as so many of 100 experts."""
        _, count = self.translator.gettext, round(100 * record["probability"])
        if count in (0, 100):
            return _("More than 99 of 100 experts") if count else _("Fewer than 1 of 100 experts")
        return _("%(count)s of 100 experts") % {"count": count}

    def picture(self, record: OneAssessment, description: str = "") -> Drawing:
        return icon_array(record["probability"], description)

    def verdict(self, record: OneAssessment) -> str:
        """A few words that come even before the leading figure."""
        return ""

    def findings(self, record: OneAssessment) -> list[str]:
        """Sentences that follow the leading figure in the statement."""
        return []

    def listed(self, record: OneAssessment) -> Sequence[tuple[str, AnswerShare | Share]]:
        """Each answer's label and share, where the leading one does not tell them all."""
        return []

    def explained(self, record: OneAssessment) -> Sequence[tuple[str, Share]]:
        """The figures that an assessment explains, with their labels."""
        return [(self.subject(record), record)]

    def sides(self, record: OneAssessment) -> list[tuple[str, Share, str]]:
        """For a list of reasons: each heading, whose factors go under it, and of which colour."""
        return [(self._in_favour(label), own, "green") for label, own in self.explained(record)]

    def _in_favour(self, label: str) -> str:
        return self.translator.gettext("Most in favour of “%(answer)s”") % {"answer": label}

    def reversal(self, could: bool) -> str:
        """Of unknown factors."""
        _ = self.translator.gettext
        if could:
            return _("That could change which answer is the most common.")
        return _("That would not change which answer is the most common.")

    def too_open(self, unknowns: UnknownsRecord) -> str:
        """Why a card gives no figure, if so much is unknown that it should not."""
        text = self.translator.gettext(
            "No share: what is not known could change the panel's majority."
        )
        return text if self._is_open(unknowns) else ""

    def _is_open(self, unknowns: UnknownsRecord) -> bool:
        return unknowns["low"] <= 0.5 < unknowns["high"]

    def contribution(self, size: float) -> str:
        return self.translator.number(size, 2, signed=True)

    def bar(self, own: FactorRecord, label: str = "", value: str = "") -> Contribution:
        size = own["contribution"]
        text = self.contribution(size)
        return Contribution(label, value, size / self.strong, text, own["colour"])

    @abstractmethod
    def pattern(self, pattern: Pattern, parts: dict[str, str]) -> str:
        """From the `words` of its condition, and `who` holds a veto or else what was `expected`."""

    def _veto(self, answer: str, parts: dict[str, str]) -> str:
        return self.translator.gettext(
            "%(who)s would choose “%(answer)s” when %(words)s, whatever else holds."
        ) % (parts | {"answer": answer})

    def _leaning(self, answer: str, parts: dict[str, str]) -> str:
        return self.translator.gettext(
            "When %(words)s, experts lean further towards “%(answer)s” than %(expected)s."
        ) % (parts | {"answer": answer})


def or_blank(figures: Floats | None, like: Floats) -> Floats:
    return np.full(like.shape, np.nan) if figures is None else figures

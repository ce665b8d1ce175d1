"""A number is typed, and an assessment gives the panel's median and range in the number's unit."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

from panelwise.files.kinds.number import NumberLayout
from panelwise.presentation.assessments.shapes import (
    KindFields,
    OneAssessment,
    Range,
    Share,
    Source,
    UnknownsRecord,
)
from panelwise.presentation.assessments.sources import About, about_a_median
from panelwise.presentation.charts.assessment import range_chart
from panelwise.presentation.charts.drawing import Drawing
from panelwise.presentation.kinds.assessment import Columns
from panelwise.presentation.kinds.display import Limits, Offered, Threshold
from panelwise.presentation.kinds.scale import GradedDisplay
from panelwise.presentation.language import Translator
from panelwise_analysis.assessing.assessor import Assessments
from panelwise_analysis.assessing.contributions import COLOUR_FROM
from panelwise_design import Study
from panelwise_design.arrays import Floats, Ints
from panelwise_design.kinds import Number
from panelwise_design.parts import level_name

_STRONG = 0.2
"""The part of the range that counts as 1 does in log-odds, as for a share of about 30%."""
_TOO_OPEN = 0.25
"""A card gives no median that unknown factors could move over more than this part of the range."""


class NumberDisplay(GradedDisplay):
    title = "Number"
    logit = "cumulative logit for a bounded number"
    random_by_default = "only the level and the spread of their answers"
    reported = "a number in each of 13 bands"
    model_note = (
        "The log-odds of at least a number are the constant plus the weights, less the steepness "
        "times that number's position in the range, on a logit scale."
    )
    reporting = (
        "An assessment gives the median of the numbers that experts like this panel would give, "
        "and the range of the middle 80% of them."
    )
    same_answer = "gave numbers within a tenth of the range of each other"
    alpha = "Krippendorff's α (interval)"
    figure_name = "median"
    limits: Limits

    def __init__(self, study: Study, translator: Translator):
        super().__init__(study, translator)
        self.leading = translator.gettext("The median of the numbers that experts would give")
        self.contributions = translator.gettext("in the unit of the answer")
        self.figure_heading = translator.gettext("median")
        kind = study.kind
        assert isinstance(kind, Number)
        self.limits, self._span = Limits(kind.low, kind.high, kind.unit), kind.high - kind.low
        self.strong = _STRONG * self._span
        self._digits = max(0, 1 - math.floor(math.log10(self._span / 2)))
        self._extremes = self._exactly(kind.low), self._exactly(kind.high)
        ends = pairwise(round(end, 12) for end in (kind.low, *kind.edges.tolist(), kind.high))
        self.labels = [f"{translator.number(a)} – {self._exactly(b)}" for a, b in ends]
        middle = level_name((kind.low + kind.high) / 2)
        self.threshold = Threshold(
            translator.gettext("The lowest number that counts as yes"), (), middle
        )
        self.answered_with = "a number from {} to {}".format(*self._extremes)
        upper = {"number": self._exactly(kind.edges[kind.middle - 1])}
        self.accepted = translator.gettext("%(number)s or more") % upper
        self.erring = translator.gettext("median, in hundredths of the range,")
        self.counted = translator.gettext(
            "A number counts as the band that it lies in, one of 13 that divide its range."
        )
        self.scale = translator.gettext(
            "Each is how far the factor moves the median, against its average level. Under "
            "%(least)s there is no colour."
        ) % {"least": self._exactly(COLOUR_FROM * self.strong)}

    def _exactly(self, number: float) -> str:
        return self.translator.level(number, self.limits.unit)

    def label(self, answer: str) -> str:
        return answer if self.study.choice_named(answer) is None else self.ruled(answer)

    def moved(self, name: str) -> str:
        return "Median"

    def amount(self, value: float | None) -> str:
        return super().amount(None) if value is None else self.figure(value)

    def constant(self, term: str) -> tuple[str, str]:
        return term.capitalize(), ""

    def ruled(self, answer: str) -> str:
        return self._exactly(NumberLayout(self.study).stored(answer))

    @property
    def offered(self) -> list[Offered]:
        return []

    @property
    def answers_offered(self) -> str:
        t, (low, high, unit) = self.translator, self.limits
        ends = {"low": t.level(low, unit), "high": t.level(high, unit)}
        return t.gettext("A number from %(low)s to %(high)s") % ends

    def as_shown(self, assessed: Assessments) -> Assessments:
        assert assessed.number
        own = assessed.number
        return replace(assessed, baseline=own.baseline, contribution=own.contribution)

    def own_fields(
        self, assessed: Assessments, n: int, share_of: Callable[[int], Share]
    ) -> KindFields:
        assert assessed.number
        own = assessed.number
        experts = Range(low=own.experts_low.item(n), high=own.experts_high.item(n))
        return {"range": experts, "unit": self.limits.unit}

    def result_columns(self, assessed: Assessments) -> Columns:
        assert assessed.number
        own = {"range_low": assessed.number.experts_low, "range_high": assessed.number.experts_high}
        return super().result_columns(assessed) | own

    def against_majority(self, answers: Ints, probability: Floats) -> bool:
        return False

    def figure(self, value: float) -> str:
        return self.translator.level(self.translator.number(value, self._digits), self.limits.unit)

    def lead(self, record: Share) -> float:
        return record["median"]

    def about(self, source: Source, group: str | None = None) -> About:
        return about_a_median(source, self.translator, group)

    def subject(self, record: OneAssessment) -> str:
        return self.translator.gettext("Median")

    def count(self, record: OneAssessment) -> str:
        return self.translator.gettext("8 in 10 experts: %(low)s to %(high)s") % self._range(record)

    def _range(self, record: OneAssessment) -> dict[str, str]:
        own = record["range"]
        return {"low": self.figure(own["low"]), "high": self.figure(own["high"])}

    def picture(self, record: OneAssessment, description: str = "") -> Drawing:
        marks = record["range"]["low"], record["median"], record["range"]["high"]
        parts = [(mark - self.limits.low) / self._span for mark in marks]
        return range_chart(*parts, ends=self._extremes, description=description)

    def findings(self, record: OneAssessment) -> list[str]:
        text = self.translator.gettext("The middle 80%% of experts would give %(low)s to %(high)s.")
        return [text % self._range(record)]

    def reversal(self, could: bool) -> str:
        return ""

    def too_open(self, unknowns: UnknownsRecord) -> str:
        text = self.translator.gettext("No median: it depends too much on what is not known.")
        return text if unknowns["high"] - unknowns["low"] > _TOO_OPEN * self._span else ""

    def contribution(self, size: float) -> str:
        return self.translator.number(size, self._digits, signed=True)

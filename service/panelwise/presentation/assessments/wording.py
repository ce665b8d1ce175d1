"""The sentences of an assessment, in the study's language."""

from collections.abc import Iterator, Sequence
from typing import cast

from panelwise.presentation.assessments.shapes import (
    AnswerShare,
    FactorRecord,
    OneAssessment,
    Share,
    Source,
    UnknownsRecord,
)
from panelwise.presentation.kinds import display_of
from panelwise.presentation.language import translator
from panelwise_analysis.assessing.assessor import Assessor
from panelwise_analysis.data.choices import FEWEST_CLUSTERS
from panelwise_analysis.fitting.outdated import BIASED
from panelwise_analysis.models.model import Model
from panelwise_analysis.models.notes import Note
from panelwise_design import Factor

_ABOUT_EVERY_SHARE = ("extreme_weights", "simulated_prior", "unsteady")


class Wording:
    """Translated once for a model, so that a case only fills in numbers."""

    def __init__(self, assessor: Assessor):
        model, study = assessor.model, assessor.model.study
        t = self._t = translator(study.language)
        self._factors, self.display = study.factors, display_of(study, study.language)
        self.source = _source(model)
        self._group = assessor.group
        about = self.display.about(self.source, self._group)
        self.heading, self._summary, self._statement, self.closing = about
        if self._group and _imported(model):
            self.closing += f" {t.note(Note.of('imported.case'))}"
        self._interval = t.gettext("95%% interval %(low)s to %(high)s")
        self.model_notes = [t.note(note) for note in _model_notes(assessor)]
        if model.simulated:
            self.closing += f" {self.model_notes[0]}"
        self.biased = t.gettext("Biased model") if BIASED in model.notes else ""
        if self.biased:
            self.closing += f" {t.note(BIASED)}"
        self.forbidden = t.gettext(
            "This case is outside the study: the experts were not shown this combination."
        )

    def interval(self, share: Share | AnswerShare) -> str:
        """Empty where the model gives none."""
        low, high, figure = share["low"], share["high"], self.display.figure
        if low is None or high is None:
            return ""
        return self._interval % {"low": figure(low), "high": figure(high)}

    def figure(self, record: Share) -> str:
        return self.display.figure(self.display.lead(record))

    def summary(self, record: OneAssessment) -> str:
        """The figure comes early, so that a long name cannot push it out of sight."""
        display = self.display
        text = self._filled(self._summary, record, self.figure(record))
        if self._group:
            whole = self._t.gettext("Whole panel: %(share)s.")
            text += " " + whole % {"share": self.figure(cast(Share, record["everyone"]))}
        return f"{verdict}. {text}" if (verdict := display.verdict(record)) else text

    def statement(self, record: OneAssessment, outside: Sequence[str]) -> str:
        said = [self._filled(self._statement, record, self._with_interval(record))]
        said += self.display.findings(record)
        if self._group:
            everyone = cast(OneAssessment, record["everyone"])
            share = self._with_interval(everyone, self.display.verdict(everyone))
            whole = self._t.gettext("The panel as a whole: %(answer)s, %(share)s.")
            said.append(self._filled(whole, record, share))
        return " ".join([*said, *outside, self.closing])

    def _filled(self, text: str, record: OneAssessment, share: str) -> str:
        return text % {"share": share, "answer": self.display.subject(record), "group": self._group}

    def _with_interval(self, share: Share, verdict: str = "") -> str:
        more = "; ".join(filter(None, [self.interval(share), verdict]))
        return f"{self.figure(share)} ({more})" if more else self.figure(share)

    def value(self, factor: Factor, own: FactorRecord) -> str:
        """A known value with its unit, and what it was taken as."""
        assert own["value"] is not None
        text = self._t.level(own["value"], factor.unit)
        return f"{text} ({self.taken_as(factor, own)})" if "taken_as" in own else text

    def taken_as(self, factor: Factor, own: FactorRecord) -> str:
        level = self._t.level(own["taken_as"], factor.unit)
        return self._t.gettext("outside the study, taken as %(level)s") % {"level": level}

    def beyond(self, place: int, value: float, taken_as: float) -> str:
        """`place` counts through the factors of one option after another."""
        t, unit = self._t, self._factors[place % len(self._factors)].unit
        return t.gettext(
            "This case is outside the study: %(factor)s is %(value)s, which is beyond the levels "
            "that experts were shown. The result is that for %(level)s."
        ) % {
            "factor": self._name(place),
            "value": t.level(value, unit),
            "level": t.level(taken_as, unit),
        }

    def unknowns(self, unknowns: UnknownsRecord, place: int, *, by_protocol: bool) -> str:
        """`by_protocol`: nothing but a knockout could reverse the answer."""
        _, figure = self._t.gettext, self.display.figure
        low, high = figure(unknowns["low"]), figure(unknowns["high"])
        if low == high and not unknowns["could_reverse"]:
            return _(
                "The result is averaged over what is unknown. Knowing it all would leave it at "
                "%(figure)s."
            ) % {"figure": low}
        span = _(
            "The result is averaged over what is unknown. Knowing it all could give anything from "
            "%(low)s to %(high)s."
        ) % {"low": low, "high": high}
        could = unknowns["could_reverse"]
        if could and by_protocol:
            return span + " " + _("Only the protocol could give the other answer.")
        return " ".join(filter(None, [span, self.display.reversal(could), self.find_out(place)]))

    def find_out(self, place: int) -> str:
        return self._t.gettext("Most worth finding out: %(factor)s.") % {
            "factor": self._name(place)
        }

    def _name(self, place: int) -> str:
        j, f = divmod(place, len(self._factors))
        options = self.display.option_labels
        return self._factors[f].name + (f" ({options[j]})" if options else "")


def _imported(model: Model) -> bool:
    return model.imported or model.estimator == "imported"


def _source(model: Model) -> Source:
    if model.real_decisions:
        return "updated"
    return "imported" if _imported(model) else "panel"


def _model_notes(assessor: Assessor) -> Iterator[Note]:
    """What holds for every case."""
    model = assessor.model
    holds = {
        "simulated.case": model.simulated,
        "biased": BIASED in model.notes,
        "no_covariance": not assessor.has_intervals,
        "few_experts.case": (model.fit.experts or FEWEST_CLUSTERS) < FEWEST_CLUSTERS,
        "no_companion.case": any(note.code == "no_companion" for note in model.notes),
        "imported.case": _imported(model),
        "feedback": any(note.code == "feedback" for note in model.notes),
    }
    yield from (Note.of(key) for key, true in holds.items() if true)
    yield from (note for note in model.notes if note.code in _ABOUT_EVERY_SHARE)
    if model.real_decisions:
        yield Note.of("real_decisions.case", count=model.real_decisions.count)

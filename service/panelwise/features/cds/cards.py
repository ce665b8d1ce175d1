"""The card that a clinician sees, in the study's language."""

import re
import uuid
from collections.abc import Sequence

from panelwise.features.assessments.published import Published
from panelwise.features.cds.readings import Gap, Reading
from panelwise.features.cds.schemas import Card, Link, Source
from panelwise.presentation.assessments.cases import fragment_of
from panelwise.presentation.assessments.records import Recorder
from panelwise.presentation.assessments.shapes import OneAssessment, is_settled
from panelwise.presentation.language import Translator, translator
from panelwise_design import Factor
from panelwise_design.study import Level

_SUMMARY = 139
_MAIN_FACTORS = 3


def make_card(
    published: Published, readings: Sequence[Reading], base_url: str, group: str | None = None
) -> Card:
    recorder, study = published.recorder.for_group(group), published.model.study
    t = translator(study.language)
    read = list(zip(study.factors, readings, strict=True))
    case = {factor.id: _entered(t, factor, reading) for factor, reading in read}
    outside = {f.id: f"{f.name}: {_recorded(f, r)}" for f, r in read if r.value is Gap.OUTSIDE}
    values = [None if r.level is None else t.level(r.level, f.unit) for f, r in read]
    if outside:
        summary, paragraphs, case = _outside(recorder, t, case, set(outside))
        heading = t.gettext("Values outside the range of the study")
        paragraphs += _listed(heading, list(outside.values()))
    else:
        record = recorder.assess(case)
        if is_settled(record):
            summary = recorder.protocol.summary(record["protocol"])
            paragraphs = [_text(record["statement"])]
        else:
            summary, paragraphs = _verdict(recorder, t, record)
            for further in record.get("also", []):
                paragraphs += _further(
                    recorder.further[further["question"]], t, further, paragraphs
                )
            values = [
                None if own["value"] is None else recorder.wording.value(factor, own)
                for factor, own in zip(study.factors, record["factors"], strict=True)
            ]
    if recorder.wording.biased:
        summary = f"{recorder.wording.biased}. {summary}"
    if recorder.assessor.group and recorder.wording.source == "imported":
        summary = t.gettext("Imported model") + f". {summary}"
    if recorder.model.simulated:
        summary = t.gettext("Simulated answers") + f". {summary}"
    reasons = _reasons(t)
    gaps = [f"{f.name}: {reasons[r.value]}" for f, r in read if r.value in reasons]
    known = [f"{f.name}: {v}{_day(t, r)}" for (f, r), v in zip(read, values, strict=True) if v]
    paragraphs += _listed(t.gettext("Not known"), gaps)
    paragraphs += _listed(t.gettext("Taken from the record"), known)
    # In the fragment, so that no server or proxy logs the case.
    link = f"{base_url}/studies/{study.id}/assess#{fragment_of(case, published.id, group)}"
    return Card(
        uuid=str(uuid.uuid4()),
        summary=summary if len(summary) <= _SUMMARY else f"{summary[: _SUMMARY - 1]}…",
        detail="\n\n".join(paragraphs),
        source=Source(label=f"Panelwise: {study.title}"),
        links=[Link(label=t.gettext("Open the assessment"), url=link)],
    )


def _entered(t: Translator, factor: Factor, reading: Reading) -> Level | None:
    """What the card refuses, the page that it links to must refuse too."""
    if reading.value is not Gap.OUTSIDE:
        return reading.level
    if factor.feed and factor.feed.ranges:
        # A number in the unit of the ranges might pass for one of the factor's own.
        return f"{t.gettext('Outside the study')}: {_recorded(factor, reading)}"
    return reading.recorded


def _recorded(factor: Factor, reading: Reading) -> str:
    assert factor.feed
    unit = factor.feed.unit if factor.feed.ranges else factor.unit
    return reading.recorded + ("" if unit in ("", "1") else f" {unit}")


def _day(t: Translator, reading: Reading) -> str:
    return f" ({t.date(reading.moment.astimezone())})" if reading.moment else ""


def _outside(
    recorder: Recorder, t: Translator, case: dict[str, Level | None], outside: set[str]
) -> tuple[str, list[str], dict[str, Level | None]]:
    """The summary, its paragraphs, and the case to link to.

    A value that the study does not accept may be an error, so no knockout is decided on it.
    """
    rest, wording = case | dict.fromkeys(outside), recorder.protocol
    protocol = wording.of(recorder.reader.one(rest)[0])
    # Averaging over those factors would describe patients who are not like this one.
    summary = t.gettext("No share: this patient is outside the range of the study.")
    if protocol is None:
        return summary, [], case
    if protocol["settled"] and all(outside.isdisjoint(k["unknown"]) for k in protocol["knockouts"]):
        return wording.summary(protocol), [_text(wording.statement(protocol))], rest
    rules = wording.rules(protocol | {"answer": None})
    return f"{wording.may_apply}. {summary}", [*map(_text, rules)], case


def _verdict(recorder: Recorder, t: Translator, record: OneAssessment) -> tuple[str, list[str]]:
    """The summary, and the paragraphs that explain it."""
    study, wording = recorder.study, recorder.wording
    if (unknowns := record["unknowns"]) and (summary := wording.display.too_open(unknowns)):
        advice = wording.find_out(study.factor_ids.index(unknowns["most_informative"]))
        proviso = [recorder.protocol.statement(record["protocol"])] if "protocol" in record else []
        patterns = [one["words"] for one in record.get("patterns", [])]
        return summary, [*map(_text, [*proviso, *patterns, advice])]
    summary = wording.summary(record)
    if recorder.no_group:
        summary = t.gettext("The panel as a whole") + f". {summary}"
    if record["outside_study"]:
        summary = t.gettext("Outside the study") + f". {summary}"
    if "protocol" in record:
        summary = f"{recorder.protocol.may_apply}. {summary}"
    notes = [note for note in record["notes"] if note not in record["statement"]]
    return summary, [
        *map(_text, [record["statement"], *notes]),
        *_shares(recorder, t, record),
        *_main_factors(recorder, record),
    ]


def _further(
    recorder: Recorder, t: Translator, record: OneAssessment, said: list[str]
) -> list[str]:
    """A further question's result, withheld by the same rule as the main one's."""
    summary, paragraphs = _verdict(recorder, t, record)
    left_out = {*said, *_main_factors(recorder, record)}
    if "protocol" in record:
        left_out.add(_text(recorder.protocol.statement(record["protocol"])))
    new = [text for text in paragraphs if text not in left_out]
    return [f"**{_text(recorder.study.question)}** {_text(summary)}", *new]


def _shares(recorder: Recorder, t: Translator, record: OneAssessment) -> list[str]:
    display = recorder.display
    lines = [
        f"{name}: {display.percent(own['probability'])}" for name, own in display.listed(record)
    ]
    return _listed(t.gettext("The share of each answer"), lines)


def _main_factors(recorder: Recorder, record: OneAssessment) -> list[str]:
    paragraphs = []
    for heading, share, colour in recorder.display.sides(record):
        known = zip(recorder.study.factors, share["factors"], strict=True)
        lines = [
            f"{factor.name}: {recorder.wording.value(factor, own)}"
            for factor, own in sorted(known, key=lambda pair: -abs(pair[1]["contribution"]))
            if own["colour"] == colour and own["value"] is not None
        ]
        paragraphs += _listed(heading, lines[:_MAIN_FACTORS])
    return paragraphs


def _reasons(t: Translator) -> dict[Level | Gap, str]:
    return {
        Gap.NOT_FED: t.gettext("not linked to the record"),
        Gap.NOT_FETCHED: t.gettext("could not be fetched from the record"),
        Gap.NO_DATA: t.gettext("not in the record"),
        Gap.NO_VALUE: t.gettext("the newest result does not hold this value"),
        Gap.AMBIGUOUS: t.gettext("an admin must say which code in the record holds this value"),
        Gap.UNDATED: t.gettext("a result that may be the newest has no usable date"),
        Gap.TOO_OLD: t.gettext("the newest value is too old"),
        Gap.UNIT: t.gettext("the newest value has a unit that cannot be converted"),
        Gap.UNREADABLE: t.gettext("the newest value cannot be used"),
        Gap.CONFLICT: t.gettext("it is not clear which value holds"),
    }


def _listed(heading: str, lines: Sequence[str]) -> list[str]:
    items = "\n".join(f"- {_text(line)}" for line in lines)
    return [f"**{_text(heading)}**\n\n{items}"] if lines else []


def _text(text: str) -> str:
    """Users' text as Markdown that shows just that text: no link, image, tag or list."""
    line = re.sub(r"\s+", " ", text, flags=re.ASCII)
    return re.sub(
        r"[\\`*_\[\]<>&|~#@]|^[-+]|(?<=\w):(?=//)|(?<=www)\.|(?<=\d)[.)](?= )", r"\\\g<0>", line
    )

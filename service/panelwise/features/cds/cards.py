"""The card that a clinician sees, in the study's language."""

import re
import uuid
from collections.abc import Sequence
from urllib.parse import urlencode

from panelwise.features.cds.readings import Gap, Reading
from panelwise.features.cds.schemas import Card, Link, Source
from panelwise.presentation.assessments.records import Recorder
from panelwise.presentation.assessments.shapes import AssessmentRecord
from panelwise.presentation.language import Translator, translator
from panelwise_design import Factor
from panelwise_design.study import level_name

_SUMMARY = 139
_MAIN_FACTORS = 3


def make_card(recorder: Recorder, readings: Sequence[Reading], base_url: str) -> Card:
    study = recorder.study
    t = translator(study.language)
    read = list(zip(study.factors, readings, strict=True))
    case = {factor.id: reading.level for factor, reading in read}
    summary, paragraphs = _verdict(recorder, t, read)
    if recorder.model.simulated:
        summary = t.gettext("Simulated answers") + f". {summary}"
    known = [_known(t, factor, reading) for factor, reading in read if reading.level is not None]
    reasons = _reasons(t)
    gaps = [f"{f.name}: {reasons[r.value]}" for f, r in read if isinstance(r.value, Gap)]
    paragraphs += _listed(t.gettext("Not known"), gaps)
    paragraphs += _listed(t.gettext("Taken from the record"), known)
    # In the fragment, so that no server or proxy logs the case.
    fragment = urlencode({k: "" if v is None else level_name(v) for k, v in case.items()})
    page = f"{base_url}/studies/{study.id}"
    return Card(
        uuid=str(uuid.uuid4()),
        summary=summary if len(summary) <= _SUMMARY else f"{summary[: _SUMMARY - 1]}…",
        detail="\n\n".join(paragraphs),
        source=Source(label=f"Panelwise: {study.title}"),
        links=[Link(label=t.gettext("Open the assessment"), url=f"{page}/assess#{fragment}")],
    )


def _verdict(
    recorder: Recorder, t: Translator, read: Sequence[tuple[Factor, Reading]]
) -> tuple[str, list[str]]:
    """The summary, and the paragraphs that explain it."""
    if any(reading.value is Gap.OUTSIDE for _, reading in read):
        # Averaging over that factor would describe patients who are not like this one.
        return t.gettext("No share: this patient is outside the range of the study."), []
    record = recorder.assess({factor.id: reading.level for factor, reading in read})
    if record["unknowns"] and record["unknowns"]["could_reverse"]:
        names = {factor.id: factor.name for factor, _ in read}
        advice = t.gettext("Most worth finding out: %(factor)s.")
        return (
            t.gettext("No share: what is not known could change the panel's majority."),
            [_text(advice % {"factor": names[record["unknowns"]["most_informative"]]})],
        )
    # The share comes first, so that a long name cannot push it out of the summary.
    summary = recorder.wording.summary % {
        "share": recorder.wording.percent(record["probability"]),
        "answer": recorder.study.positive,
    }
    if record["outside_study"]:
        summary = t.gettext("Outside the study") + f". {summary}"
    notes = [note for note in record["notes"] if note not in record["statement"]]
    return summary, [
        *map(_text, [record["statement"], *notes]),
        *_main_factors(recorder, t, record),
    ]


def _main_factors(recorder: Recorder, t: Translator, record: AssessmentRecord) -> list[str]:
    study, paragraphs = recorder.study, []
    ranked = sorted(
        zip(study.factors, record["factors"], strict=True), key=lambda f: -abs(f[1]["contribution"])
    )
    for colour, answer in (("green", study.positive), ("red", study.negative)):
        lines = [
            f"{factor.name}: {recorder.wording.value(factor, own)}"
            for factor, own in ranked
            if own["colour"] == colour and own["value"] is not None
        ]
        heading = t.gettext("Most in favour of “%(answer)s”") % {"answer": answer}
        paragraphs += _listed(heading, lines[:_MAIN_FACTORS])
    return paragraphs


def _known(t: Translator, factor: Factor, reading: Reading) -> str:
    assert reading.level is not None
    when = f" ({reading.moment.astimezone():%Y-%m-%d})" if reading.moment else ""
    return f"{factor.name}: {t.level(reading.level, factor.unit)}{when}"


def _reasons(t: Translator) -> dict[Gap, str]:
    return {
        Gap.NOT_FED: t.gettext("not linked to the record"),
        Gap.NO_DATA: t.gettext("not in the record"),
        Gap.TOO_OLD: t.gettext("the newest value is too old"),
        Gap.UNIT: t.gettext("the newest value has a unit that cannot be converted"),
        Gap.UNREADABLE: t.gettext("the newest value cannot be used"),
        Gap.CONFLICT: t.gettext("it is not clear which value holds"),
        Gap.OUTSIDE: t.gettext("the value is outside the range of the study"),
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

"""A design as questions in HTML, for any survey tool."""

import html
from dataclasses import dataclass

from panelwise.presentation.kinds import display_of
from panelwise.presentation.language import translator
from panelwise_design import Study
from panelwise_design.arrays import Ints

# The tools read these as piping, tags and separators, also in the middle of a text.
_SPECIAL = {ord(c): f"&#{ord(c)};" for c in "[]{}$|\\"}


def escape(text: str) -> str:
    """Users' text as HTML on one line, in ASCII so that no import can garble it."""
    lines = (html.escape(line).translate(_SPECIAL) for line in text.splitlines())
    return "<br>".join(lines).encode("ascii", "xmlcharrefreplace").decode()


@dataclass(frozen=True)
class Question:
    name: str
    """The column that its answers get in an export."""
    text: str
    choices: tuple[tuple[int, str], ...]
    """Each one's code and text."""


def introduction(study: Study) -> str:
    """The title, the introduction, and the factors' definitions."""
    parts = [f"<b>{escape(study.title)}</b>", escape(study.introduction)]
    parts += [f"<b>{escape(f.name)}</b>: {escape(f.help)}" for f in study.factors if f.help]
    return "".join(f"<p>{part}</p>" for part in parts if part)


def consent_question(study: Study) -> Question | None:
    _ = translator(study.language).gettext
    choices = ((1, escape(_("I agree"))), (0, escape(_("I do not agree"))))
    return (
        Question("consent", f"<p>{escape(study.consent)}</p>", choices) if study.consent else None
    )


def scenario_question(study: Study, number: int, levels: Ints) -> Question:
    """`levels` is (F,) or (J, F)."""
    words, display = translator(study.language), display_of(study, study.language)
    options = [escape(label) for label in display.option_labels]
    profiles = levels.reshape(-1, len(study.factors))
    rows = [_row("", "th", options)] if options else []
    for factor, own in zip(study.factors, profiles.T, strict=True):
        cells = [escape(words.level(factor.levels[level], factor.unit)) for level in own]
        rows.append(_row(escape(factor.name), "td", cells))
    # An export with labels has this text, without its tags, for a header: it starts with the name.
    text = f"<p><b>Scenario {number}.</b> {escape(study.context)}</p> "
    text += f"<table>{''.join(rows)}</table> <p><b>{escape(study.question)}</b></p>"
    choices = tuple((one.code, escape(one.label)) for one in display.exported)
    return Question(f"scenario_{number}", text, choices)


def _row(heading: str, tag: str, cells: list[str]) -> str:
    style = "style='text-align:left;padding:4px 12px;border-bottom:1px solid #ccc'"
    own = "".join(f"<{tag} {style}>{cell} </{tag}>" for cell in cells)
    return f"<tr><th scope='row' {style}>{heading} </th>{own}</tr>"

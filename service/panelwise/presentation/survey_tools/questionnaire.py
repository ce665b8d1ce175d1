"""A design as questions in HTML, for any survey tool."""

import html
import re
from dataclasses import dataclass

from panelwise.files.markdown import as_html
from panelwise.files.survey_tools.further import column_name
from panelwise.presentation.kinds import display_of
from panelwise.presentation.kinds.display import Limits
from panelwise.presentation.language import translator
from panelwise.presentation.scenarios import prose, sections
from panelwise_analysis.data.cases import profiles_of
from panelwise_design import Study
from panelwise_design.arrays import Ints

# The tools read these as piping, tags and separators, also in the middle of a text.
_SPECIAL = {ord(c): f"&#{ord(c)};" for c in "[]{}$|\\"}
_CELL = "text-align:left;padding:4px 12px;border-bottom:1px solid #ccc"


def escape(text: str) -> str:
    """Users' text as HTML on one line, in ASCII so that no import can garble it."""
    return _inert("<br>".join(map(html.escape, f"{text}\n".splitlines())))


def _markdown(text: str) -> str:
    """The same, of Markdown. A space parts its blocks, for where a tool drops the tags."""
    return _inert(" ".join(re.sub(r"<br>\s*", "<br>", as_html(text)).splitlines()))


def _inert(markup: str) -> str:
    return markup.translate(_SPECIAL).encode("ascii", "xmlcharrefreplace").decode()


@dataclass(frozen=True)
class Question:
    name: str
    """The column that its answers get in an export."""
    text: str
    choices: tuple[tuple[int, str], ...]
    """Each one's code and text."""
    limits: Limits | None = None
    """Of a number, which has no choices."""


def introduction(study: Study) -> str:
    """The title, the introduction, and the factors' definitions."""
    parts = [f"<p><b>{escape(study.title)}</b></p>", _markdown(study.introduction)]
    for factor in study.factors:
        if factor.help:
            name, text = f"<p><b>{escape(factor.name)}</b>: ", _markdown(factor.help)
            parts.append(name + (text[3:] if text.startswith("<p>") else f"</p>{text}"))
    return "".join(parts)


def consent_question(study: Study) -> Question | None:
    _ = translator(study.language).gettext
    choices = ((1, escape(_("I agree"))), (0, escape(_("I do not agree"))))
    return Question("consent", _markdown(study.consent), choices) if study.consent else None


def scenario_questions(study: Study, number: int, levels: Ints) -> list[Question]:
    """The scenario with its question, and then each further one. `levels` is (F,) or (J, F)."""
    display = display_of(study, study.language)
    options = [escape(label) for label in display.option_labels]
    shown = (_vignette if study.vignette else _table)(study, options, levels)
    # An export with labels has this text, without its tags, for a header: it starts with the name.
    text = f"<p><b>Scenario {number}.</b> {escape(study.context)}</p> "
    questions = [_asked(study, f"scenario_{number}", f"{text}{shown} ")]
    for q, further in enumerate(study.question_ids[1:], 2):
        name = column_name(study, further, number)
        questions.append(_asked(study.asking(further), name, f"<p>Scenario {number} ({q}).</p> "))
    return questions


def _asked(study: Study, name: str, text: str) -> Question:
    display = display_of(study, study.language)
    text += f"<p><b>{escape(study.question)}</b></p>"
    text += f" <p>{escape(display.answers_offered)}</p>" if display.limits else ""
    choices = tuple((one.code, escape(one.label)) for one in display.exported)
    return Question(name, text, choices, display.limits)


def _vignette(study: Study, options: list[str], levels: Ints) -> str:
    heads = [f"<b>{option}</b> <br>" for option in options] or [""]
    told = (
        prose(study, profile, escape, lambda level: f"<b>{escape(level)}</b>")
        for profile in profiles_of(study, study.values(levels))
    )
    return " ".join(f"<p>{head}{text}</p>" for head, text in zip(heads, told, strict=True))


def _table(study: Study, options: list[str], levels: Ints) -> str:
    words, profiles = translator(study.language), levels.reshape(-1, len(study.factors))
    rows = [_row("", "th", options)] if options else []
    for heading, factors in sections(study.factors):
        if heading:
            span = f"colspan='{len(profiles) + 1}' style='{_CELL};background:#eee'"
            rows.append(f"<tr><th {span}>{escape(heading)} </th></tr>")
        for factor in factors:
            own = profiles[:, study.factor_ids.index(factor.id)]
            cells = [escape(words.level(factor.levels[level], factor.unit)) for level in own]
            rows.append(_row(escape(factor.name), "td", cells))
    return f"<table>{''.join(rows)}</table>"


def _row(heading: str, tag: str, cells: list[str]) -> str:
    own = "".join(f"<{tag} style='{_CELL}'>{cell} </{tag}>" for cell in cells)
    return f"<tr><th scope='row' style='{_CELL}'>{heading} </th>{own}</tr>"

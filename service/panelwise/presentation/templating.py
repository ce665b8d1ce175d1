"""The Jinja environment of pages and reports. It needs no server."""

from functools import cache, partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from panelwise.files.markdown import as_html, as_text
from panelwise.presentation.charts.svg import svg
from panelwise.presentation.kinds import display_of
from panelwise.presentation.language import translator
from panelwise.presentation.refusals import refusal
from panelwise.presentation.scenarios import longest_word, reason_words, sections
from panelwise_design.cells import in_weeks

TEMPLATES = Path(__file__).parent / "templates"
STATIC = Path(__file__).parent / "static"


@cache
def environment(language: str = "en", root: str = "") -> Environment:
    """One for each language and path prefix, since imported macros see only globals."""
    words = translator(language)
    env = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        extensions=["jinja2.ext.i18n"],
    )
    env.install_gettext_callables(words.gettext, words.ngettext, newstyle=True)  # type: ignore[attr-defined]
    env.globals.update(root=root, language=language, display=partial(display_of, language=language))
    env.globals.update(reasons=reason_words(language), unknown=words.unknown)
    # A phone's number pad has no plus sign for 25+3.
    env.tests["in_weeks"] = in_weeks
    env.filters.update(number=words.number, percent=words.percent, level=words.level, svg=svg)
    env.filters.update(markdown=as_html, plain=as_text, refusal=refusal)
    env.filters.update(sections=sections, longest_word=longest_word)
    return env


def render(template: str, /, *, language: str = "en", root: str = "", **context: Any) -> str:
    return environment(language, root).get_template(template).render(context)


def inline_styles(sheet: str) -> Markup:
    """For a page that needs no other file: the shared style sheet, this one, and that for print."""
    shared, own, printed = (
        (STATIC / f"{n}.css").read_text("utf-8") for n in ("app", sheet, "print")
    )
    return Markup(f"{shared}{own}@media print {{{printed}}}")

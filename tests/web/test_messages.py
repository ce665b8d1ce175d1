"""No message shows a field's id, a library's wording or a command-line flag on a page."""

import ast
import re

import pytest

from panelwise.presentation.language import translator
from panelwise.presentation.refusals import refusal
from panelwise.presentation.templating import STATIC, TEMPLATES
from panelwise_design import InputError, parse_study
from panelwise_design.cells import CellMatcher
from panelwise_design.doors import for_command, for_page
from tests.support import ROOT
from tests.web.reading import program_words

FLAG = r"(?<![\w(-])--[a-z]"
NO_MESSAGES = {"description", "summary", "example", "examples"}
"""Keywords whose text is for the API's reference."""
NOT_FOR_PAGES = (
    # Commands, the server's own set-up, and what only a record system is told.
    "/cli/",
    "/core/settings.py",
    "/core/database/",
    "/features/cds/prefetch.py",
    "/app/reference.py",
)


def sentences(node):
    """Every text of several words but docstrings, with X for what is filled in."""
    match node:
        case ast.Expr(value=ast.Constant()):
            return
        case ast.keyword(arg=name) if name in NO_MESSAGES:
            return
        case ast.JoinedStr(values=parts):
            text = "".join(p.value if isinstance(p, ast.Constant) else "X" for p in parts)
        case ast.Constant(value=str(text)):
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from sentences(child)
            return
    if re.search(r"[a-z]+ [a-z]+,? [a-z]+", text) or re.match(FLAG, text):
        yield node.lineno, re.sub(r"\{\w+\}|%\(\w+\)\w", "X", text)


def test_nothing_below_the_command_line_words_a_flag_or_an_id():
    read, found = 0, []
    for package in ("design", "analysis", "service"):
        for path in (ROOT / package).rglob("*.py"):
            if not any(part in path.as_posix() for part in NOT_FOR_PAGES):
                for line, text in sentences(ast.parse(path.read_text())):
                    read += 1
                    found += [f"{path.name}:{line} {w}" for w in program_words(for_page(text))]
    assert read > 1000
    assert found == []


def test_no_template_or_script_shows_a_flag():
    files = [*TEMPLATES.rglob("*.html"), *STATIC.rglob("*.js")]
    assert [path.name for path in files if re.search(rf"\s{FLAG}", path.read_text())] == []


@pytest.mark.parametrize(
    ("message", "page", "command"),
    [
        ("Name both, as with `yes=1&no=2`.", "Name both.", "Name both, as with --yes 1 --no 2."),
        ("Say, as with `columns=Q{}`.", "Say.", "Say, as with --columns 'Q{}'."),
        ("Lower `max_cues`.", "Lower max cues.", "Lower --max-cues."),
        ("Say, as with `prior`.", "Say.", "Say."),
        ("Answer (`yes`) is tied.", "Answer is tied.", "Answer (`yes`) is tied."),
        ("The study's 'a (`b`) `no`' is none.",) * 3,
    ],
)
def test_each_door_words_an_option_in_its_own_way_and_leaves_users_text(message, page, command):
    assert for_page(message) == page
    assert for_command(message, {"yes", "no", "columns", "max_cues"}) == command


def test_a_failed_job_is_shown_without_fields_or_terms():
    stored = "max_cues: too few.\nfactors[0].levels: 'Sex: Girl' (`sex=Girl`) is never shown."
    assert refusal(stored) == "Too few.\n'Sex: Girl' is never shown."


@pytest.mark.parametrize(("typed", "unit"), [(31, False), (20, False), (175, True), (2.5, True)])
def test_only_a_number_that_is_far_off_is_blamed_on_its_unit(typed, unit):
    factors = [{"id": "age", "unit": "weeks", "levels": [24, 27, 30]}]
    study = parse_study({"id": "s", "title": "T", "question": "Q?", "factors": factors})
    with pytest.raises(InputError, match="outside 24 to 30 weeks") as raised:
        CellMatcher(study.factors[0], "case").value(typed)
    assert ("Check the unit" in str(raised.value)) == unit


def test_a_value_that_is_not_given_never_reads_as_a_level_does():
    english, dutch = translator("en"), translator("nl")
    assert english.unknown(["Low", "High"]) == "unknown"
    assert english.unknown(["Low", "Unknown"]) == "not entered"
    assert dutch.unknown(["Laag", "Onbekend"]) == dutch.unknown(["Unknown"]) == "niet ingevuld"

import re
from functools import cache

import pytest
from babel.messages.extract import DEFAULT_KEYWORDS, extract_from_dir
from babel.messages.pofile import read_po

from panelwise.presentation.language import LANGUAGES, LOCALE, translator
from panelwise_analysis.models.catalogue import CATALOGUE
from panelwise_design import InputError
from panelwise_design.shape_errors import SENTENCES
from tests.support import ROOT

TRANSLATED = [language for language in LANGUAGES if language != "en"]
SAME_IN_DUTCH = {
    *("Account", "Accounts", "Interval", "Logit", "Mixed logit", "N"),
    *("Random regret", "Studies", "Team", "expert  experts", "expert experts", "factor"),
    *("in log-odds", "is"),
}


@cache
def messages():
    found = (
        message
        for package in ("service/panelwise", "design/panelwise_design")
        for message in extract_from_dir(
            ROOT / package,
            [("**.py", "python"), ("**.html", "jinja2.ext:babel_extract")],
            {"**.html": {"silent": "false"}},
            DEFAULT_KEYWORDS | {"Phrase": None},
        )
    )
    return {message for _, _, message, _, _ in found} | {*CATALOGUE.values(), *SENTENCES}


def catalogue(language):
    with (LOCALE / f"{language}.po").open("rb") as file:
        return {message.id: message.string for message in read_po(file) if message.id}


def placeholders(text):
    return sorted(re.findall(r"%\(\w+\)\w|\{[\w:]+\}", "".join(text)))


@pytest.mark.parametrize("language", TRANSLATED)
def test_every_message_is_translated_and_no_translation_is_unused(language):
    assert {message for message, text in catalogue(language).items() if all([text, *text])} == (
        messages()
    )


@pytest.mark.parametrize("language", TRANSLATED)
def test_a_translation_keeps_its_placeholders(language):
    for message, text in catalogue(language).items():
        assert placeholders(text) == placeholders(message), message


def test_no_dutch_is_left_english_or_uses_two_words_for_one_thing():
    only_english = r"\b(the|and|to|this|that|with|you|your|are|not|from|which|it|an|by|has|no)\b"
    second_words = r"\b(onderzoek(en)?|besluit|afmelden|aandeel|aandelen|je|jouw)\b"
    for message, text in catalogue("nl").items():
        words = re.sub(
            r"%\(\w+\)s|\{[\w:]+\}", "", text if isinstance(text, str) else " ".join(text)
        )
        assert not re.search(f"{only_english}|{second_words}", words, re.IGNORECASE), text
        assert text != message or words.strip(" .:") in SAME_IN_DUTCH, text


def test_messages_and_numbers_take_the_form_of_the_language():
    english, dutch = translator("en"), translator("nl")
    assert (english.gettext("Cancel"), dutch.gettext("Cancel")) == ("Cancel", "Annuleren")
    assert (english.number(-12345.678, 2), dutch.number(-12345.678, 2)) == (
        "−12,345.68",
        "−12.345,68",
    )
    assert dutch.percent(0.1304, 1) == "13,0%"
    assert dutch.level(1500, "g") == "1500\N{NO-BREAK SPACE}g"


@pytest.mark.parametrize(("value", "text"), [(0.31, "+0.3"), (0.01, "0.0"), (-0.01, "0.0")])
def test_a_number_that_rounds_to_zero_has_no_sign(value, text):
    assert translator().number(value, 1, signed=True) == text


@pytest.mark.parametrize(
    ("share", "text"), [(0, "0%"), (0.004, "<1%"), (0.18, "18%"), (0.996, ">99%"), (1, "100%")]
)
def test_rounding_never_makes_a_chance_certain(share, text):
    assert translator().percent(share) == text


def test_a_language_without_a_file_is_refused():
    with pytest.raises(InputError, match="en, nl"):
        translator("xx")

"""A language and studies without a Latin letter, so that any such word on a page is English.

The language is nl.po in Greek letters. What a study's own people write is in Cyrillic.
"""

import re
from string import ascii_letters

import numpy as np
from babel.messages.pofile import read_po, write_po

from panelwise.presentation.language import LOCALE
from tests.web.reading import tree

LANGUAGE = "el"
_GREEK = str.maketrans(ascii_letters, "αβψδεφγηιξκλμνοπϙρστθωςχυζ" * 2)
_CYRILLIC = str.maketrans(ascii_letters, "абцдефгхийклмнопщрстувшжыз" * 2)
_PLACEHOLDER = re.compile(r"(%\(\w+\)s|\{[\w:]+\})")
# Addresses, places to fill in, ids, and the names that are the same in every language.
_NO_ENGLISH = re.compile(
    r"https?://\S+|\{\w+\}|\b[g-z]?[0-9a-f]{8,}\b|\b(Panelwise|AUC|RAND/UCLA|Word|rule\.json)\b"
)
_ENGLISH = re.compile(r"[A-Za-z]{2,}|(?<![\d.])\d+\.\d\d?(?![\d.])|\d{4}-\d\d-\d\d")
"""A word, a decimal point, or a date with the year first."""
_READ = ("alt", "aria-label", "aria-description", "aria-valuetext", "placeholder", "title", "label")
_FOR_SCRIPTS = {
    *("address", "answer", "api", "attribute", "body", "consent", "cue", "factor", "field"),
    *("colour", "for", "next", "showing"),
    *("given", "max", "min", "number", "path", "question", "reason", "source", "then"),
}
"""The `data-` attributes that no script shows. Any other is taken for a message."""


def write_language(folder):
    def greek(text):
        parts = _PLACEHOLDER.split(text)
        return "".join(part if n % 2 else part.translate(_GREEK) for n, part in enumerate(parts))

    with (LOCALE / "nl.po").open("rb") as file:
        catalogue = read_po(file)
    for message in filter(lambda message: message.id, catalogue):
        text = message.string
        message.string = greek(text) if isinstance(text, str) else tuple(map(greek, text))
    with (folder / f"{LANGUAGE}.po").open("wb") as file:
        write_po(file, catalogue)


def own(text):
    return text.translate(_CYRILLIC)


def english_in(text):
    return _ENGLISH.findall(_NO_ENGLISH.sub("", text))


def texts_of_page(markup):
    """All that is shown, spoken or handed to a script."""
    for element in tree(markup).iter("*"):
        if element.tag not in ("script", "style"):
            yield element.text or ""
        yield element.tail or ""
        for name, value in element.attrib.items():
            if name in _READ or (name.startswith("data-") and name[5:] not in _FOR_SCRIPTS):
                yield value


FEVER, SUPPORT = [own("No"), own("Yes")], [own("None"), own("Some"), own("Full")]
CASE = {"age": 70.5, "fever": FEVER[1], "support": SUPPORT[0]}
STUDY = {
    "id": "ward",
    "language": LANGUAGE,
    "title": own("Ward"),
    "question": own("Would you admit?"),
    "factors": [
        {
            "id": "age",
            "label": own("Age"),
            "unit": own("years"),
            "levels": [40.5, 60.5, 80.5],
            "coding": "linear",
            "accepts": [18, 100],
        },
        {"id": "fever", "label": own("Fever"), "levels": FEVER, "help": own("Above 38")},
        {"id": "support", "label": own("Support"), "levels": SUPPORT},
    ],
}
_EFFECTS = [0.05, 1.2, -0.6, -1.2]
KINDS = {
    "yes_no": ({}, [-3.0, *_EFFECTS]),
    "certainty": ({"response": {"kind": "yes_no", "certainty": True}}, [1.8, 3.0, 4.2, *_EFFECTS]),
    "choice": (
        {"response": {"kind": "choice", "answers": [own("Home"), own("Ward"), own("Unit")]}},
        [-2.0, -5.0, 0.04, 0.07, 0.8, 2.0, -0.6, -0.3, -1.2, -0.6],
    ),
    "scale": (
        {"response": {"kind": "scale", "answers": [*range(1, 10)]}},
        [*np.linspace(0.5, 5.5, 8), *_EFFECTS],
    ),
    "number": (
        {"response": {"kind": "number", "low": 0, "high": 5, "unit": own("days")}},
        [-3.0, 1.5, *_EFFECTS],
    ),
    "pick_one": ({"options": 2, "opt_out": own("Neither")}, [2.0, *_EFFECTS]),
}
"""By the kind's name: what the study says of it, and weights. Its answers have no own words."""

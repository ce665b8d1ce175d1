"""Messages and numbers in a study's language. Each `locale/CODE.po` adds one language."""

import gettext
import io
import re
from collections.abc import Iterable
from datetime import date
from functools import cache
from pathlib import Path

from panelwise_analysis.models.notes import Note, Value
from panelwise_design import InputError
from panelwise_design.phrases import Phrase

LOCALE = Path(__file__).parent / "locale"
LANGUAGES = ("en", *sorted(path.stem for path in LOCALE.glob("*.po")))


def N_(message: str) -> str:
    """Marks a constant that is translated where it is used. The name is gettext's."""
    return message


_OWN_ANSWERS = N_("Yes"), N_("No"), N_("Weak option"), N_("Strong option")


def _translations(language: str) -> gettext.NullTranslations:
    if language == "en":
        return gettext.NullTranslations()
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    # Compiling in memory takes milliseconds, and leaves no binary file to fall out of date.
    compiled = io.BytesIO()
    with (LOCALE / f"{language}.po").open("rb") as file:
        write_mo(compiled, read_po(file))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)


class Translator:
    def __init__(self, language: str) -> None:
        from babel import Locale
        from babel.numbers import get_decimal_symbol, get_group_symbol

        self.language = language
        translations = self._translations = _translations(language)
        self.gettext = translations.gettext
        self.ngettext = translations.ngettext
        # Babel supplies the symbols and Python the digits, which is many times faster on a batch.
        self.decimal = get_decimal_symbol(language)
        self._symbols = str.maketrans(
            {".": self.decimal, ",": get_group_symbol(language), "-": "−"}
        )
        pattern = Locale.parse(language).percent_formats[None]
        self._percent = f"{pattern.prefix[0]}{{}}{pattern.suffix[0]}"

    def note(self, note: Note) -> str:
        if self.language != "en" and note.values:
            note = self._without_english(note, dict(note.values))
        return note.worded(self._translations, self.number)

    def _without_english(self, note: Note, values: dict[str, Value]) -> Note:
        """Most values are the study's own words. These are ours."""
        _ = self.gettext
        if note.code == "no_companion":
            return Note.of("no_companion.case")
        if "direction" in values:
            values["direction"] = _("raises") if values["direction"] == "raises" else _("lowers")
        if isinstance(terms := values.get("terms"), tuple):
            ours = {"constant": _("the constant"), "steepness": _("the steepness")}
            ours["cut"] = _("a cut between two answers")
            named = (ours.get(re.split(r"@| \(", term)[0], term) for term in terms)
            values["terms"] = tuple(dict.fromkeys(named))
        return note.model_copy(update={"values": values})

    def phrase(self, message: str) -> str:
        """A `Phrase` in this language. Other text stays as it is."""
        if not isinstance(message, Phrase):
            return message
        # A refusal may say what to type, so its numbers are not grouped.
        values = {
            name: self.phrase(x) if isinstance(x, str) else f"{x:.15g}".replace(".", self.decimal)
            for name, x in message.values.items()
        }
        form = self.gettext(message.form)
        return form.format_map(values) if values else form

    def number(self, value: float, digits: int | None = None, *, signed: bool = False) -> str:
        """With `digits` decimals, or else with those that the number has."""
        # 1500 stays ungrouped: "1.500" or "1,500" grams can be read as one and a half.
        group = "," if abs(value) >= 10_000 else ""
        text = format(value, f"z{group}.15g" if digits is None else f"z{group}.{digits}f")
        if signed and value > 0 and text.strip("0."):
            text = f"+{text}"
        return text.translate(self._symbols)

    def percent(self, share: float, digits: int = 0) -> str:
        """A share of 1. Rounding never turns a small chance into none, nor a large one into all."""
        step = 10.0**-digits
        rounded = round(100 * share, digits)
        if rounded == 0 and share > 0:
            return "<" + self._percent.format(self.number(step, digits))
        if rounded == 100 and share < 1:
            return ">" + self._percent.format(self.number(100 - step, digits))
        return self._percent.format(self.number(rounded, digits))

    def answer(self, word: str) -> str:
        """An answer, or a rule's decision. Those that the study did not name are ours to word."""
        if word in _OWN_ANSWERS:
            return self.gettext(word)
        return re.sub(r"^([<≥] -?\d+)\.(?=\d)", rf"\g<1>{self.decimal}", word)

    def date(self, day: date) -> str:
        """In digits."""
        form = self.gettext("{year}-{month:02}-{day:02}")
        return form.format(year=day.year, month=day.month, day=day.day)

    def count(self, count: int) -> str:
        """Unlike a measure, a count cannot be taken for a fraction, so 1,000 is grouped too."""
        return f"{count:,}".translate(self._symbols)

    def unknown(self, levels: Iterable[object]) -> str:
        """The word for a value that is not given, which must differ from each of these levels."""
        word = self.gettext("unknown")
        taken = {"unknown", word} & {str(level).casefold() for level in levels}
        return self.gettext("not entered") if taken else word

    def counted(self, forms: str, count: int, **values: object) -> str:
        """What `ngettext` gave for this count, with the count as `%(count)s`."""
        return forms % {"count": self.count(count), **values}

    def level(self, level: float | str, unit: str = "") -> str:
        """A factor's value with its unit."""
        text = level if isinstance(level, str) else self.number(level)
        if unit == "%":
            return self._percent.format(text)
        return f"{text}\N{NO-BREAK SPACE}{unit}" if unit else text


@cache
def translator(language: str = "en") -> Translator:
    if language not in LANGUAGES:
        raise InputError(
            f"there is no translation for '{language}'. Use one of {', '.join(LANGUAGES)}.",
            "language",
        )
    return Translator(language)

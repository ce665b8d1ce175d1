"""Messages that experts and clinicians can meet, and that a page therefore translates."""

from typing import Self


class Phrase(str):
    """It reads as English, and keeps its gettext message and the values that fill it in."""

    form: str
    values: dict[str, str | float]

    def __new__(cls, form: str, /, **values: str | float) -> Self:
        shown = {k: v if isinstance(v, str) else f"{v:.15g}" for k, v in values.items()}
        phrase = super().__new__(cls, form.format_map(shown) if values else form)
        phrase.form, phrase.values = form, values
        return phrase

"""What a reader of a result must know: a code with values, worded by the catalogue."""

import gettext
from collections.abc import Callable
from typing import Self

from pydantic import Field

from panelwise_analysis.models.catalogue import CATALOGUE
from panelwise_analysis.models.parts import ModelPart

Value = str | bool | int | float | tuple[str, ...]

_ENGLISH = gettext.NullTranslations()


class Note(ModelPart):
    code: str
    text: str = Field(description="In English.")
    values: dict[str, Value] | None = Field(
        default=None,
        description="What fills in the code's wording. Null if only the text is known.",
    )

    @classmethod
    def of(cls, key: str, /, **values: Value) -> Self:
        """The note that has this key in the catalogue."""
        code, _, form = key.partition(".")
        values |= {"form": form} if form else {}
        return cls(code=code, text=_worded(code, values, _ENGLISH, "{:.15g}".format), values=values)

    def of_companion(self) -> Self:
        """The same, said of the maximum-likelihood table beside a Bayesian model."""
        return self.of(self.code, **self.values or {}, companion=True)

    def worded(self, language: gettext.NullTranslations, number: Callable[[float], str]) -> str:
        """A note that another version wrote may not suit the catalogue, and keeps its text."""
        if self.values is None:
            return self.text
        try:
            return _worded(self.code, self.values, language, number)
        except KeyError:
            return self.text


def _worded(
    code: str,
    values: dict[str, Value],
    language: gettext.NullTranslations,
    number: Callable[[float], str],
) -> str:
    def shown(value: Value) -> str:
        if isinstance(value, tuple):
            return "; ".join(value)
        return value if isinstance(value, str) else number(value)

    message = CATALOGUE[f"{code}.{values['form']}" if "form" in values else code]
    if isinstance(message, str):
        message = language.gettext(message)
    else:
        message = language.ngettext(*message, n if isinstance(n := values["count"], int) else 0)
    text = message.format_map({name: shown(value) for name, value in values.items()})
    if values.get("companion"):
        return _worded("companion", {"note": text}, language, number)
    return text

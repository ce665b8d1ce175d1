"""The one error that users' input can cause."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from panelwise_design.phrases import Phrase

Faults = Iterator[tuple[str, str]]
"""Each key of one part that is at fault, and what to say of it."""


@dataclass(frozen=True)
class Problem:
    """One fault: where it is (`factors[2].levels`, `row 7, sex`), what is wrong and the remedy.

    The message reads whole beside a control or on its own, and suits every door: see `doors`.
    """

    field: str
    message: str

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else self.message


class InputError(ValueError):
    """Input that cannot be used. Every door shows its problems to the user."""

    def __init__(self, message: str = "", field: str = "", *, problems: Iterable[Problem] = ()):
        self.problems = tuple(problems) or (Problem(field, message),)
        super().__init__("\n".join(map(str, self.problems)))


def first_few(items: Sequence[object], most: int) -> str:
    """A list that stays short in a message: `1, 2 and 7 more`."""
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + more


def choices_hint(given: str, known: Iterable[str]) -> str:
    """The remedy for a name that is not known: the likely one, or else the list."""
    names = {name.casefold(): name for name in known}
    if close := get_close_matches(given.casefold(), names, n=1, cutoff=0.75):
        return Phrase("Did you mean '{name}'?", name=names[close[0]])
    listed = [f"'{name}'" for name in names.values()]
    return Phrase(
        "Use one of {names}", names=", ".join(listed[:20]) + (", …" if listed[20:] else ".")
    )


def not_among(given: str, what: str, known: Iterable[str]) -> str:
    """The whole message: 'fevr' is not a factor. Did you mean 'fever'?"""
    return f"'{given}' is not {what}. {choices_hint(given, known)}"

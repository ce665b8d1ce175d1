"""Pydantic's errors in plain sentences. Its own wording is for programmers, and is never shown."""

from collections.abc import Iterable, Mapping
from typing import Any

from panelwise_design.phrases import Phrase

_KINDS = {
    "this is required. Fill it in.": ("missing",),
    "this key is not known.": ("extra_forbidden", "unexpected_keyword_argument"),
    "this is not valid JSON.": ("json_invalid",),
    "give text.": ("string_type",),
    "give at least {min_length} characters.": ("string_too_short",),
    "give at most {max_length} characters.": ("string_too_long",),
    "this holds a character that is not allowed. Type it again.": (
        "string_pattern_mismatch",
        "string_unicode",
    ),
    "give a whole number.": ("int_type", "int_parsing", "int_from_float", "int_parsing_size"),
    "give a number, written as 1500 or 1.5 is.": ("float_type", "float_parsing", "finite_number"),
    "give a number above {gt}.": ("greater_than",),
    "give {ge} or more.": ("greater_than_equal",),
    "give a number below {lt}.": ("less_than",),
    "give {le} or less.": ("less_than_equal",),
    "give true or false.": ("bool_type", "bool_parsing"),
    "this is not known. Use {expected}.": ("literal_error", "enum"),
    "give a list.": ("list_type", "tuple_type", "set_type", "frozen_set_type"),
    "give at least {min_length}.": ("too_short",),
    "give at most {max_length}.": ("too_long",),
    "give a set of keys, each with its value.": (
        "dict_type",
        "model_type",
        "model_attributes_type",
        "dataclass_type",
    ),
    "give a date, such as 2026-03-31.": (
        "date_type",
        "date_parsing",
        "date_from_datetime_parsing",
        "date_from_datetime_inexact",
        "datetime_type",
        "datetime_parsing",
        "datetime_from_date_parsing",
    ),
}
_BY_KIND = {kind: sentence for sentence, kinds in _KINDS.items() for kind in kinds}
_OTHER = "this value cannot be used here."
SENTENCES = (*_KINDS, _OTHER)
"""As gettext messages."""


def in_words(error: Mapping[str, Any]) -> str:
    """One of a `ValidationError`'s `errors()`. What a validator of ours raised is kept."""
    kind, context = error["type"], error.get("ctx", {})
    if kind == "value_error":
        return str(context["error"])
    if kind == "string_too_short" and context["min_length"] == 1:
        kind = "missing"
    values = {key: f"{x:.15g}" if isinstance(x, float) else str(x) for key, x in context.items()}
    return Phrase(_BY_KIND.get(kind, _OTHER), **values)


def place(location: Iterable[str | int]) -> str:
    """A pydantic location as users read it: `factors[2].levels`."""
    return "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in location).lstrip(".")

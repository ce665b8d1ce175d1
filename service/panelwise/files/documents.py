"""YAML and JSON as plain values, with the line of every key and within set limits.

The values are built from the parser's events. That stops a huge document before it exists, keeps
`Yes`, `1:30` and `2024-01-02` the texts that their author meant, and runs no tag.
"""

import math
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from panelwise.files import limits
from panelwise_design import InputError
from panelwise_design.cells import shown
from panelwise_design.levels import Unquoted

_INTEGER = re.compile(r"[-+]?(0|[1-9]\d{0,30})", re.ASCII)
_FLOAT = re.compile(r"[-+]?(\d+\.\d*|\.\d+|\d+(?=[eE]))([eE][-+]?\d+)?", re.ASCII)
_NULL = ("", "~", "null", "Null", "NULL")
_TRUE, _FALSE = ("true", "True", "TRUE"), ("false", "False", "FALSE")
_INDENT = re.compile(r"^[ \t\u00a0]*(?:-[ \t\u00a0]+)*", re.M)
_AFTER_KEY = re.compile(r"^([ -]*\w+:)\u00a0", re.M)


def read_document(text: str) -> tuple[Any, dict[str, int]]:
    """The document, and the line of each place in it, such as `factors[2].levels`."""
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff").removesuffix("\x1a"))
    # Editors indent with tabs and word processors with hard spaces, which YAML does not allow.
    text = _INDENT.sub(lambda indent: indent[0].replace("\u00a0", " ").expandtabs(2), text)
    text = _AFTER_KEY.sub(r"\1 ", text).replace("\t", " ")
    try:
        return _Builder(text).document()
    except YAMLError as error:
        raise _syntax_fault(error, text) from None


def _syntax_fault(error: YAMLError, text: str) -> InputError:
    if not isinstance(error, MarkedYAMLError) or error.problem_mark is None:
        line = text.count("\n", 0, getattr(error, "position", 0)) + 1
        return InputError("this line holds a control character. Type it again.", f"line {line}")
    line, start = error.problem_mark.line + 1, error.context_mark
    within = f" in what starts on line {start.line + 1}" if start and start.line + 1 < line else ""
    return InputError(
        f"this cannot be read as YAML or JSON: {error.problem}{within}. Check the indentation, "
        "close brackets and quotes, and put quotes around text that holds a colon.",
        f"line {line}",
    )


class _Builder:
    def __init__(self, text: str):
        self._events: Iterator[Any] = YAML(typ="safe", pure=True).parse(text)
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._lines: dict[str, int] = {}
        self._size = 0

    def document(self) -> tuple[Any, dict[str, int]]:
        document = None
        for event in self._events:
            if isinstance(event, events.NodeEvent):
                value = self._value(event, "", 0)
                if document is not None and value is not None:
                    raise _fault(event, "a second document starts here. Keep one in a file.")
                document = document if value is None else value
        return document, self._lines

    def _value(self, event: Any, place: str, depth: int) -> Any:
        if depth > limits.STUDY_DEPTH:
            raise _fault(event, f"this is nested more than {limits.STUDY_DEPTH} deep. Flatten it.")
        self._lines.setdefault(place, event.start_mark.line + 1)
        before = self._size
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                raise _fault(event, "no anchor above has this name. Quote text that starts with *.")
            value, size = self._anchors[event.anchor]
            self._grow(event, size)
            return value
        if isinstance(event, events.ScalarEvent):
            self._grow(event, 1 + len(event.value) // 100)
            value = _scalar(event)
        else:
            self._grow(event, 1)
            is_list = isinstance(event, events.SequenceStartEvent)
            value = self._list(place, depth) if is_list else self._mapping(place, depth)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - before
        return value

    def _grow(self, event: Any, size: int) -> None:
        self._size += size
        if self._size > limits.STUDY_VALUES:
            raise _fault(
                event,
                f"with its aliases written out, the file has more than {limits.STUDY_VALUES:,} "
                "values. Check that it is a study.",
            )

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), events.CollectionEndEvent):
            yield event

    def _list(self, place: str, depth: int) -> list[Any]:
        items, marks = [], []
        for i, event in enumerate(self._children()):
            items.append(self._value(event, f"{place}[{i}]", depth + 1))
            marks.append(event)
        # YAML reads [0,5, 1,5] as four numbers. Commas both with and without a space betray it.
        tight = [
            (a, b)
            for a, b in pairwise(marks)
            if b.start_mark.index == a.end_mark.index + 1 and _digits(a) and _digits(b)
        ]
        if tight and len(tight) < len(marks) - 1 and all(map(_digits, marks)):
            a, b = tight[0]
            raise _fault(
                a,
                f"'{a.value},{b.value}' is ambiguous: one number or two. Write decimals with a "
                "point, thousands with no mark, and a space after each comma in a list.",
            )
        return items

    def _mapping(self, place: str, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for event in self._children():
            if not isinstance(event, events.ScalarEvent):
                raise _fault(event, "a key must be a plain name. Put quotes around this text.")
            key = event.value.strip()
            inner = f"{place}.{key}".removeprefix(".")
            if key in own:
                first = self._lines[inner]
                raise _fault(event, f"{shown(key)} is also on line {first}. Delete one of the two.")
            self._lines[inner] = event.start_mark.line + 1
            value = self._value(next(self._events), inner, depth + 1)
            bases = value if isinstance(value, list) else [value]
            if key == "<<" and all(isinstance(base, dict) for base in bases):
                for base in bases:
                    merged = base | merged
            else:
                own[key] = value
        return merged | own


def _digits(event: Any) -> bool:
    plain = isinstance(event, events.ScalarEvent) and not event.style
    return plain and event.value.lstrip("-").isdigit()


def _scalar(event: Any) -> Any:
    text: str = event.value
    if event.style or str(event.tag).endswith(":str"):
        # JSON writes a character beyond the basic plane as two escapes, which YAML leaves apart.
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if text in _NULL:
        return None
    if text in _TRUE or text in _FALSE:
        return text in _TRUE
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _FLOAT.fullmatch(text) and math.isfinite(float(text)) else Unquoted(text)


def _fault(event: Any, message: str) -> InputError:
    return InputError(message, f"line {event.start_mark.line + 1}")

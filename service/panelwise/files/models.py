"""`model.json`, and other JSON files."""

from typing import Any

import orjson

from panelwise.files import limits
from panelwise.files.text import decode
from panelwise_analysis.models.model import Model, parse_model
from panelwise_design import InputError


def read_json(data: bytes) -> Any:
    limits.check_size(len(data))
    try:
        return orjson.loads(decode(data))
    except orjson.JSONDecodeError as error:
        raise InputError(
            f"this is not valid JSON ({error.msg}). Check that it is the right file, and whole.",
            f"line {error.lineno}",
        ) from None


def write_json(document: object) -> bytes:
    return orjson.dumps(document, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def read_model(data: bytes, name: str = "") -> Model:
    return parse_model(read_json(data))


def write_model(model: Model) -> bytes:
    """Indented for people, but for the long lists of numbers, which take one line each."""
    return _indented(model.model_dump(mode="json")) + b"\n"


def _indented(model: dict[str, Any]) -> bytes:
    parts = []
    for key, value in model.items():
        if key == "also":
            value = [orjson.Fragment(_indented(own).replace(b"\n", b"\n  ")) for own in value]
        indent = 0 if key in ("draws", "covariance", "spread_entries") else orjson.OPT_INDENT_2
        parts.append(orjson.dumps(key) + b": " + orjson.dumps(value, option=indent))
    return b"{\n  " + b",\n".join(parts).replace(b"\n", b"\n  ") + b"\n}"

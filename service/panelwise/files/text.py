"""Bytes to text."""

from panelwise_design import InputError


def decode(data: bytes) -> str:
    """A byte-order mark decides; without one, valid UTF-8 is UTF-8 and the rest Windows-1252."""
    from bs4.dammit import UnicodeDammit

    if not data:
        return ""
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError("this is not a text file that can be read. Save it as UTF-8.")
    return text

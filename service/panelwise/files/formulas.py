"""Keep users' text from running as a formula when a spreadsheet opens a CSV file.

Such text gets an apostrophe in front, and loses it when it is read. Text that already looks
guarded gets one more, so that every text reads back as it was.
"""

import re

_FORMULA = re.compile(r"['\s]*[-=+@－＝＋＠]")
_NUMBER = re.compile(r"[-+]?(?:\d+|\d*[.,]\d+)(?:[eE][-+]?\d+)?", re.ASCII)


def guard(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text

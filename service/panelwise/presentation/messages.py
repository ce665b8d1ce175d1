"""A refusal or a note as each door shows it. `Problem` describes the marks that a message holds.

The API gives a message as it stands. `forPage` in `static/api.js` words those that reach a page
through the API.
"""

import re
from collections.abc import Collection

_ASIDE = r" \(`[^`]*`\)"
_OPTION = r"`([a-z_]+)(?:=([^`]*))?`"


def for_page(message: str) -> str:
    """Sentences without what only programs need."""
    plain = re.sub(_ASIDE, "", message)
    plain = re.sub(_OPTION, lambda own: own[2] or own[1].replace("_", " "), plain)
    return plain[:1].upper() + plain[1:]


def failure_for_page(error: str) -> str:
    """What a failed job or fit has stored: a line for each problem, after its field."""
    return "\n".join(for_page(re.sub(r"^[a-z_][\w.\[\]]*: ", "", x)) for x in error.splitlines())


def for_command(message: str, options: Collection[str]) -> str:
    """With a flag for each of the command's own `options` that the message names."""

    def flag(own: re.Match[str]) -> str:
        if own[1] not in options:
            return own[0]
        return f"--{own[1].replace('_', '-')} {own[2] or ''}".rstrip()

    return re.sub(f"{_ASIDE}|{_OPTION}", flag, message)

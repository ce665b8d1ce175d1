"""Refusals on a page that the server renders."""

import re

from panelwise_design.doors import for_page


def refusal(error: str) -> str:
    """An `InputError` as text, which is how a failed job keeps it, without its fields' names."""
    lines = (for_page(re.sub(r"^[a-z_][\w.\[\]]*: ", "", line)) for line in error.splitlines())
    return "\n".join(line[:1].upper() + line[1:] for line in lines)

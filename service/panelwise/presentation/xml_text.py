"""Users' text in files that are XML inside."""

import re

_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def xml_text(text: str) -> str:
    """Without the characters that XML cannot hold, even when escaped. None of them is visible."""
    return _FORBIDDEN.sub(lambda found: " " if found[0].isspace() else "", text)

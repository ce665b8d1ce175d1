"""Write `rule.json`. It needs no server."""

from typing import Any

import orjson

from panelwise.presentation.rules.words import words
from panelwise_analysis.rules.documents import rule_document
from panelwise_analysis.rules.rule import Rule


def document_of(rule: Rule) -> dict[str, Any]:
    """`words` is there for people. It is made from `body`, and never read back."""
    return {"format": rule.format, "method": rule.method, "words": words(rule)} | rule_document(
        rule
    )


def write_rule(rule: Rule) -> bytes:
    return orjson.dumps(document_of(rule), option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)

"""Write `rule.json`. It needs no server."""

from typing import Any

from panelwise.files.models import write_json
from panelwise.presentation.rules.words import words
from panelwise_analysis.rules.documents import rule_document
from panelwise_analysis.rules.rule import Rule


def document_of(rule: Rule) -> dict[str, Any]:
    """`words` is there for people. It is made from `body`, and never read back."""
    head = {"format": rule.format, "method": rule.method, "words": words(rule)}
    return head | rule_document(rule)


def write_rule(rule: Rule) -> bytes:
    return write_json(document_of(rule))

"""What tells one printed rule from another."""

import hashlib
from dataclasses import dataclass
from datetime import date

from panelwise.presentation.language import translator
from panelwise_analysis.rules.rule import Rule


@dataclass(frozen=True)
class Stamp:
    """Of a rule that the server keeps."""

    id: str
    made: date
    source: str
    """The title of its study or table."""
    draft: bool = False


def stamp_line(rule: Rule, stamp: Stamp | None) -> str:
    """A file has no id or date, so it gets a digest of its questions and the day of printing."""
    speech = translator(rule.language)
    _ = speech.gettext
    if stamp is None:
        digest = hashlib.sha256(rule.body.model_dump_json().encode()).hexdigest()[:8]
        return _("Rule {id}, printed on {date}").format(id=digest, date=speech.date(date.today()))
    line = _("Rule {id}, made on {date}").format(id=stamp.id, date=speech.date(stamp.made))
    return line if stamp.source == rule.title else f"{stamp.source} · {line}"

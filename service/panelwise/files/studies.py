"""The study file: YAML 1.2 or JSON, with each fault's line."""

import io
import re
import unicodedata
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from panelwise.files import limits
from panelwise.files.documents import read_document
from panelwise.files.text import decode
from panelwise_design import InputError, Problem, Study, parse_study


def read_study(data: bytes, name: str = "") -> Study:
    limits.check_size(len(data), limits.STUDY_BYTES)
    document, lines = read_document(unicodedata.normalize("NFC", decode(data)))
    lines = {place.lower(): line for place, line in lines.items()}
    try:
        return parse_study(_in_lower_case(document))
    except InputError as error:
        raise InputError(problems=[_with_line(p, lines) for p in error.problems]) from None


def _in_lower_case(part: Any) -> Any:
    """A study's or a factor's keys and fixed words, which editors like to give a capital."""
    if not isinstance(part, dict) or len(set(map(str.lower, part))) < len(part):
        return part
    own = {key.lower(): value for key, value in part.items()}
    for key in ("coding", "direction", "language"):
        if isinstance(own.get(key), str):
            own[key] = own[key].strip().lower()
    for key in ("factors", "knockouts"):
        if isinstance(own.get(key), list):
            own[key] = [_in_lower_case(item) for item in own[key]]
    return own


def _with_line(problem: Problem, lines: dict[str, int]) -> Problem:
    """A key that is missing has no line, so the nearest thing around it gives one."""
    place = problem.field.lower()
    while place and place not in lines:
        place = re.sub(r"(\[\d+\]|\.?[^.\[]*|.)$", "", place, count=1)
    return Problem(problem.field, f"{problem.message} (line {lines[place]})") if place else problem


def write_study(study: Study) -> str:
    """YAML in the order in which people write a study, with short lists on one line."""
    yaml = YAML()
    yaml.width = 100
    yaml.indent(mapping=2, sequence=4, offset=2)
    text = io.StringIO()
    yaml.dump(_styled(study.document()), text)
    return text.getvalue()


def _styled(part: Any, key: str = "") -> Any:
    if isinstance(part, dict):
        last = (
            ("levels", "frequencies", "coding", "direction", "accepts") if key == "factors" else ()
        )
        return {k: _styled(part[k], k) for k in sorted(part, key=lambda k: k in last)}
    if isinstance(part, str) and key == "levels" and any(map(str.isdigit, part)):
        # Without quotes it might be read back as a number.
        return DoubleQuotedScalarString(part)
    if isinstance(part, str) and (part.startswith(("?", ":")) or "\n" in part):
        # The writer would leave these bare in a list, where they do not read back.
        return DoubleQuotedScalarString(part)
    if isinstance(part, float) and key == "frequencies" and part.is_integer():
        return int(part)
    if not isinstance(part, list):
        return part
    items = CommentedSeq(_styled(item, key) for item in part)
    if key != "forbid" and not any(isinstance(item, dict | list) for item in part):
        items.fa.set_flow_style()
    return items

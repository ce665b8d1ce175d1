"""What the columns of further questions are called in a survey tool."""

import re

from panelwise.files.designs import NumberedDesign
from panelwise.files.tables import Table
from panelwise_design import InputError, Study
from panelwise_design.folding import fold

# `scenario_7_survival`; or, in an export with labels, `Scenario 7 (2).` and the question's text.
_COLUMN = re.compile(r"(?:scenario|s)[ _]?(\d{1,9})(?:[ _]?([a-z_][\w ]*)| \((\d\d?)\)\..*)")


def column_name(study: Study, question: str, scenario: int) -> str:
    return f"scenario_{scenario}_{_ending(study, question)}"


def _ending(study: Study, question: str) -> str:
    """The tools take only ASCII in a name."""
    plain = re.fullmatch(r"[a-z]\w{0,59}", question, re.ASCII | re.IGNORECASE)
    return question.lower() if plain else f"question_{study.question_ids.index(question) + 1}"


def further_places(
    study: Study, question: str, table: Table, design: NumberedDesign
) -> dict[int, int]:
    """For each scenario's position in the design, the column of this question."""
    positions = {number: s for s, number in enumerate(design.numbers)}
    names = _ending(study, question), str(study.question_ids.index(question) + 1)
    places: dict[int, int] = {}
    for column, match in enumerate(_COLUMN.fullmatch(fold(name)) for name in table.header):
        if not match or int(match[1]) not in positions:
            continue
        if (match[2] or match[3]).replace(" ", "_") not in names:
            continue
        if places.setdefault(positions[int(match[1])], column) != column:
            raise InputError(f"two columns hold scenario {match[1]}. Delete one.", question)
    return places

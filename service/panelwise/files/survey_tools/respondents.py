"""Tell the respondents in a survey tool's export from its extra headers and its tests."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from panelwise.files.faults import name_rows
from panelwise.files.labels import label_key
from panelwise.files.tables import Table, name_key
from panelwise_design import InputError

ID_COLUMNS = ("expert", "ResponseId", "V1", "record_id", "id", "Response ID")

_PERSONAL = re.compile(r"ip ?addr|recipient|location ?(lat|long|acc)|ip adres")
# Qualtrics' codes and labels for previews, generated tests and spam.
_TEST_STATUS = frozenset(
    ("1", "2", "8", "9", "12", "17", "survey preview", "survey test", "spam")
) | {"survey preview spam", "imported spam", "offline survey preview"}
_TEST_CHANNEL = ("preview", "test")


def refuse_personal(name: str | None) -> None:
    if name and _PERSONAL.match(name_key(name)):
        raise InputError("this column is personal, and is never stored. Name another one.", name)


def find_respondents(
    table: Table, expert: str | None, scenarios: Sequence[int], read: Callable[[str], float]
) -> tuple[Table, int, list[str]]:
    """Their rows only, the column of their ids, and notes on what was left out.

    `expert` names the column that tells experts apart, where the tool's own id does not.
    `scenarios` are the columns of the answers, and `read` refuses a cell that is no answer.
    """
    refuse_personal(expert)
    notes, ids = [], [name for name in ID_COLUMNS if name != "V1"]
    own = table.find("ResponseId", "V1")
    headers = 0 if own is None else _qualtrics_headers(table, own, scenarios, read)
    if own is not None and (headers or any(c.startswith("R_") for c in table.columns[own][:5])):
        ids = list(ID_COLUMNS)
        tests = sorted(_qualtrics_tests(table, headers) - set(range(headers)))
        if tests:
            rows = name_rows(table.row_numbers[r] for r in tests)
            notes.append(f"Left out as previews, tests or spam: {rows}.")
        table = table.only(~np.isin(np.arange(len(table)), [*range(headers), *tests]))
    if expert:
        column = table.require(expert)
    elif any(name.endswith("_complete") or name == "Complete?" for name in table.header):
        # REDCap's record id comes first, under any name.
        column = table.find("expert", "record_id") or 0
    else:
        column = table.find(*ids) or 0
    refuse_personal(table.header[column])
    return table, column, notes


def _qualtrics_headers(
    table: Table, id_column: int, scenarios: Sequence[int], read: Callable[[str], float]
) -> int:
    """How many more header rows there are: labels, and in newer exports JSON."""
    first = table.columns[id_column][:2]
    for r, cell in enumerate(first):
        if '"ImportId"' in cell.replace("'", '"'):
            return r + 1
    if not first or first[0].startswith("R_"):
        return 0
    if name_key(first[0]).replace(" ", "") == "responseid":
        return 1
    # Labels are in the account's language, so only their place tells them: where answers go.
    answers = {cell for column in scenarios for cell in table.columns[column][1:]}
    labels = [table.columns[column][0] for column in scenarios]
    others = table.columns[id_column][1:]
    return int(
        all(cell.startswith("R_") for cell in others)
        and all(cell not in answers and _is_text(cell, read) for cell in labels)
    )


def _is_text(cell: str, read: Callable[[str], float]) -> bool:
    try:
        read(cell)
    except InputError:
        return not cell.isdigit()
    return False


def _qualtrics_tests(table: Table, headers: int) -> set[int]:
    status = table.find("Status")
    if status is None and headers:
        # The oldest exports have V1, V2, … for names, and the real names among the labels.
        status = next((c for c, cells in enumerate(table.columns) if cells[0] == "Status"), None)
    signs = ((status, _TEST_STATUS), (table.find("DistributionChannel"), _TEST_CHANNEL))
    return {
        r
        for column, tests in signs
        if column is not None
        for r, cell in enumerate(table.columns[column])
        if label_key(cell) in tests
    }

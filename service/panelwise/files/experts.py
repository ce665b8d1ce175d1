"""The table of experts to invite."""

from dataclasses import dataclass

from panelwise.files.faults import Faults
from panelwise.files.labels import read_labels
from panelwise.files.tables import Table
from panelwise_design import limits

_NAME = ("name", "expert", "naam")
# Our own list of experts has these, and a survey link must never be stored as an attribute.
_NOT_ATTRIBUTES = ("link", "token")


@dataclass(frozen=True)
class ExpertRow:
    name: str
    attributes: dict[str, str]
    """The other columns that are filled in, such as centre or specialty."""


def read_experts(table: Table) -> list[ExpertRow]:
    table = table.headed_by(_NAME)
    column = table.require(*_NAME)
    faults = Faults()
    expert, names = read_labels(table, column, faults)
    first: dict[int, int] = {}
    for e, number in zip(expert.tolist(), table.row_numbers, strict=True):
        if names[e] and first.setdefault(e, number) != number:
            faults.add(number, table.header[column], f"row {first[e]} has this name. Change one.")
        elif len(names[e]) > limits.NAME_LENGTH:
            faults.add(number, table.header[column], f"use up to {limits.NAME_LENGTH} characters.")
    faults.check()
    table.require_rows("experts")
    left_out = {column, *map(table.find, _NOT_ATTRIBUTES)}
    others = {
        name: table.columns[table.require(name)]
        for c, name in enumerate(table.header)
        if name and c not in left_out
    }
    return [
        ExpertRow(name, {key: cells[r] for key, cells in others.items() if cells[r]})
        for r, name in enumerate(names)
    ]

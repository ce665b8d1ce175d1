"""Cells that name things: experts, scenarios, blocks, and yes or no."""

import re
from collections.abc import Sequence

import numpy as np

from panelwise.files.faults import Faults
from panelwise.files.grid import Labelled, Memo
from panelwise.files.tables import Table
from panelwise_design import InputError, Study
from panelwise_design.arrays import Bools, Ints
from panelwise_design.cells import YES_NO_WORDS, shown
from panelwise_design.folding import fold

_WHOLE = re.compile(r"(\d+)[.,]0{1,2}")
CODE = re.compile(r"(?:-|ao?)?\d+")
_TICKS = {
    **dict.fromkeys(("checked", "i agree", "ik ga akkoord"), True),
    **dict.fromkeys(("", "unchecked", "not selected", "i do not agree"), False),
    **dict.fromkeys(("ik ga niet akkoord", "niet geselecteerd", "na", "n/a"), False),
}


def label_key(cell: str) -> str:
    """The same for `Expert-A` and `expert-a`, and for `7` and `7.0`."""
    return whole[1] if (whole := _WHOLE.fullmatch(cell)) else fold(cell)


def natural_order(label: str) -> list[tuple[int, str]]:
    """A sort key that puts `s2` before `s10`."""
    parts = re.split(r"(\d+)", label_key(label))
    return [(len(p.lstrip("0")), p.lstrip("0")) if i % 2 else (0, p) for i, p in enumerate(parts)]


def read_labels(table: Table, column: int | None, faults: Faults) -> tuple[Ints, tuple[str, ...]]:
    """(N,) positions in the distinct labels, as first written. No column is one empty label."""
    if column is None:
        return np.zeros(len(table), dtype=np.int64), ("",)
    positions, names = number_labels(table.columns[column])
    if "" in names:
        for row in table.numbered(positions == names.index("")):
            faults.add(row, table.header[column], "this is empty. Fill it in.")
    return positions, names


def number_labels(cells: Sequence[str]) -> tuple[Ints, tuple[str, ...]]:
    names: list[str] = []
    known: dict[str, int] = {}

    def position(cell: str) -> int:
        key = label_key(cell)
        if key not in known:
            known[key] = len(names)
            names.append(key if _WHOLE.fullmatch(cell) else cell)
        return known[key]

    return np.fromiter(map(Memo(position).__getitem__, cells), np.int64, len(cells)), tuple(names)


class YesNo:
    """Reads yes as 1 and no as 0: the usual words, a study's own, and codes that the user names."""

    def __init__(self, study: Study | None = None, yes: str | None = None, no: str | None = None):
        if (yes is None) != (no is None) or (yes and no and label_key(yes) == label_key(no)):
            raise InputError("name two different codes, one for yes and one for no.", "yes")
        usual = YES_NO_WORDS | {"1": True, "0": False}
        own = {} if study is None else _meanings(study.positive, study.negative)
        named = {} if yes is None or no is None else _meanings(yes, no)
        if named:
            usual = YES_NO_WORDS
        # Where the study's word for yes is `No`, the usual words would read it backwards.
        self.reverses = any(usual.get(word, meaning) != meaning for word, meaning in own.items())
        self._meanings = ({} if self.reverses else usual) | own | named
        words = ("yes", "no") if study is None else (study.positive, study.negative)
        self._remedy = f"Write '{yes or words[0]}' or '{no or words[1]}'."
        self._named = named
        self._may_be_coded = study is not None and not named

    def __call__(self, cell: str) -> int:
        key = label_key(cell)
        if key not in self._named and isinstance(cell, Labelled) and cell.code in self._named:
            key = cell.code
        if key in self._meanings:
            return int(self._meanings[key])
        if not cell:
            raise InputError(f"this is empty. {self._remedy} Or delete the row.")
        if self._may_be_coded and (CODE.fullmatch(key) or isinstance(cell, Labelled)):
            yes, no = ("AO01", "AO02") if key.startswith("ao0") else ("1", "2")
            raise InputError(
                f"{shown(cell)} is a code, and it is ambiguous which code means yes. Name both "
                f"codes, as with `yes={yes}&no={no}`. "
                f"Or: {self._remedy.replace('Write', 'write')}"
            )
        raise InputError(f"{shown(cell)} is neither yes nor no. {self._remedy}")


def read_marks(
    table: Table, column: int | None, faults: Faults, words: YesNo | None = None
) -> Bools:
    """(N,) a column of yes and no, such as `excluded`. An empty cell, or no column, is no."""
    if column is None:
        return np.zeros(len(table), dtype=bool)
    reader = words or YesNo()

    def read(cell: str) -> float:
        return _TICKS[fold(cell)] if fold(cell) in _TICKS else reader(cell)

    return np.equal(table.convert(column, read, faults), 1)


def _meanings(yes: str, no: str) -> dict[str, bool]:
    return {label_key(yes): True, label_key(no): False}

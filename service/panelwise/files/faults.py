"""Gather every bad cell of a table, so that one message lists them all."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from panelwise_design import InputError, Problem

_ONE_BY_ONE = 100
_SHORTEST_RANGE = 10


class Faults:
    def __init__(self) -> None:
        self._rows: dict[tuple[str, str], list[int]] = defaultdict(list)
        self._heeds: Callable[[int, str], bool] = lambda row, column: True

    def only(self, rows: Iterable[int]) -> "Faults":
        """A view that passes on the faults of these rows and drops the others."""
        heeded = set(rows)
        return self._view(lambda row, column: row in heeded)

    def but(self, rows: Iterable[int], column: str) -> "Faults":
        """A view that drops the faults of these cells."""
        excused = set(rows)
        return self._view(lambda row, own: own != column or row not in excused)

    def _view(self, heeds: Callable[[int, str], bool]) -> "Faults":
        view = Faults()
        view._rows, view._heeds = self._rows, heeds
        return view

    def add(self, row: int, column: str, message: str) -> None:
        """`row` is the number in the user's file. `column` is empty for the row as a whole."""
        if self._heeds(row, column):
            self._rows[column, message].append(row)

    def has(self, row: int, column: str) -> bool:
        return any(row in rows for key, rows in self._rows.items() if key[0] == column)

    def check(self) -> None:
        """Raise if there is any. Many faults are told in groups, which still name every row."""
        if not self._rows:
            return
        if sum(map(len, self._rows.values())) <= _ONE_BY_ONE:
            groups = [([row], *key) for key, rows in self._rows.items() for row in rows]
        else:
            groups = [(sorted(set(rows)), *key) for key, rows in self._rows.items()]
        groups.sort(key=lambda group: group[0][0])
        problems = [
            Problem(f"{name_rows(rows)}, {column}".removesuffix(", "), message)
            for rows, column, message in groups[:_ONE_BY_ONE]
        ]
        if rest := {row for rows, _, _ in groups[_ONE_BY_ONE:] for row in rows}:
            problems.append(
                Problem(name_rows(sorted(rest)), "more faults. Mend those above first.")
            )
        raise InputError(problems=problems)


def name_rows(rows: Iterable[int]) -> str:
    """Rising numbers as `row 7` or `rows 2, 3, 40–90`."""
    runs: list[list[int]] = []
    for row in rows:
        if runs and row == runs[-1][-1] + 1:
            runs[-1].append(row)
        else:
            runs.append([row])
    parts = [
        f"{run[0]}–{run[-1]}" if len(run) >= _SHORTEST_RANGE else ", ".join(map(str, run))
        for run in runs
    ]
    return f"{'rows' if sum(map(len, runs)) > 1 else 'row'} {', '.join(parts)}"

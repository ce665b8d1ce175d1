"""Find a study's factors in a table, and read their cells."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain

import numpy as np

from panelwise.files.faults import Faults
from panelwise.files.grid import Labelled
from panelwise.files.tables import Table, is_unknown, name_key
from panelwise_design import Factor, InputError, Problem, Study
from panelwise_design.arrays import Bools, Floats
from panelwise_design.cells import CellMatcher, Use, is_unit, shown, unit_names
from panelwise_design.validation import RESERVED_IDS

_WITH_UNIT = re.compile(r"(.{1,300})[(\[]([^()\[\]]{1,60})[)\]]")
_UNIT_LAST = re.compile(r"(.{0,300}?),? ?(?:[(\[](?:in )?([^()\[\]]{1,60})[)\]]|(?:\bin |: )(\S+))")


def column_names(study: Study, factor: Factor) -> list[str]:
    """What a factor's column may be called: its id, or its label, with or without its unit."""
    others = [name for f in study.factors if f is not factor for name in (f.id, f.label)]
    taken = set(map(name_key, [*others, *RESERVED_IDS]))
    names = [factor.id]
    if factor.label and name_key(factor.label) not in taken:
        names.append(factor.label)
    forms = ("{} ({})", "{} [{}]", "{} {}", "{}, {}", "{} in {}")
    units = unit_names(factor.unit)
    with_unit = [form.format(name, unit) for name in names for unit in units for form in forms]
    return names + [name for name in with_unit if name_key(name) not in taken]


def study_table(study: Study, table: Table, *others: str) -> Table:
    """The table under the header that names this study's factors and these other columns."""
    names = [name for factor in study.factors for name in column_names(study, factor)]
    return table.headed_by([*names, *others])


def require_columns(table: Table, wanted: Sequence[Sequence[str]]) -> list[int]:
    """One column for each list of names. All that are missing are told at once."""
    found: list[int] = []
    problems: list[Problem] = []
    for names in wanted:
        try:
            column = table.require(*names, needed=chain(*wanted))
            if column in found:
                raise InputError("there is no column with exactly this name. Add it.", names[0])
            found.append(column)
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(problems=problems)
    return found


def factor_columns(study: Study, table: Table, *others: str) -> list[int]:
    """The columns of the factors, then those of `others`."""
    wanted = [column_names(study, factor) for factor in study.factors]
    if problems := list(_in_other_units(study, table, wanted)):
        raise InputError(problems=problems)
    try:
        return require_columns(table, [*wanted, *([name] for name in others)])
    except InputError as error:
        # Someone who made the study in the editor has never seen its ids.
        labels = {
            f.id: f.label for f, own in zip(study.factors, wanted, strict=True) if f.label in own
        }
        named = [Problem(labels.get(p.field, p.field), p.message) for p in error.problems]
        raise InputError(problems=named) from None


def _in_other_units(study: Study, table: Table, wanted: list[list[str]]) -> Iterator[Problem]:
    """`weight (kg)` must not get the advice to rename it, which would turn kilos into grams."""
    bracketed = [m for name in table.header if (m := _WITH_UNIT.fullmatch(name))]
    for factor, names in zip(study.factors, wanted, strict=True):
        if not factor.unit:
            continue
        keys = set(map(name_key, names))
        if (column := table.find(*names)) is None:
            stated = [(m[0], m[2]) for m in bracketed if name_key(m[1]) in keys]
        else:
            stated = [(table.header[column], _unit_in(cell, keys)) for cell in table.above(column)]
        for name, unit in stated:
            if unit and unit_names(unit) != unit_names(factor.unit):
                yield Problem(
                    shown(name)[1:-1],
                    f"this column is in {shown(unit)} and the factor in {shown(factor.unit)}. "
                    f"Convert its numbers, and write {shown(factor.unit)} for their unit.",
                )


def _unit_in(cell: str, names: set[str]) -> str:
    """The unit in `kg`, `in kg`, `(kg)` or `Weight (kg)`; none in a title."""
    label, unit = "", cell
    if parts := _UNIT_LAST.fullmatch(cell):
        label, unit = parts[1], (parts[2] or parts[3]).strip()
    return unit if is_unit(unit) and name_key(label) in {"", "unit", "eenheid", *names} else ""


def read_values(
    study: Study, table: Table, use: Use, faults: Faults, rows: Bools | None = None
) -> Floats:
    """(N, F) in the `values` form. Rows outside `rows`, such as an opt-out's, are not judged."""
    values = np.empty((len(table), len(study.factors)))
    own = faults if rows is None else faults.only(table.numbered(rows))
    for f, column in enumerate(factor_columns(study, table)):
        values[:, f] = read_factor(study.factors[f], table, column, use, own)
    return values


def read_factor(factor: Factor, table: Table, column: int, use: Use, faults: Faults) -> Floats:
    matcher = CellMatcher(factor, use, table.notation(column))

    codes = _level_codes(factor, table.columns[column]) if factor.numeric else {}

    def read(cell: str) -> float:
        try:
            return matcher.value(codes.get(cell, cell))
        except InputError:
            # Only now, so that a level called NA or Unknown stays that level.
            if use == "case" and is_unknown(cell):
                return math.nan
            raise

    values = table.convert(column, read, faults)
    if table.grid.sheet and _may_be_fractions(factor, table.columns[column], values):
        raise InputError(
            "all values are between 0 and 1, as when cells are formatted as percentages. "
            "Format them as plain numbers (60, not 60%), or save the table as CSV.",
            table.header[column],
        )
    return values


def _level_codes(factor: Factor, cells: Sequence[str]) -> dict[str, str]:
    """The codes behind value labels such as `80 or older`, where those codes are the levels."""
    codes = {str(c): c.code for c in set(cells) if isinstance(c, Labelled) and not is_unknown(c)}
    matcher = CellMatcher(factor, "design")
    for label, code in codes.items():
        numbers = re.findall(r"\d+(?:\.\d+)?", label)
        if code not in factor.level_names or (numbers and code.lstrip("-") not in numbers):
            return {}
        with suppress(InputError):
            if matcher.value(label) != float(code):
                return {}
    return codes


def _may_be_fractions(factor: Factor, cells: Sequence[str], values: Floats) -> bool:
    """A workbook stores 60% as 0.6, which a factor from 0 to 100 would accept."""
    if "%" not in unit_names(factor.unit) or not factor.numeric or factor.level_values.max() < 10:
        return False
    known = values[~np.isnan(values)]
    fractions = bool(((known >= 0) & (known <= 1)).all() and known.any())
    return fractions and not any("%" in cell for cell in cells)


def level_columns(study: Study, values: Floats) -> list[list[object]]:
    """(N, F) values as users write them, by factor. Unknown is None."""
    columns: list[list[object]] = []
    for factor, column in zip(study.factors, values.T.tolist(), strict=True):
        written = {v: factor.level_of(v) for v in set(column) if not math.isnan(v)}
        columns.append([written.get(value) for value in column])
    return columns

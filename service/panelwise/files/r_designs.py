"""Designs as R's packages cbcTools, idefix and spdesign write them, put in our own layouts."""

import re
from collections.abc import Sequence
from dataclasses import replace

from panelwise.files.labels import label_key
from panelwise.files.tables import Table, name_key
from panelwise_design import Factor, InputError, Study

Columns = dict[str, Sequence[str]]

_SET_AND_OPTION = re.compile(r"set(\d+)\.alt(\d+)")
_ALTERNATIVE = re.compile(r"(alt\d+)[_.].+", re.I)


def from_r(study: Study, table: Table) -> Table:
    """The same rows under our column names. Any other table is returned as it is."""
    if not len(table):
        return table
    rows = list(range(len(table)))
    if table.find("altID") is not None and table.find("qID", "obsID") is not None:
        columns, rows = _cbc_tools(study, table)
    elif _SET_AND_OPTION.fullmatch(table.columns[0][0]):
        columns, rows = _idefix(study, table)
    elif alternatives := [m[1] for name in table.header if (m := _ALTERNATIVE.fullmatch(name))]:
        columns = dict(zip(table.header, table.columns, strict=True))
        for name in dict.fromkeys(alternatives):
            for factor in study.factors:
                if cells := _decoded(factor, table, rows, f"{name}_{factor.id}"):
                    columns[f"{name}_{factor.id}"] = cells
    else:
        return table
    grid = replace(
        table.grid,
        rows=[tuple(columns), *zip(*columns.values(), strict=True)],
        numbers=[table.grid.numbers[table.header_at], *(table.row_numbers[r] for r in rows)],
        spans={},
    )
    return Table(table.name, grid, header_at=0)


def _cbc_tools(study: Study, table: Table) -> tuple[Columns, list[int]]:
    """It writes the questions out for each respondent. Each different set of them is a block."""

    def cells(*names: str) -> Sequence[str]:
        column = table.find(*names)
        return [""] * len(table) if column is None else table.columns[column]

    rows = [r for r, cell in enumerate(cells("no_choice")) if label_key(cell) != "1"]
    _check_opt_out(study, len(rows) < len(table))
    factors = {f.id: _levels(f, table, rows, f.id) for f in study.factors}
    questions: dict[str, dict[str, list[int]]] = {}
    respondent, question = cells("respID"), cells("qID", "obsID")
    for n, r in enumerate(rows):
        questions.setdefault(respondent[r], {}).setdefault(question[r], []).append(n)
    blocks: dict[object, list[list[int]]] = {}
    for own in questions.values():
        # The order of questions and of options may be shuffled for each respondent.
        sets = (sorted(tuple(c[n] for c in factors.values()) for n in s) for s in own.values())
        blocks.setdefault(tuple(sorted(map(tuple, sets))), list(own.values()))
    scenarios = [(b, own) for b, block in enumerate(blocks.values(), 1) for own in block]
    kept = [n for _, own in scenarios for n in own]
    names = {label_key(name) for name in study.option_names}
    labels = (c for c in table.columns if {label_key(c[r]) for r in rows} == names)
    option = next(labels, cells("altID")) if isinstance(study.options, tuple) else cells("altID")
    columns: Columns = {
        "scenario": [str(s) for s, (_, own) in enumerate(scenarios, 1) for _ in own],
        "block": [str(b) for b, own in scenarios for _ in own],
        "option": [option[rows[n]] for n in kept],
    }
    columns |= {name: [own[n] for n in kept] for name, own in factors.items()}
    return columns, [rows[n] for n in kept]


def _idefix(study: Study, table: Table) -> tuple[Columns, list[int]]:
    """Rows are called `set1.alt1`. Factors are `Var1` or `V1`, in the study's order, or named."""
    names = table.columns[0]
    constant = table.find("no.choice.cte")
    rows = [
        r
        for r, name in enumerate(names)
        if not name.startswith("no.choice")
        and (constant is None or label_key(table.columns[constant][r]) != "1")
    ]
    _check_opt_out(study, len(rows) < len(table))
    found = [_SET_AND_OPTION.fullmatch(names[r]) for r in rows]
    columns: Columns = {
        "scenario": [match[1] if match else "" for match in found],
        "option": [match[2] if match else "" for match in found],
    }
    numbered = [name for name in table.header if re.fullmatch(r"V(ar)?\d+", name)]
    stem = "Var" if numbered and numbered[0].startswith("Var") else "V"
    for f, factor in enumerate(study.factors, 1):
        if not numbered:
            columns[factor.id] = _levels(factor, table, rows, factor.id)
        elif numbered[0] == f"{stem}{f}":
            own = table.columns[table.require(numbered.pop(0))]
            columns[factor.id] = [own[r] for r in rows]
        else:
            # By their order, since Var12 may be the twelfth factor or the first one's second level.
            width = len(factor.levels) - 1
            group, numbered = numbered[:width], numbered[width:]
            columns[factor.id] = _levels(factor, table, rows, f"{stem}{f}", group)
    if numbered:
        raise InputError("the study has no factor or level for this column.", numbered[0])
    return columns, rows


def _check_opt_out(study: Study, has_one: bool) -> None:
    if has_one and not study.opt_out:
        raise InputError("the design has a no-choice option. Give the study a way out (`opt_out`).")


def _levels(
    factor: Factor, table: Table, rows: list[int], stem: str, among: Sequence[str] = ()
) -> list[str]:
    if cells := _decoded(factor, table, rows, stem, among):
        return cells
    if among:
        raise InputError(
            f"these columns do not code the {len(factor.levels)} levels of '{factor.id}'. Put the "
            "study's factors and levels in the design's order.",
            ", ".join(among),
        )
    own = table.columns[table.require(stem, factor.label)]
    return [own[r] for r in rows]


def _decoded(
    factor: Factor, table: Table, rows: list[int], stem: str, among: Sequence[str] = ()
) -> list[str] | None:
    """A factor's levels from its dummy or effects columns, such as `typeGala` or `Var12`.

    One level has no column, and is where all are 0 or all are -1.
    """
    if not among and table.find(stem) is not None:
        return None
    names = factor.level_names
    keys = {
        _bare(name): table.columns[column]
        for column, name in enumerate(table.header)
        if name in among or not among
    }
    by_number = [f"{stem}{n + 1}" for n in range(len(names))]
    for spelt in [by_number] if among else [[f"{stem}{name}" for name in names], by_number]:
        coded = {n: keys[_bare(name)] for n, name in enumerate(spelt) if _bare(name) in keys}
        if len(coded) >= len(names) - 1 and len(set(map(_bare, spelt))) == len(names):
            break
    else:
        return None
    meaning = {tuple(str(int(n == m)) for m in coded): names[n] for n in coded}
    for base in set(range(len(names))) - set(coded):
        meaning |= {(code,) * len(coded): names[base] for code in ("0", "-1")}
    codes = (
        tuple(label_key(cells[r]).removesuffix(".0") for cells in coded.values()) for r in rows
    )
    # What is no level stays as it is, to be refused by its row.
    return [meaning.get(code, f"codes {' '.join(code)}") for code in codes]


def _bare(name: str) -> str:
    return name_key(name).replace(" ", "")

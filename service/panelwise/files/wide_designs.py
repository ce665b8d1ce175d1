"""Designs with one row for each scenario and columns named `option.factor` or `alt1_factor`."""

import re

import numpy as np

from panelwise.files.factors import column_names, read_factor
from panelwise.files.faults import Faults
from panelwise.files.labels import label_key, number_labels
from panelwise.files.tables import Table, name_key
from panelwise_design import Factor, InputError, Study
from panelwise_design.arrays import Floats


def is_wide(study: Study, table: Table) -> bool:
    return table.find(*column_names(study, study.factors[0])) is None and bool(
        _alternatives(study, table)
    )


def _alternatives(study: Study, table: Table) -> dict[str, dict[int, int]]:
    """For each alternative in the header, its factors' columns."""
    factors = {name_key(factor.id): f for f, factor in enumerate(study.factors)}
    found: dict[str, dict[int, int]] = {}
    for column, name in enumerate(table.header):
        for mark in re.finditer("[._]", name[:300]):
            alternative, attribute = name_key(name[: mark.start()]), name_key(name[mark.end() :])
            # An underscore is also in names such as `birth_weight`.
            is_option = mark[0] == "." or study.option_names or re.fullmatch(r"alt\d+", alternative)
            if is_option and attribute in factors:
                found.setdefault(alternative, {})[factors[attribute]] = column
                break
    return found


def option_order(study: Study, table: Table) -> list[str]:
    """The table's name for each option. Named ones are found by name, others by their order."""
    found = _alternatives(study, table)
    count = study.kind.options
    if len(found) != count:
        raise InputError(
            f"the design has factors for {len(found)} alternatives ({', '.join(found)}) and the "
            f"study for {count}. Change the study's options."
        )
    order = list(found)
    if isinstance(study.options, tuple):
        order = [name_key(name) for name in study.options]
        if set(order) != set(found):
            raise InputError(
                f"the design's alternatives ({', '.join(found)}) are not the study's options "
                f"({', '.join(study.options)}). Give them the same names."
            )
    return order


def read_wide_values(study: Study, table: Table, faults: Faults) -> Floats:
    """(N, F) or (N, J, F)"""
    found, order = _alternatives(study, table), option_order(study, table)
    designs = table.find("design")
    if designs is not None and len(number_labels(table.columns[designs])[1]) > 1:
        raise InputError("the file holds several designs. Keep the rows of one.", "Design")
    values = np.empty((len(table), len(order), len(study.factors)))
    for f, factor in enumerate(study.factors):
        if missing := [name for name in order if f not in found[name]]:
            raise InputError(
                "there is no column with this name. Add it.", f"{missing[0]}.{factor.id}"
            )
        values[..., f] = _read_columns(factor, table, [found[name][f] for name in order], faults)
    return study.scenarios(values)


def _read_columns(factor: Factor, table: Table, columns: list[int], faults: Faults) -> Floats:
    """(N, J) one factor. Ngene knows numbers only, so it gives a text factor codes.

    Codes count through the study's levels from 0 or from 1. All of them must occur, since
    1 and 2 alone could be the first two levels or the last two.
    """
    cells = {label_key(cell) for column in columns for cell in table.columns[column]}
    if not factor.numeric and not cells <= {label_key(name) for name in factor.level_names}:
        for first in (0, 1):
            codes = {str(first + i): float(i) for i in range(len(factor.levels))}
            if cells == set(codes):
                return np.array(
                    [[codes[label_key(c)] for c in table.columns[j]] for j in columns]
                ).T
        if all(cell.lstrip("-").isdigit() for cell in cells):
            raise InputError(
                f"the codes {', '.join(sorted(cells)[:20])} are ambiguous for the levels "
                f"{', '.join(factor.level_names)}. Number all levels in that order from 0 or 1, "
                "or write their names.",
                factor.id,
            )
    return np.stack([read_factor(factor, table, c, "design", faults) for c in columns], axis=1)

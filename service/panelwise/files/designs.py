"""The design table: ours, or one made elsewhere."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from panelwise.files.factors import factor_columns, study_table
from panelwise.files.faults import Faults
from panelwise.files.kinds import layout_of
from panelwise.files.labels import natural_order, read_labels
from panelwise.files.ngene import StatedPrior, stated_prior
from panelwise.files.r_designs import from_r
from panelwise.files.tables import Table
from panelwise.files.wide_designs import is_wide, option_order, read_wide_values
from panelwise_design import InputError, Study, limits
from panelwise_design.arrays import Ints
from panelwise_design.designs import Design

_SCENARIO = ("scenario", "choice situation", "choice set", "set")


@dataclass(frozen=True)
class NumberedDesign:
    design: Design
    numbers: tuple[int, ...]
    """(N,) each scenario's number in the file; 1, 2, … where they have none, or share one."""

    @classmethod
    def in_order(cls, design: Design) -> "NumberedDesign":
        return cls(design, tuple(range(1, len(design.block) + 1)))


def read_design(study: Study, table: Table) -> NumberedDesign:
    """Scenarios come in the order of their numbers, however the file is sorted."""
    table = _design_table(study, table)
    layout, wide = layout_of(study), is_wide(study, table)
    if not wide:
        factor_columns(study, table, *layout.option_columns)
    if not len(table):
        raise InputError("the design has no scenarios. Add a row for each under the header.")
    faults = Faults()
    named = table.find(*(name for name in _SCENARIO if name not in study.factor_ids))
    scenario, names = read_labels(table, named, faults)
    block, blocks = read_labels(table, table.find("block"), faults)
    if wide:
        values, rows = read_wide_values(study, table, faults), np.arange(len(table))
    else:
        values, sets = layout.read_scenarios(table, "design", lambda: [block, scenario], faults)
        rows = sets[:, 0]
    block, scenario = _ranks(blocks)[block[rows]], scenario[rows]
    first: dict[tuple[int, int], int] = {}
    for key, r in zip(
        zip(block.tolist(), scenario.tolist(), strict=True), rows.tolist(), strict=True
    ):
        if named is not None and first.setdefault(key, r) != r:
            message = f"row {table.row_numbers[first[key]]} has this scenario too. Keep one."
            faults.add(table.row_numbers[r], table.header[named], message)
    faults.check()
    if len(rows) > limits.SCENARIOS:
        raise InputError(f"a design has at most {limits.SCENARIOS:,} scenarios. Use fewer.")
    found = [re.fullmatch(r"\D*(\d{1,9})", names[s]) for s in scenario]
    numbers = [int(match[1]) for match in found if match]
    if len(set(numbers)) == len(rows):
        order, numbers = np.argsort(numbers), sorted(numbers)
    else:
        order = np.lexsort([_ranks(names)[scenario], block] if named is not None else [rows])
        numbers = list(range(1, len(rows) + 1))
    return NumberedDesign(Design(study.levels(values[order]), block[order]), tuple(numbers))


def read_stated_prior(study: Study, table: Table) -> StatedPrior | None:
    """The priors for which an Ngene design was made, if the file has them."""
    table, faults = _design_table(study, table), Faults()
    if not (table.grid.trailer and is_wide(study, table)):
        return None
    values = read_wide_values(study, table, faults)
    faults.check()
    return stated_prior(study, table, option_order(study, table), values)


def _design_table(study: Study, table: Table) -> Table:
    return from_r(study, study_table(study, table, "block", "option", "altID", *_SCENARIO))


def _ranks(labels: tuple[str, ...]) -> Ints:
    return np.argsort(sorted(range(len(labels)), key=lambda i: natural_order(labels[i])))


def design_rows(study: Study, design: Design) -> tuple[list[str], list[tuple[object, ...]]]:
    """The header and rows of the design table. Scenarios and blocks count from 1."""
    count, width = len(design.block), study.kind.options
    columns: dict[str, Sequence[object]] = {
        "scenario": np.repeat(np.arange(count) + 1, width).tolist()
    }
    if design.block.any():
        columns["block"] = np.repeat(design.block + 1, width).tolist()
    columns |= layout_of(study).scenario_columns(study.values(design.levels))
    return list(columns), list(zip(*columns.values(), strict=True))

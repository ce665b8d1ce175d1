"""The weights table: a published model, or the prior of a design."""

import re
from contextlib import suppress
from itertools import product

import numpy as np

from panelwise.files.factors import column_names, require_columns
from panelwise.files.faults import Faults
from panelwise.files.tables import Table, name_key
from panelwise_design import Coding, InputError, Study, Weights
from panelwise_design.cells import CellMatcher, shown
from panelwise_design.errors import choices_hint
from panelwise_design.folding import fold
from panelwise_design.parts import level_name
from panelwise_design.weights import on_asked_levels

_TERM = ("term", "parameter")
_ESTIMATE = ("estimate", "weight", "coefficient")
_SE = ("se", "std error", "standard error", "std err")
_CONSTANT = ("constant", "intercept", "(intercept)", "const", "constante")


def read_weights(study: Study, table: Table) -> Weights:
    """The table may also have the terms that the study would have without its knockouts."""
    try:
        return _read_weights(study, table)
    except InputError:
        if study.knockouts:
            whole = study.model_copy(update={"knockouts": ()})
            with suppress(InputError):
                return on_asked_levels(_read_weights(whole, table), Coding(whole), Coding(study))
        raise


def _read_weights(study: Study, table: Table) -> Weights:
    """Every term must be there: one left out is more often a slip than a weight of zero."""
    table = table.headed_by([*_TERM, *_ESTIMATE, *_SE])
    names, estimates = require_columns(table, [_TERM, _ESTIMATE])
    reader, faults = _TermReader(study), Faults()
    terms = table.convert(names, reader, faults)
    numbers = {estimates: table.numbers(estimates, faults)}
    errors = table.find(*_SE)
    if errors is not None and any(table.columns[errors]):
        numbers[errors] = table.numbers(errors, faults)
    rows: dict[int, int] = {}
    for r, (term, number) in enumerate(zip(terms.tolist(), table.row_numbers, strict=True)):
        if term == _REFERENCE:
            if abs(numbers[estimates][r]) > 0:
                faults.add(number, table.header[names], _NOT_ZERO)
        elif term >= 0 and rows.setdefault(int(term), r) != r:
            first = table.row_numbers[rows[int(term)]]
            faults.add(number, table.header[names], f"row {first} has this term too. Delete one.")
        elif term >= 0:
            for column, values in numbers.items():
                if np.isnan(values[r]) and not faults.has(number, table.header[column]):
                    faults.add(number, table.header[column], "there is no number. Fill it in.")
                elif column == errors and values[r] < 0:
                    faults.add(number, table.header[column], "this cannot be negative.")
    faults.check()
    if missing := [f"'{term}'" for k, term in enumerate(reader.terms) if k not in rows]:
        raise InputError(
            f"there is no row for {', '.join(missing)}. Add each, with 0 for no effect.", "term"
        )
    order = [rows[k] for k in range(len(reader.terms))]
    se = numbers[errors][order] if errors is not None and errors in numbers else None
    return Weights(numbers[estimates][order], se)


_REFERENCE = -1
_NOT_ZERO = (
    "this is the factor's first level, the reference, whose weight is 0. "
    "Put the level that the source used as its reference first in the study."
)


class _TermReader:
    """Reads a term's name as its position, with factors and levels spelt as in any table."""

    def __init__(self, study: Study):
        coding = Coding(study)
        self.terms = coding.terms
        self._positions = {fold(term): k for k, term in enumerate(self.terms)}
        self._factors = {
            name_key(name): CellMatcher(factor, "design")
            for factor in study.factors
            for name in column_names(study, factor)
        }
        self._references = {
            fold(f"{f.id}={f.level_names[0]}") for f in coding.factors if f.coding == "levels"
        }

    def __call__(self, cell: str) -> int:
        if fold(cell) in self._positions:
            return self._positions[fold(cell)]
        whole = self._spellings(cell)
        if self._references.intersection(whole):
            return _REFERENCE
        # A level may hold a colon itself, so each colon is tried as the one between two factors.
        for colon in list(re.finditer("[:×*]", cell))[:10]:
            halves = self._spellings(cell[: colon.start()]), self._spellings(cell[colon.end() :])
            for a, b in product(*halves):
                whole += [f"{a}:{b}", f"{b}:{a}"]
        for spelling in whole:
            if spelling in self._positions:
                return self._positions[spelling]
        raise InputError(f"{shown(cell)} is not a term. {choices_hint(cell[:300], self.terms)}")

    def _spellings(self, text: str) -> list[str]:
        """How the study would write this term of one factor, if it is one."""
        if fold(text) in _CONSTANT:
            return ["constant"]
        name, equals, level = (part.strip() for part in text.partition("="))
        if name_key(name) == "option":
            return [fold(f"option={level}")]
        square = re.search(r"\s*(\^\s*2|²)$", name)
        matcher = self._factors.get(name_key(name[: square.start()] if square else name))
        if matcher is None:
            return []
        factor = matcher.factor
        if not equals:
            return [fold(factor.id + ("^2" if square else ""))]
        try:
            return [fold(f"{factor.id}={level_name(factor.level_of(matcher.value(level)))}")]
        except InputError:
            return []

"""The weights table: a published model, or the prior of a design."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from panelwise.files.covariance import read_covariance
from panelwise.files.factors import require_columns
from panelwise.files.faults import Faults
from panelwise.files.tables import Table, is_unknown
from panelwise.files.terms import NO_WEIGHT, TermReader
from panelwise_design import Coding, InputError, Study, Weights
from panelwise_design.arrays import Floats
from panelwise_design.weights import on_asked_levels, with_covariance

_TERM = ("term", "parameter")
_ESTIMATE = ("estimate", "weight", "coefficient")
_ROBUST_SE = ("rob std err", "rob s e", "rob se", "robust se")
_SE = ("se", *_ROBUST_SE, "std error", "standard error", "std err", "s e")
_NOT_ZERO = (
    "this is the factor's first level, the reference, whose weight is 0. "
    "Put the level that the source used as its reference first in the study."
)


@dataclass(frozen=True)
class _Source:
    weights: Weights
    reader: TermReader
    own_names: dict[str, int]
    """The position of each term under the name that the source's program gave it."""

    def position(self, name: str) -> int:
        return self.own_names[name] if name in self.own_names else self.reader(name)


def read_weights(study: Study, table: Table, covariance: Table | None = None) -> Weights:
    """The table may also have the terms that the study would have without its knockouts."""
    whole, source = _either_source(study, table)
    weights, terms = source.weights, source.reader.terms
    if covariance is not None:
        se = 0.0 if weights.se is None else weights.se
        fixed = np.flatnonzero((weights.estimate == 0) & (se == 0)).tolist()
        matrix = read_covariance(covariance, terms, source.position, fixed)
        weights = with_covariance(weights, matrix, terms)
    return weights if whole is study else on_asked_levels(weights, Coding(whole), Coding(study))


def _either_source(study: Study, table: Table) -> tuple[Study, _Source]:
    try:
        return study, _read_source(study, table)
    except InputError:
        if study.knockouts:
            whole = study.model_copy(update={"knockouts": ()})
            with suppress(InputError):
                return whole, _read_source(whole, table)
        raise


def _read_source(study: Study, table: Table) -> _Source:
    """Every term must be there: one left out is more often a slip than a weight of zero."""
    table = table.headed_by([*_TERM, *_ESTIMATE, *_SE])
    # R writes the names of the rows under an empty header.
    unnamed = table.header.index("") if "" in table.header else None
    if unnamed is not None and table.find(*_TERM) is None:
        names, (estimates,) = unnamed, require_columns(table, [_ESTIMATE])
    else:
        names, estimates = require_columns(table, [_TERM, _ESTIMATE])
    reader, faults, errors = TermReader(study), Faults(), table.find(*_SE)
    numbers = {estimates: table.numbers(estimates, faults)}
    fixed = np.zeros(len(table), dtype=bool)
    if errors is not None:
        # Apollo lists the parameters that were fixed, such as the reference's, with NA as error.
        fixed = (numbers[estimates] == 0) & np.equal(table.columns[errors], "NA")
        if not all(map(is_unknown, table.columns[errors])):
            numbers[errors] = np.where(fixed, 0.0, table.numbers(errors, faults))
    of_free = faults.only(table.numbered(~fixed))
    terms = np.nan_to_num(table.convert(names, reader, of_free), nan=NO_WEIGHT - 1)
    rows = _rows_of_terms(table, names, terms.astype(int).tolist(), numbers, faults)
    faults.check()
    if missing := [f"'{term}'" for k, term in enumerate(reader.terms) if k not in rows]:
        raise InputError(
            f"there is no row for {', '.join(missing)}. Add each, with 0 for no effect.", "term"
        )
    order = [rows[k] for k in range(len(reader.terms))]
    own = table.columns[next(c for c in (unnamed, table.find(_TERM[1]), names) if c is not None)]
    return _Source(
        Weights(*(column[order] for column in numbers.values())),
        reader,
        {name: max(int(term), NO_WEIGHT) for name, term in zip(own, terms, strict=True)},
    )


def _rows_of_terms(
    table: Table, names: int, terms: Sequence[int], numbers: dict[int, Floats], faults: Faults
) -> dict[int, int]:
    """`numbers` has the column of the estimates, and perhaps then that of their errors."""
    rows: dict[int, int] = {}
    estimates = next(iter(numbers))
    for r, (term, number) in enumerate(zip(terms, table.row_numbers, strict=True)):
        if term == NO_WEIGHT:
            if abs(numbers[estimates][r]) > 0:
                faults.add(number, table.header[names], _NOT_ZERO)
        elif term >= 0 and rows.setdefault(term, r) != r:
            first = table.row_numbers[rows[term]]
            faults.add(number, table.header[names], f"row {first} has this term too. Delete one.")
        elif term >= 0:
            for column, values in numbers.items():
                if np.isnan(values[r]) and not faults.has(number, table.header[column]):
                    faults.add(number, table.header[column], "there is no number. Fill it in.")
                elif column != estimates and values[r] < 0:
                    faults.add(number, table.header[column], "this cannot be negative.")
    return rows

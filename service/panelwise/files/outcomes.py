"""Read a table of cases with an outcome. It needs no server."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import ValidationError

from panelwise.files.faults import Faults
from panelwise.files.labels import label_key, natural_order
from panelwise.files.tables import Table, is_unknown, name_key
from panelwise_analysis.models.model import Note
from panelwise_analysis.rules.cases import Cases
from panelwise_analysis.rules.making import check_classes, rule_from_cases
from panelwise_analysis.rules.options import RuleOptions
from panelwise_analysis.rules.rule import Rule
from panelwise_design import Factor, InputError, limits
from panelwise_design.arrays import Bools, Floats, Progress, no_progress
from panelwise_design.cells import YES_NO_WORDS, CellMatcher, shown
from panelwise_design.notation import Notation

MOST_CELLS = 1_000_000
MOST_CLASSES = 12
_MOST_LEVELS = 30
_ANY_NUMBER = (-1e15, 1e15)
_IDENTIFIERS = {"id", "mrn", "bsn", "unnamed: 0", "rownames"}
_IDENTIFIERS_IF_DISTINCT = {"nr", "no", "number", "nummer", "row", "case", "patient", "record"}


@dataclass(frozen=True)
class CaseTable:
    cases: Cases
    outcome: str
    held_out: Bools | None
    """(N,) the rows that a `split` column marks as test."""
    notes: tuple[Note, ...]
    """What was left out, and why."""

    def rule(self, options: RuleOptions, title: str, progress: Progress = no_progress) -> Rule:
        cases, out = self.cases, self.held_out
        training, test = (cases, None) if out is None else (cases.subset(~out), cases.subset(out))
        rule = rule_from_cases(training, options, test=test, title=title, progress=progress)
        return rule.model_copy(update={"outcome": self.outcome})


def read_case_table(
    table: Table,
    outcome: str,
    positive: str | None = None,
    *,
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
) -> CaseTable:
    """Every other column is a cue, but for `split` and those that identify a case."""
    table = table.headed_by([outcome])
    at = table.require(outcome)
    classes, known, notes = _read_outcome(table, at, positive)
    kept = ~np.isnan(known)
    split, held_out = _read_split(table, kept)
    skipped, as_text = (
        {at, split, *map(table.require, ignore)},
        set(map(table.require, categorical)),
    )
    found: dict[str, tuple[Factor, Floats]] = {}
    left_out, faults = [], Faults()
    for column, name in enumerate(table.header):
        if column in skipped or table.find(name) not in (column, None):
            continue
        cue = _read_cue(table, column, column in as_text, kept, faults)
        if isinstance(cue, str):
            left_out.append(f"{shown(name) if name else 'a column'} ({cue})")
        else:
            found[name] = cue
    faults.check()
    if not found:
        raise InputError(f"no column can be a cue. {'; '.join(left_out)}".strip(), "cues")
    if len(found) > limits.FACTORS or len(found) * kept.sum() > MOST_CELLS:
        raise InputError(
            f"a table may have {limits.FACTORS} cues and {MOST_CELLS:,} cells. "
            "Leave out some columns, or take a sample of the rows."
        )
    if left_out:
        notes.append(Note(code="not_cues", text=f"Not used as cues: {'; '.join(left_out)}."))
    if held_out is not None:
        text = f"The {held_out.sum()} cases that the column 'split' marks as test are held out."
        notes.append(Note(code="split", text=text))
    cues, columns = zip(*found.values(), strict=True)
    cases = Cases(cues, classes, np.column_stack(columns), known[kept].astype(np.int64))
    check_classes(cases)
    return CaseTable(cases, table.header[at], held_out, tuple(notes))


def _levels(cells: Sequence[str]) -> tuple[list[str], Floats]:
    """The distinct labels in natural order, and (N,) each cell's position among them."""
    keys = {cell: label_key(cell) for cell in dict.fromkeys(cells) if not is_unknown(cell)}
    meanings = {cell: YES_NO_WORDS.get(key) for cell, key in keys.items()}
    if len(keys) > 2 and None not in meanings.values():
        keys = {cell: "yes" if meaning else "no" for cell, meaning in meanings.items()}
    # A whole number reads best without the `.0` that some programs write.
    names = {key: key if key.isdigit() else cell for cell, key in reversed(keys.items())}
    position = {key: p for p, key in enumerate(sorted(names, key=natural_order))}
    values = [position[keys[cell]] if cell in keys else math.nan for cell in cells]
    return [names[key] for key in position], np.array(values, dtype=float)


def _factor(name: str, **fields: Any) -> Factor:
    try:
        return Factor(id=name, **fields)
    except ValidationError:
        raise InputError(
            "its name or a value is too long, too large or holds a control character. "
            "Shorten it, or leave the column out.",
            shown(name),
        ) from None


def _read_outcome(
    table: Table, column: int, positive: str | None
) -> tuple[tuple[str, ...], Floats, list[Note]]:
    name = table.header[column]
    labels, known = _levels(table.columns[column])
    listed, notes = ", ".join(map(shown, labels[:MOST_CLASSES])), []
    if not 2 <= len(labels) <= MOST_CLASSES:
        message = f"an outcome needs 2 to {MOST_CLASSES} classes, and this has {len(labels)}."
        raise InputError(f"{message} Is it the right column?", name)
    outcome = _factor(name, levels=labels)
    if blank := int(np.isnan(known).sum()):
        notes.append(Note(code="no_outcome", text=f"Left out: {blank} rows without an outcome."))
    if positive is None:
        if len(labels) == 2:
            raise InputError(
                f"name the value that counts as positive: one of {listed}.", "positive"
            )
        return outcome.level_names, known, notes
    try:
        chosen = int(CellMatcher(outcome, "answer").value(positive))
    except InputError:
        message = f"{shown(positive)} is not in the column {shown(name)}. Use one of {listed}."
        raise InputError(message, "positive") from None
    negative = labels[1 - chosen] if len(labels) == 2 else f"not {labels[chosen][:290]}"
    if len(labels) > 2:
        text = f"Of the classes {listed}, all but {shown(labels[chosen])} count as negative."
        notes.append(Note(code="merged", text=text))
    return (negative, labels[chosen]), np.where(np.isnan(known), np.nan, known == chosen), notes


def _read_split(table: Table, kept: Bools) -> tuple[int | None, Bools | None]:
    if (column := table.find("split")) is None:
        return None, None
    parts = np.array([label_key(cell) for cell in table.columns[column]])[kept]
    if not {"train", "test"} & set(parts):
        return None, None
    if not set(parts) <= {"train", "test"}:
        raise InputError("write 'train' or 'test' in every row, or delete the column.", "split")
    return column, parts == "test" if len(set(parts)) == 2 else None


def _read_cue(
    table: Table, column: int, as_text: bool, kept: Bools, faults: Faults
) -> tuple[Factor, Floats] | str:
    """The cue and its values, or why the column is no cue."""
    name, cells = table.header[column], np.array(table.columns[column], dtype=object)[kept]
    distinct = {cell for cell in set(cells) if not is_unknown(cell)}
    last_word = name_key(name).rpartition(" ")[2]
    if not name:
        return "it has no name"
    if {last_word, name_key(name)} & _IDENTIFIERS or (
        last_word in _IDENTIFIERS_IF_DISTINCT and len(distinct) == len(cells)
    ):
        return "it identifies cases"
    numbers = sum(Notation(comma="decimal").number(cell) is not None for cell in distinct)
    # Among many numbers, a cell such as `<5` or `12o` is a fault to mend and not a level.
    if not as_text and (numbers == len(distinct) or (numbers > 5 and numbers >= len(distinct) / 2)):
        values = table.numbers(column, faults)[kept]
        seen = np.unique(values[~np.isnan(values)])
        if len(seen) < 2:
            return "it does not vary"
        if len(values) > 20 and (np.diff(values) == 1).all():
            return "it numbers the rows"
        if seen.tolist() == [0, 1]:
            return _factor(name, levels=("0", "1")), values
        return _factor(
            name, levels=_round_range(seen), coding="linear", accepts=_ANY_NUMBER
        ), values
    labels, values = _levels(cells.tolist())
    if len(labels) < 2:
        return "it does not vary"
    if len(labels) > min(_MOST_LEVELS, max(len(cells) // 2, 3)):
        return "it has too many different texts"
    return _factor(name, levels=labels), values


def _round_range(seen: Floats) -> tuple[float, float]:
    """Rounded outwards, so that a rule does not hold the oldest patient's exact age."""
    digits = -math.floor(math.log10(min(max(seen[-1] - seen[0], 1e-300), 1e300) / 2))
    low, high = np.floor(seen[0] * 10.0**digits), np.ceil(seen[-1] * 10.0**digits)
    return round(float(low) / 10.0**digits, digits), round(float(high) / 10.0**digits, digits)

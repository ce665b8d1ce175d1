"""Read a table of cases with an outcome. It needs no server."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from pydantic import ValidationError

from panelwise.files.faults import Faults
from panelwise.files.identifiers import look_like_identifiers, named_as_identifier
from panelwise.files.labels import label_key, natural_order
from panelwise.files.tables import Table, is_unknown
from panelwise_analysis.models.notes import Note
from panelwise_analysis.rules.cases import LabelledCases
from panelwise_analysis.rules.making import check_classes, rule_from_cases
from panelwise_analysis.rules.options import RuleOptions
from panelwise_analysis.rules.rule import Rule
from panelwise_design import Factor, InputError, limits
from panelwise_design.arrays import Bools, Floats, Progress, no_progress
from panelwise_design.cells import SPELLINGS, YES_NO_WORDS, CellMatcher, shown
from panelwise_design.folding import fold
from panelwise_design.notation import Notation, gestational_ages

MOST_CELLS = 1_000_000
MOST_CLASSES = 12
_MOST_LEVELS = 30
_ANY_NUMBER = (-1e15, 1e15)
_YES_AND_NO = [[w for w, meant in YES_NO_WORDS.items() if meant is yes] for yes in (True, False)]
_IDENTIFIES = "it identifies cases"
_PLACEHOLDER = re.compile(
    r"-+|n[./]? ?(d|a|v\.?t)\.?|#n/[ab]|missing|not (done|measured|tested|known)"
)
"""What people write where there is no value. A dash may as well mean negative."""


@dataclass(frozen=True)
class CaseTable:
    cases: LabelledCases
    outcome: str
    held_out: Bools | None
    """(N,) the rows that a `split` column marks as test."""
    notes: tuple[Note, ...]
    """What was left out, and why."""
    identifiers: tuple[str, ...] = ()
    """The columns that were left out only because they seem to identify cases."""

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
    keep: Sequence[str] = (),
) -> CaseTable:
    """Every other column is a cue, but for `split` and those that seem to identify a case.

    `keep` names columns that only seem to.
    """
    table = table.headed_by([outcome])
    at = table.require(outcome)
    classes, known, notes = _read_outcome(table, at, positive)
    kept = ~np.isnan(known)
    split, held_out = _read_split(table, kept)
    skipped = {at, split, *map(table.require, ignore)}
    as_text, wanted = set(map(table.require, categorical)), set(map(table.require, keep))
    found: dict[str, tuple[Factor, Floats]] = {}
    left_out, identifiers, faults = [], [], Faults()
    for column, name in enumerate(table.header):
        if column in skipped or table.find(name) not in (column, None):
            continue
        cue = _read_cue(table, column, kept, faults, column in as_text, column in wanted)
        if isinstance(cue, str):
            left_out.append(f"{shown(name) if name else 'a column'} ({cue})")
            identifiers += [name] * (cue == _IDENTIFIES)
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
        notes.append(Note.of("not_cues", columns=tuple(left_out)))
    if held_out is not None:
        notes.append(Note.of("split", count=int(held_out.sum())))
    cues, columns = zip(*found.values(), strict=True)
    cases = LabelledCases(cues, classes, np.column_stack(columns), known[kept].astype(np.int64))
    check_classes(cases)
    return CaseTable(cases, table.header[at], held_out, tuple(notes), tuple(identifiers))


def _levels(cells: Sequence[str]) -> tuple[list[str], Floats]:
    """The distinct labels in natural order, and (N,) each cell's position among them."""
    counts = Counter(cell for cell in cells if not is_unknown(cell))
    keys = {cell: label_key(cell) for cell in sorted(counts, key=lambda c: (counts[c], c))}
    with_point = {f"{key}.": key for key in keys.values() if not key.endswith(".")}
    keys = {cell: with_point.get(key, key) for cell, key in keys.items()}
    for same in (*SPELLINGS, *_YES_AND_NO):
        # Letters alone may be wards or grades, so they join only a word that is there too.
        if words := [key for key in keys.values() if key in same and len(key) > 1]:
            keys = {cell: words[-1] if key in same else key for cell, key in keys.items()}
    # The commonest spelling names a level, but without the `.0` that some programs write.
    names = {k: k if k.isdigit() else cell for cell, k in keys.items() if label_key(cell) == k}
    position = {key: p for p, key in enumerate(sorted(names, key=natural_order))}
    values = [position[keys[cell]] if cell in keys else math.nan for cell in cells]
    return [names[key] for key in position], np.array(values, dtype=float)


def _placeholders(cells: Sequence[str]) -> set[str]:
    """Beside a `+`, a dash is a level."""
    distinct = {cell for cell in set(cells) if not is_unknown(cell)}
    signs = any("+" in cell for cell in distinct)
    return {
        c for c in distinct if _PLACEHOLDER.fullmatch(fold(c)) and not (signs and fold(c) == "-")
    }


def _refuse(table: Table, column: int, strays: set[str], why: str, faults: Faults) -> None:
    for row, cell in zip(table.row_numbers, table.columns[column], strict=True):
        if cell in strays:
            faults.add(row, table.header[column], f"{shown(cell)} {why}")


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
    faults, why = Faults(), "is no outcome. Empty the cell, or write out what it means."
    _refuse(table, column, _placeholders(table.columns[column]), why, faults)
    faults.check()
    labels, known = _levels(table.columns[column])
    listed, notes = ", ".join(map(shown, labels[:MOST_CLASSES])), []
    if not 2 <= len(labels) <= MOST_CLASSES:
        message = f"an outcome needs 2 to {MOST_CLASSES} classes, and this has {len(labels)}."
        raise InputError(f"{message} Is it the right column?", name)
    outcome = _factor(name, levels=labels)
    if blank := int(np.isnan(known).sum()):
        notes.append(Note.of("no_outcome", count=blank))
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
        notes.append(Note.of("merged", classes=listed, positive=shown(labels[chosen])))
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
    table: Table, column: int, kept: Bools, faults: Faults, as_text: bool, wanted: bool
) -> tuple[Factor, Floats] | str:
    """The cue and its values, or why the column is no cue."""
    name, cells = table.header[column], list(compress(table.columns[column], kept))
    if not name:
        return "it has no name"
    counts = Counter(cell for cell in cells if not is_unknown(cell))
    identifies = not wanted and named_as_identifier(name, len(counts) == len(cells))
    weeks = gestational_ages(counts)
    texts = {c for c in counts if c not in weeks and Notation(comma="decimal").number(c) is None}
    numbers, in_texts = len(counts) - len(texts), sum(counts[cell] for cell in texts)
    remedy = "Empty the cell if the value is unknown, or name the column as categorical."
    # Among numbers, a cell such as `<5`, `-` or `12o` is a fault to mend and not a level.
    if as_text or (
        texts and (numbers < 2 or (numbers < len(texts) and 2 * in_texts > counts.total()))
    ):
        labels, values = _levels(cells)
        if len(labels) < 2:
            return "it does not vary"
        if len(labels) > min(_MOST_LEVELS, max(len(cells) // 2, 3)):
            return "it has too many different texts"
        if identifies:
            return _IDENTIFIES
        if not as_text:
            _refuse(table, column, _placeholders(cells), f"may be no value. {remedy}", faults)
        return _factor(name, levels=labels), values
    if identifies:
        return _IDENTIFIES
    if texts:
        _refuse(table, column, texts, f"is not a number. {remedy}", faults)
        return "it holds text"
    values = table.numbers(column, faults, weeks)[kept]
    seen = np.unique(values[~np.isnan(values)])
    if len(seen) < 2:
        return "it does not vary"
    if not wanted and look_like_identifiers(values):
        return _IDENTIFIES
    if seen.tolist() == [0, 1]:
        return _factor(name, levels=("0", "1")), values
    line = {"levels": _round_range(seen), "coding": "linear", "accepts": _ANY_NUMBER}
    return _factor(name, **line, unit="weeks" if weeks else ""), values


def _round_range(seen: Floats) -> tuple[float, float]:
    """Rounded outwards by up to a tenth, so that no rule holds the oldest patient's age."""
    tenth = min(max(seen[-1] - seen[0], 1e-300), 1e300) / 10
    power = math.floor(math.log10(tenth))
    step = max((n for n in (2, 5) if n * 10.0**power <= tenth), default=1) * 10.0**power
    low, high = math.floor(round(seen[0] / step, 9)), math.ceil(round(seen[-1] / step, 9))
    return round(low * step, -power), round(high * step, -power)

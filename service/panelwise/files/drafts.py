"""A first study, drafted from a table of answers."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import numpy as np

from panelwise.files.beside_answers import empty_cells
from panelwise.files.faults import Faults
from panelwise.files.kinds import drafted_answers
from panelwise.files.kinds.layout import Drafted, Found
from panelwise.files.labels import natural_order, number_labels, read_labels
from panelwise.files.studies import write_study
from panelwise.files.tables import Table, name_key
from panelwise_design import InputError, Study, limits, parse_study
from panelwise_design.arrays import Ints
from panelwise_design.cells import YES_NO_WORDS, shown
from panelwise_design.folding import fold
from panelwise_design.notation import Notation, gestational_ages, split_unit
from panelwise_design.validation import RESERVED_IDS

_NOT_FACTORS = (
    *RESERVED_IDS,
    "seconds",
    "simulated",
    "comment",
    "group",
    "position",
    "",
    "pilot",
    "excluded",
    "repeat",
    "cannot judge",
)
_COUNTER = re.compile(
    r"(vignette?|case|casus|item|question|vraag|task|trial|profile|(choice )?(set|situation)|row|"
    r"record|order|round|version|scenario|patient|respondent|resp|obs|alt|q|)"
    r" ?(id|nr|no|num|number|nummer|index|#|)"
)
_MOST_NUMERIC_LEVELS = 6


@dataclass(frozen=True)
class Draft:
    study: Study
    notes: tuple[str, ...]
    """What was guessed or left out, for the author to check."""

    def text(self) -> str:
        lines = (" ".join(note.split()) for note in self.notes)
        return "".join(f"# {line}\n" for line in lines) + write_study(self.study)


def draft_study(table: Table, *, positive: str | None = None) -> Draft:
    """`positive` is the answer that counts as yes, or on a scale the lowest that does."""
    table = table.headed_by(RESERVED_IDS)
    if (reasons := table.find("cannot_judge")) is not None:
        table = table.only(empty_cells(table, reasons))
    table.require_rows("answers")
    notes = [
        "A draft: write the title and the question, put each factor's levels in order "
        "(the first is the reference), and add directions."
    ]
    columns = [c for c, name in enumerate(table.header) if name_key(name) not in _NOT_FACTORS]
    if table.find("chosen") is not None and table.find("answer") is None:
        keys, rows = _options(table, columns)
    else:
        (keys, note), rows = _answers(table, positive), list(range(len(table)))
        notes += filter(None, [note])
    factors: list[dict[str, Any]] = []
    options = keys.get("options", 1)
    width = options if isinstance(options, int) else len(options)
    for column in columns:
        factor = _factor(table, column, rows, [f["id"] for f in factors], width)
        if isinstance(factor, str):
            notes.append(f"Left out: the column {shown(table.header[column])}, which {factor}.")
        else:
            factors.append(factor)
            notes += _stray_text(factor)
    if not factors:
        raise InputError(" ".join(["no column can be a factor.", *notes[1:]]))
    title = " ".join(PurePath(table.name).stem.split())[:64] or "study"
    study = {
        "id": _identifier(title).replace("_", "-")[:64],
        "title": title,
        "question": "Which would you choose?" if "options" in keys else "What would you decide?",
    }
    return Draft(parse_study(study | keys | {"factors": factors}), tuple(notes))


def _filled(table: Table, column: int) -> tuple[Ints, tuple[str, ...]]:
    """A row of totals or units is empty here, and would give every factor a false level."""
    faults = Faults()
    labels = read_labels(table, column, faults)
    faults.check()
    return labels


def _answers(table: Table, positive: str | None) -> Drafted:
    column = table.require("answer")
    which, words = _filled(table, column)
    drafted = drafted_answers(Found(words, np.bincount(which), table.notation(column), positive))
    if drafted is None:
        raise InputError(
            f"a study has at most {limits.ANSWERS} answers unless all are numbers, and here are "
            f"{len(words)}, such as {', '.join(map(shown, words[-10:]))}.",
            "answer",
        )
    return drafted


def _options(table: Table, columns: Sequence[int]) -> tuple[dict[str, Any], list[int]]:
    """The study's keys, and the rows with a profile. The opt-out leaves most columns empty."""
    option, names = _filled(table, table.require("option"))
    counts = np.zeros(len(names))
    for column in columns:
        counts[np.unique(option[[bool(cell) for cell in table.columns[column]]])] += 1
    keys: dict[str, Any] = {}
    if len(names) > 2 and (counts < counts.max()).sum() == 1:
        keys["opt_out"] = names[counts.argmin()]
    own = [name for name in names if name != keys.get("opt_out")]
    numbered = sorted(own, key=natural_order) == [str(j + 1) for j in range(len(own))]
    rows = [r for r, j in enumerate(option.tolist()) if names[j] in own]
    return {"options": len(own) if numbered else own} | keys, rows


def _factor(
    table: Table, column: int, rows: list[int], taken: list[str], width: int
) -> dict[str, Any] | str:
    """The factor, or why the column is none. `width` is the number of rows of one answer."""
    name, cells = table.header[column], [table.columns[column][r] for r in rows]
    level, levels = number_labels(cells)
    if "" in levels:
        first = table.row_numbers[rows[cells.index("")]]
        return f"has empty cells, first in row {first}"
    if len(levels) < 2:
        return "never varies"
    experts = table.find("expert")
    who, ids = number_labels(["" if experts is None else table.columns[experts][r] for r in rows])
    pairs = len(np.unique(who * len(levels) + level))
    if pairs == len(ids) < len(rows):
        return "describes the expert and not the scenario"
    if _only_numbers(name, levels, once_each=pairs * width == len(rows)):
        return "only numbers the cases"
    numeric = _numeric(table, column, rows, levels)
    if numeric is None and len(levels) > limits.LEVELS:
        return f"has more than {limits.LEVELS} different texts"
    own_id = name if name.isidentifier() else _identifier(name)
    while own_id in RESERVED_IDS or fold(own_id) in map(fold, taken):
        own_id += "_2"
    factor = {"id": own_id} | ({} if own_id == name else {"label": name})
    return factor | (numeric or {"levels": sorted(levels, key=_level_order)})


def _only_numbers(name: str, levels: Sequence[str], *, once_each: bool) -> bool:
    """Whole numbers under a name such as `vignette`, or 1, 2, 3, … that each expert met once."""
    found = [re.fullmatch(r"(\D*)(\d{1,9})", level) for level in levels]
    numbers = sorted(int(match[2]) for match in found if match)
    if len(numbers) < len(levels) or len({match[1] for match in found if match}) > 1:
        return False
    counts_up = numbers[0] % 100 <= 1 and numbers[-1] - numbers[0] < 1.2 * len(numbers)
    many = len(numbers) > _MOST_NUMERIC_LEVELS
    return bool(_COUNTER.fullmatch(name_key(name))) or (once_each and counts_up and many)


def _stray_text(factor: dict[str, Any]) -> list[str]:
    texts = [level for level in factor["levels"] if isinstance(level, str)]
    stray = [text for text in texts if Notation(comma="decimal").number(text) is None]
    if not 0 < 2 * len(stray) <= len(texts):
        return []
    return [f"Check: '{factor['id']}' would be numeric but for {shown(stray[0])}."]


def _level_order(level: str) -> tuple[bool, list[tuple[int, str]]]:
    return YES_NO_WORDS.get(fold(level)) is not False, natural_order(level)


def _numeric(table: Table, column: int, rows: list[int], cells: Sequence[str]) -> Any:
    """The keys of a column of numbers that share one unit or none; else None."""
    weeks = gestational_ages(cells)
    parts = [("0", "weeks") if cell in weeks else split_unit(cell) for cell in cells]
    units = {fold(unit): unit for _, unit in parts if unit}
    if len(units) > 1 or not all(re.fullmatch(r"[^\W\d]\D*|[%€°]\D*", unit) for unit in units):
        return None
    if any(Notation(comma="decimal").number(digits) is None for digits, _ in parts):
        return None
    notation, faults = table.notation(column), Faults()
    read = table.convert(
        column, lambda cell: weeks.get(cell) or notation.number(split_unit(cell)[0]) or 0, faults
    )
    faults.check()
    numbers = np.unique(read[rows])
    keys: dict[str, Any] = {"unit": next(iter(units.values()))} if units else {}
    if len(numbers) > _MOST_NUMERIC_LEVELS:
        # Too many for a weight each. A line through them takes any value between the ends.
        numbers = numbers[np.linspace(0, len(numbers) - 1, 4).round().astype(int)]
        keys["coding"] = "linear"
    return keys | {"levels": [int(n) if n.is_integer() else n for n in numbers.tolist()]}


def _identifier(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    words = re.sub(r"[^a-z0-9]+", "_", plain).strip("_")
    return words if words[:1].isalpha() else f"x_{words}".rstrip("_")

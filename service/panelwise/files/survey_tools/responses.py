"""Read a wide export, a row for each respondent and a column for each scenario, as answers."""

import html
import math
import re
from dataclasses import dataclass

import numpy as np

from panelwise.files.answers import read_groups
from panelwise.files.beside_answers import Further
from panelwise.files.designs import NumberedDesign
from panelwise.files.faults import Faults, name_rows
from panelwise.files.kinds import layout_of
from panelwise.files.kinds.layout import Codes, Reader
from panelwise.files.labels import label_key, read_labels, read_marks
from panelwise.files.survey_tools.consent import without_consent
from panelwise.files.survey_tools.further import column_name, further_places
from panelwise.files.survey_tools.respondents import ID_COLUMNS, find_respondents, refuse_personal
from panelwise.files.tables import Table, is_unknown
from panelwise_analysis.data.answers import Answers
from panelwise_design import InputError, Study
from panelwise_design.arrays import Bools, Floats, Ints
from panelwise_design.cells import shown
from panelwise_design.folding import fold

# `scenario_7` or `S07`; or, in an export with labels, `Scenario 7.` and then the question's text.
_SCENARIO = re.compile(r"(?:scenario|s)[ _]?(\d{1,9})([.:](?:\D.*)?)?")
_REDCAP_REPEATS = ("redcap_repeat_instance", "redcap_event_name", "Repeat Instance", "Event Name")
_SKIPPED = ("-99", "no answer", "geen antwoord")


@dataclass(frozen=True)
class Responses:
    answers: Answers
    scenario: Ints
    """(N,) each answer's position in the design."""
    row_numbers: list[int]
    """(N,) in the user's file."""
    notes: tuple[str, ...]
    """What was left out, and why."""
    further: Further


def read_responses(
    study: Study,
    design: NumberedDesign,
    table: Table,
    *,
    yes: str | None = None,
    no: str | None = None,
    codes: str | None = None,
    columns: str | None = None,
    expert: str | None = None,
    group: str | None = None,
    consent: str | None = None,
) -> Responses:
    """Qualtrics, REDCap or LimeSurvey.

    `columns` says where the scenarios are, if not in `scenario_1`, `scenario_2`, …: as a pattern
    (`Q{}`), a range (`Q3:Q37`) or a list (`Q3,Q5,Q6`). `consent` names the column of consent.
    """
    refuse_personal(group)
    usual = [f"{prefix}{n}" for n in design.numbers for prefix in ("scenario ", "s")]
    table = table.headed_by([*ID_COLUMNS[:-1], *usual, *_listed(columns or "", design)])
    places = _given_columns(table, design, columns) if columns else _usual_columns(table, design)
    layout, named = layout_of(study), Codes(yes, no, codes)
    read = _or_skipped(layout.answer_reader(named, table.grid.notation))
    table, id_column, notes = find_respondents(table, expert, list(places.values()), read)
    # Again, since a column without a name may have gone with the rows that were left out.
    places = _given_columns(table, design, columns) if columns else _usual_columns(table, design)
    if id_column in places.values():
        raise InputError("no column tells the experts apart. Add one called 'expert'.", "expert")
    faults = Faults()
    choices, further = _read_places(study, table, design, places, named, faults), {}
    for question in study.question_ids[1:]:
        if own := further_places(study, question, table, design):
            asked = study.asking(question)
            further[question] = _read_places(asked, table, design, own, Codes(yes, no), faults)
            if lone := np.count_nonzero(np.isnan(choices) & ~np.isnan(further[question])):
                notes.append(
                    f"Left out, as the main one was skipped: {lone} answer(s) to “{asked.question}”"
                )
        else:
            example = column_name(study, question, design.numbers[0])
            notes.append(f"No column such as {example} holds “{study.asking(question).question}”")
    answered = np.asarray(~np.isnan(choices).all(axis=1))
    _check_blocks(table, design, places, answered)
    counted = faults.only(table.numbered(answered))
    who, ids = read_labels(table, id_column, counted)
    refused = without_consent(study, table, who, consent, (yes, no), faults)
    reasons = {"for lack of consent": refused}
    for mark in ("pilot", "excluded"):
        reasons[f"as '{mark}'"] = np.isin(who, who[read_marks(table, table.find(mark), faults)])
    for reason, left_out in reasons.items():
        if numbers := table.numbered(answered & left_out):
            notes.append(f"Left out {reason}: {name_rows(numbers)}.")
            choices[left_out] = np.nan
    _check_answered_once(table, id_column, who, ~np.isnan(choices), faults)
    groups = None if group is None else read_groups(study, table, group, who, counted)
    simulated = bool(read_marks(table, table.find("simulated"), faults).any())
    faults.check()
    rows, scenario = np.nonzero(~np.isnan(choices))
    if not len(rows):
        raise InputError(" ".join(["the export holds no answers. Export it again later.", *notes]))
    answers = Answers(
        values=study.values(design.design.levels[scenario]),
        choice=study.kind.choices_of(choices[rows, scenario]),
        number=study.kind.numbers_of(choices[rows, scenario]),
        expert=who[rows],
        expert_ids=ids,
        groups=groups,
        simulated=simulated,
    ).subset(np.arange(len(rows)))
    unfinished = np.bincount(answers.expert) < np.bincount(design.design.block).min()
    if unfinished.any():
        notes.append(f"{unfinished.sum()} expert(s) did not finish. Their answers are kept.")
    also = {question: given[rows, scenario] for question, given in further.items()}
    numbers = [table.row_numbers[r] for r in rows.tolist()]
    return Responses(answers, scenario, numbers, tuple(notes), also)


def _read_places(
    study: Study,
    table: Table,
    design: NumberedDesign,
    places: dict[int, int],
    codes: Codes,
    faults: Faults,
) -> Floats:
    """(rows, scenarios) the answers to one question, with NaN where there is none."""
    layout, cells = layout_of(study), {c for own in places.values() for c in table.columns[own]}
    layout.check_cells(cells, codes, exported=True)
    read = _or_skipped(layout.answer_reader(codes, table.grid.notation.shown_by(cells)))
    given = np.full((len(table), len(design.numbers)), np.nan)
    for s, column in places.items():
        given[:, s] = table.convert(column, read, faults)
    return given


def _check_blocks(
    table: Table, design: NumberedDesign, places: dict[int, int], answered: Bools
) -> None:
    """Some surveys show each block's first scenario under one name, which here means just one."""
    if (column := table.find("block")) is None:
        return
    seen = {label_key(table.columns[column][r]) for r in np.flatnonzero(answered).tolist()} - {""}
    if design.design.block.any() and len(seen) > len(set(design.design.block[list(places)])):
        raise InputError(
            "experts of several blocks answered in the same columns. Give each scenario of the "
            "design a column of its own.",
            "block",
        )


def _check_answered_once(
    table: Table, id_column: int, who: Ints, answered: Bools, faults: Faults
) -> None:
    """A scenario answered on two rows shows a copied row, or a column that is not the id."""
    occasions = [table.columns[c] for c in map(table.find, _REDCAP_REPEATS) if c is not None]
    seen: dict[object, Bools] = {}
    for r, key in enumerate(zip(who.tolist(), *occasions, strict=True)):
        before = seen.get(key, np.zeros_like(answered[r]))
        if (before & answered[r]).any() and table.columns[id_column][r]:
            message = (
                "an earlier row with this id answers the same scenarios. Delete one, or name the "
                "column that tells experts apart, as with `expert`."
            )
            faults.add(table.row_numbers[r], table.header[id_column], message)
        seen[key] = before | answered[r]


def _or_skipped(reader: Reader) -> Reader:
    def read(cell: str) -> float:
        try:
            return reader(html.unescape(cell) if "&" in cell and ";" in cell else cell)
        except InputError:
            if is_unknown(cell) or label_key(cell) in _SKIPPED:
                return math.nan
            raise

    return read


def _usual_columns(table: Table, design: NumberedDesign) -> dict[int, int]:
    """For each scenario that was asked, its column."""
    positions = {number: s for s, number in enumerate(design.numbers)}
    places: dict[int, int] = {}
    for column, name in enumerate(table.header):
        if not (match := _SCENARIO.fullmatch(fold(name))):
            continue
        if (s := positions.get(int(match[1]))) is None:
            message = "the design has no such scenario. Give the design that was asked."
            raise InputError(message, shown(name)[1:-1])
        if places.setdefault(s, column) != column:
            raise InputError(f"two columns hold scenario {design.numbers[s]}. Delete one.")
    # A survey may ask one block only, but not part of one.
    block = design.design.block
    asked = np.isin(block, block[list(places)]) if places else np.ones(len(block), dtype=bool)
    if missing := [
        str(design.numbers[s]) for s in np.flatnonzero(asked).tolist() if s not in places
    ]:
        raise InputError(
            f"there is no column for scenario {', '.join(missing[:10])}"
            f"{', …' if len(missing) > 10 else ''}. Call it scenario_{missing[0]}, or say where "
            "the scenarios are, as with `columns=Q3:Q37` or `columns=Q{}`.",
            "columns",
        )
    return places


def _listed(columns: str, design: NumberedDesign) -> list[str]:
    if "{}" in columns:
        return [columns.replace("{}", str(n)) for n in design.numbers]
    return [name.strip() for name in re.split("[,:]", columns) if name.strip()]


def _given_columns(table: Table, design: NumberedDesign, columns: str) -> dict[int, int]:
    places = [table.require(name) for name in _listed(columns, design)]
    if ":" in columns and "{}" not in columns and len(places) == 2:
        places = list(range(places[0], places[1] + 1))
    if not len(places) == len(set(places)) == len(design.numbers):
        raise InputError(
            f"this names {len(set(places))} columns and the design has {len(design.numbers)} "
            "scenarios. Name one for each, in the design's order.",
            "columns",
        )
    return dict(enumerate(places))

"""Add answers from a table."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
from sqlalchemy import ColumnElement, insert, select
from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.database.shelves import Shelf
from panelwise.core.database.types import Document, now
from panelwise.core.tables.experts import Answer, Expert, Showing
from panelwise.core.tables.studies import StudyRow
from panelwise.features.experts.answers import answers_with, further_answers, shown_without
from panelwise.features.experts.attributes import IMPERSONAL, by_key, spell_alike
from panelwise.features.experts.matching import (
    IF_ANOTHER,
    Given,
    Match,
    Respondent,
    find_namesakes,
    match_experts,
)
from panelwise.features.experts.schemas import Imported, Naming
from panelwise.features.experts.service import check_room
from panelwise.features.experts.shelving import shelve_experts, shelve_rounds, shelve_showings
from panelwise.features.studies.preparing import Finish
from panelwise.features.studies.versions import present_legend
from panelwise.files.answers import UNNAMED_EXPERT, AnswerTable
from panelwise.files.attributes import attribute_key
from panelwise.files.faults import Faults
from panelwise.files.labels import label_key
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.models.notes import Note
from panelwise_design import InputError, Study, limits
from panelwise_design.reasons import REASONS, Reason

_CONTRADICTS = f"this expert's stored answer to this scenario is another. {IF_ANOTHER}"
_NOT_ASKED = "this question was not asked when this scenario was. Empty the cell."
_FEWEST_ALIKE = 5
MOST_FILLED_IN = 20_000
"""An answer to a stored showing cannot wait on a shelf, so these are written at once."""


def import_answers(
    session: Session,
    row: StudyRow,
    shelf: Shelf,
    answers: Answers,
    source: AnswerTable | None = None,
    naming: Naming | None = None,
) -> Finish[Imported]:
    """Add the answers that are not there yet.

    `source` supplies row numbers, comments, and what the table says of each expert.
    """
    check_room(answers.experts)
    naming, named = naming or Naming(), source.rounds if source else None
    rounds, legend, take_rounds = shelve_rounds(session, row, shelf, named)
    numbers = named.number.tolist() if named else [len(rounds)] * len(answers)
    table = [Respondent(f"{naming.prefix or ''} {name}".lstrip()) for name in answers.expert_ids]
    positions = [] if source is None or source.reasons is None else source.reasons.tolist()
    said = _said(answers, [REASONS[r] if r >= 0 else None for r in positions])
    given = zip(zip(numbers, legend.write(answers.values), strict=True), said, strict=True)
    for n, (e, own) in enumerate(zip(answers.expert.tolist(), given, strict=True)):
        table[e].given[n] = own
    faults = Faults()
    if source:
        _read_descriptions(row.study, table, source, faults)
    panel = session.scalars(select(Expert).where(Expert.study_id == row.id)).all()
    namesakes = find_namesakes(table, panel)
    theirs = Expert.id.in_({expert.id for own in namesakes for expert in own})
    stored, wanted = _stored(session, row, theirs), set(numbers)
    in_these = {e: [id for id in own if own[id][0][0] in wanted] for e, own in stored.items()}
    compared = {e: [stored[e][id] for id in own] for e, own in in_these.items()}
    matches = match_experts(table, namesakes, compared, naming.same_experts)
    # The id of each answer's showing, by the answer's position in the table.
    ids = {n: in_these[m.expert.id][s] for m in matches if m.expert for n, s in m.same.items()}
    further = _new_further(session, row, source, ids, faults) if source and source.further else []
    for match in matches:
        if match.expert and match.new and not named:
            _check_not_earlier(match, [*stored[match.expert.id].values()], len(rounds))
        doubted = [min(match.who.given)] if match.doubt else match.contradicting
        for n in doubted:
            number = source.table.row_numbers[source.rows[n]] if source else n + 1
            faults.add(number, "expert" if match.doubt else "", match.doubt or _CONTRADICTS)
    faults.check()
    experts = [_described(match, answers.simulated) for match in matches]
    spell_alike(session, row.id, experts)
    _mark_active(matches, {n for n, _, _ in further})
    new = [e for e, m in zip(experts, matches, strict=True) if m.expert is None]
    take_experts = shelve_experts(session, row, shelf, new, [m.expert for m in matches if m.expert])
    comments = (source and source.cells("comment")) or [""] * len(answers)
    matched = list(zip(experts, matches, strict=True))
    new_ids, make_room = shelve_showings(session, shelf, rounds, matched, answers, comments)
    notes = list(source.notes) if source else []
    filling = [_further(ids, *own) for own in further if own[0] in ids]
    if len(filling) > MOST_FILLED_IN:
        raise InputError(
            f"this table adds more than {MOST_FILLED_IN:,} answers to further questions of "
            "scenarios that are stored already. Split it."
        )
    if filling:
        notes.append(
            f"{len(filling)} answer(s) to further questions were added to stored scenarios."
        )
    shelf.put(Answer, (_further(new_ids, *own) for own in further if own[0] in new_ids))
    if answers.expert_ids == (UNNAMED_EXPERT,):
        notes.append(Note.of("experts_unknown").text)
    added = len(new_ids)

    def finish(session: Session, row: StudyRow) -> Imported:
        for take in (take_experts, take_rounds, make_room):
            take(session, row)
        if filling:
            session.connection().execute(insert(Answer), filling)
        audit(session, f"imported {added} answers", row.id)
        return Imported(added=added, already_present=len(answers) - added, notes=notes)

    return finish


def _further(ids: dict[int, str], n: int, question: str, value: float) -> Document:
    return {"showing_id": ids[n], "question": question, "value": value}


def _mark_active(matches: Sequence[Match], filled_in: set[int]) -> None:
    for match in matches:
        if match.expert and not filled_in.isdisjoint(match.same):
            match.expert.active_at = now()


def _said(answers: Answers, reasons: Sequence[Reason | None]) -> list[float | Reason]:
    return [reason or given for given, reason in zip_longest(answers.given.tolist(), reasons)]


def _stored(
    session: Session, row: StudyRow, whose: ColumnElement[bool]
) -> dict[str, dict[str, Given]]:
    """Those that count, as the present study would store them, by expert and showing."""
    found = answers_with(session, row, whose, Showing.id, Showing.cannot_judge, unjudged=True)
    answers, (ids, reasons) = found.answers, found.more
    scenarios = present_legend(session, row).write(answers.values)
    asked = zip(found.round.tolist(), scenarios, strict=True)
    given = zip(asked, _said(answers, reasons), strict=True)
    stored: dict[str, dict[str, Given]] = defaultdict(dict)
    for e, id, own in zip(answers.expert.tolist(), ids, given, strict=True):
        stored[answers.expert_ids[e]][id] = own
    return stored


def _new_further(
    session: Session, row: StudyRow, source: AnswerTable, ids: dict[int, str], faults: Faults
) -> list[tuple[int, str, float]]:
    """Each answer to a further question that is not there yet, after its position in the table."""
    showings = [ids.get(n) for n in range(len(source.answers))]
    stored, new = further_answers(session, row, present_legend(session, row), showings), []
    for question, given in source.further.items():
        unasked = shown_without(session, row, question)
        for n in np.flatnonzero(~np.isnan(given) & (given != stored[question])).tolist():
            if showings[n] in unasked or not np.isnan(stored[question][n]):
                message = _NOT_ASKED if showings[n] in unasked else _CONTRADICTS
                faults.add(source.table.row_numbers[source.rows[n]], question, message)
            new.append((n, question, given.item(n)))
    return new


def _check_not_earlier(match: Match, stored: Sequence[Given], present: int) -> None:
    """A table without rounds is of the present one, unless it repeats an earlier one whole."""
    given = Counter((scenario, value) for (_, scenario), value in match.who.given.values())
    for round in {round for (round, _), _ in stored} - {present}:
        earlier = Counter((scenario, value) for (r, scenario), value in stored if r == round)
        if earlier.total() >= _FEWEST_ALIKE and earlier <= given:
            match.doubt = (
                f"these are this expert's answers of round {round}. Add a column 'round' that "
                "says in which round each answer was given."
            )


def _read_descriptions(
    study: Study, table: list[Respondent], source: AnswerTable, faults: Faults
) -> None:
    """Marks, impersonal attributes and those that the study asks. Others may be personal."""
    expert = source.answers.expert
    first = np.unique(expert, return_index=True)[1]
    for name, marked in source.marks.items():
        for n in np.flatnonzero(marked != marked[first][expert]).tolist():
            message = "this differs from the expert's first row. Mark all their rows, or none."
            faults.add(source.table.row_numbers[source.rows[n]], name, message)
        for e in np.flatnonzero(marked[first]).tolist():
            table[e].said[name] = True
    for name in dict.fromkeys((*(asked.id for asked in study.about_experts), *IMPERSONAL)):
        if (cells := source.cells(name)) is None:
            continue
        own: list[dict[str, str]] = [{} for _ in table]
        for e, cell in dict.fromkeys(zip(expert.tolist(), cells, strict=True)):
            if cell:
                own[e].setdefault(label_key(cell), cell[: limits.NAME_LENGTH])
        # A column that varies within an expert is about the scenario.
        if all(len(values) <= 1 for values in own):
            for who, values in zip(table, own, strict=True):
                if values:
                    (who.said[name],) = values.values()


def _described(match: Match, simulated: bool) -> Expert:
    """What a table has said before is not applied again: an admin may have changed it since."""
    who = match.who
    expert = match.expert or Expert(name=who.name, attributes={}, described={})
    for name, value in who.said.items():
        if expert.described.get(name) == value:
            continue
        if value is True:
            setattr(expert, name, True)
        elif name in expert.described or attribute_key(name) not in by_key(expert.attributes):
            expert.attributes = expert.attributes | {name: value}
    expert.described = expert.described | who.said
    if match.new:
        expert.reference = expert.reference or who.name
        expert.simulated, expert.active_at = expert.simulated or simulated, now()
    return expert

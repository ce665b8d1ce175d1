"""Add answers from a table."""

from collections import defaultdict

import numpy as np
from sqlalchemy import delete, exists, insert, select
from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.database.types import Document, new_id, now
from panelwise.core.tables.experts import MAIN_ANSWER, Answer, Expert, Showing
from panelwise.core.tables.studies import Round, StudyRow
from panelwise.features.experts.answers import answered
from panelwise.features.experts.attributes import IMPERSONAL, by_key, spell_alike
from panelwise.features.experts.matching import IF_ANOTHER, Given, Match, Respondent, match_experts
from panelwise.features.experts.schemas import Imported, Naming
from panelwise.features.experts.service import check_room, enlist
from panelwise.features.studies.versions import begun_round
from panelwise.files.answers import UNNAMED_EXPERT, AnswerTable
from panelwise.files.attributes import attribute_key
from panelwise.files.faults import Faults
from panelwise.files.labels import label_key
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.models.notes import Note
from panelwise_design import Study, limits
from panelwise_design.study import MAIN_QUESTION

_CONTRADICTS = f"this expert's stored answer to this scenario is another. {IF_ANOTHER}"


def import_answers(
    session: Session,
    row: StudyRow,
    answers: Answers,
    source: AnswerTable | None = None,
    naming: Naming | None = None,
) -> Imported:
    """Add the answers that are not there yet. The caller has locked the study.

    `source` supplies row numbers, comments, and what the table says of each expert.
    """
    check_room(answers.experts)
    round, naming = begun_round(session, row), naming or Naming()
    table = [Respondent(f"{naming.prefix or ''} {name}".lstrip()) for name in answers.expert_ids]
    given = zip(round.version.legend.write(answers.values), answers.given.tolist(), strict=True)
    for n, (e, own) in enumerate(zip(answers.expert.tolist(), given, strict=True)):
        table[e].given[n] = own
    faults = Faults()
    if source:
        _read_descriptions(row.study, table, source, faults)
    present = session.scalars(select(Expert).where(Expert.study_id == row.id)).all()
    matches = match_experts(table, present, _stored(session, row, round), naming.same_experts)
    for match in matches:
        doubted = [min(match.who.given)] if match.doubt else match.contradicting
        for n in doubted:
            number = source.table.row_numbers[source.rows[n]] if source else n + 1
            faults.add(number, "expert" if match.doubt else "", match.doubt or _CONTRADICTS)
    faults.check()
    experts = [_described(match, answers.simulated) for match in matches]
    spell_alike(session, row.id, experts)
    enlist(session, row, [e for e, m in zip(experts, matches, strict=True) if m.expert is None])
    comments = (source and source.cells("comment")) or [""] * len(answers)
    added = _add(session, round, list(zip(experts, matches, strict=True)), answers, comments)
    audit(session, f"imported {added} answers", row.id)
    notes = list(source.notes) if source else []
    if answers.expert_ids == (UNNAMED_EXPERT,):
        notes.append(Note.of("experts_unknown").text)
    return Imported(added=added, already_present=len(answers) - added, notes=notes)


def _stored(session: Session, row: StudyRow, round: Round) -> dict[str, list[Given]]:
    query = answered(row, Showing.expert_id, Showing.scenario, Answer.value)
    stored = defaultdict(list)
    for expert_id, scenario, choice in session.execute(query.where(Round.id == round.id)):
        stored[expert_id].append((scenario, choice))
    return stored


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


def _add(
    session: Session,
    round: Round,
    matches: list[tuple[Expert, Match]],
    answers: Answers,
    comments: list[str],
) -> int:
    run = session.connection().execute
    linked = [expert.id for expert, match in matches if match.new and expert.token]
    # A scenario that awaits an answer by link may be among these, so it is chosen again.
    awaiting = Showing.expert_id.in_(linked), Showing.round_id == round.id
    run(delete(Showing).where(*awaiting, ~exists().where(MAIN_ANSWER)))
    times = np.full(len(answers), np.nan) if answers.seconds is None else answers.seconds
    seconds = np.where(np.isnan(times), np.array(None), times).tolist()
    showings: list[Document] = []
    given: list[Document] = []
    for expert, match in matches:
        # Ids that start alike lie together in the index, which makes them quick to add and read.
        start, expert_id = new_id(), expert.id
        for position, n in enumerate(match.new, match.stored):
            id, (scenario, choice) = f"{start}-{position}", match.who.given[n]
            shown = {"id": id, "expert_id": expert_id, "position": position, "scenario": scenario}
            showings.append(shown | {"seconds": seconds[n], "comment": comments[n]})
            given.append({"showing_id": id, "value": choice})
    if showings:
        alike = {"round_id": round.id, "version_id": round.version_id, "shown_at": now()}
        run(insert(Showing).values(**alike, adaptive=answers.adaptive), showings)
        run(insert(Answer).values(question=MAIN_QUESTION), given)
    return len(showings)

"""Add answers from a table."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, count, zip_longest

import numpy as np
from sqlalchemy import delete, exists, func, insert, select, true
from sqlalchemy.orm import Session, aliased

from panelwise.core.access.audit import audit
from panelwise.core.database.types import Document, new_id, now
from panelwise.core.errors import ConflictError
from panelwise.core.tables.experts import MAIN_ANSWER, Answer, Expert, Showing
from panelwise.core.tables.studies import Round, StudyRow
from panelwise.features.experts.answers import answers_with
from panelwise.features.experts.attributes import IMPERSONAL, by_key, spell_alike
from panelwise.features.experts.further import further_answers, shown_without
from panelwise.features.experts.matching import IF_ANOTHER, Given, Match, Respondent, match_experts
from panelwise.features.experts.schemas import Imported, Naming
from panelwise.features.experts.service import check_room, enlist
from panelwise.features.studies.versions import all_rounds, begun_round, next_round, present_legend
from panelwise.files.answers import UNNAMED_EXPERT, AnswerTable
from panelwise.files.attributes import attribute_key
from panelwise.files.faults import Faults
from panelwise.files.labels import label_key
from panelwise.files.rounds import Rounds
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.models.notes import Note
from panelwise_design import Study, limits
from panelwise_design.reasons import REASONS, Reason
from panelwise_design.study import MAIN_QUESTION

_CONTRADICTS = f"this expert's stored answer to this scenario is another. {IF_ANOTHER}"
_NOT_ASKED = "this question was not asked when this scenario was. Empty the cell."
_FEWEST_ALIKE = 5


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
    naming, present = naming or Naming(), begun_round(session, row)
    named = source.rounds if source else None
    numbers = named.number.tolist() if named else [present.number] * len(answers)
    rounds = _rounds_up_to(session, row, named)
    legend = present.version.legend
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
    stored, wanted = _stored(session, row), set(numbers)
    in_these = {e: [id for id in own if own[id][0][0] in wanted] for e, own in stored.items()}
    compared = {e: [stored[e][id] for id in own] for e, own in in_these.items()}
    matches = match_experts(table, panel, compared, naming.same_experts)
    # The id of each answer's showing, by the answer's position in the table.
    ids = {n: in_these[m.expert.id][s] for m in matches if m.expert for n, s in m.same.items()}
    further = _new_further(session, row, source, ids, faults) if source and source.further else []
    for match in matches:
        if match.expert and match.new and not named:
            _check_not_earlier(match, [*stored[match.expert.id].values()], present.number)
        doubted = [min(match.who.given)] if match.doubt else match.contradicting
        for n in doubted:
            number = source.table.row_numbers[source.rows[n]] if source else n + 1
            faults.add(number, "expert" if match.doubt else "", match.doubt or _CONTRADICTS)
    faults.check()
    experts = [_described(match, answers.simulated) for match in matches]
    spell_alike(session, row.id, experts)
    enlist(session, row, [e for e, m in zip(experts, matches, strict=True) if m.expert is None])
    comments = (source and source.cells("comment")) or [""] * len(answers)
    notes = list(source.notes) if source else []
    if filled := sum(n in ids for n, _, _ in further):
        notes.append(f"{filled} answer(s) to further questions were added to stored scenarios.")
    new = _add(session, rounds, list(zip(experts, matches, strict=True)), answers, comments)
    added, ids = len(new), ids | new
    if also := [{"showing_id": ids[n], "question": q, "value": value} for n, q, value in further]:
        session.connection().execute(insert(Answer), also)
    audit(session, f"imported {added} answers", row.id)
    if answers.expert_ids == (UNNAMED_EXPERT,):
        notes.append(Note.of("experts_unknown").text)
    return Imported(added=added, already_present=len(answers) - added, notes=notes)


def _rounds_up_to(session: Session, row: StudyRow, named: Rounds | None) -> Sequence[Round]:
    """All of the study's. A table may add rounds, unless that would end one that was opened."""
    round = begun_round(session, row)
    while named and round.number < named.number.max(initial=0):
        if row.state != "draft":
            raise ConflictError(
                f"The table has answers of round {named.number.max()}, and the study is in round "
                f"{round.number}. Begin the next round first.",
                "round",
            )
        round = next_round(session, row)
        round.feedback = bool(named.feedback[named.number == round.number].any())
    return all_rounds(session, row)


def _said(answers: Answers, reasons: Sequence[Reason | None]) -> list[float | Reason]:
    return [reason or given for given, reason in zip_longest(answers.given.tolist(), reasons)]


def _stored(session: Session, row: StudyRow) -> dict[str, dict[str, Given]]:
    """Those that count, as the present study would store them, by expert and showing."""
    found = answers_with(session, row, true(), Showing.id, Showing.cannot_judge, unjudged=True)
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


def _add(
    session: Session,
    rounds: Sequence[Round],
    matches: list[tuple[Expert, Match]],
    answers: Answers,
    comments: list[str],
) -> dict[int, str]:
    """Gives the new showings' ids, by their position in the table."""
    run, ids = session.connection().execute, {}
    times = np.full(len(answers), np.nan) if answers.seconds is None else answers.seconds
    seconds = np.where(np.isnan(times), np.array(None), times).tolist()
    new: dict[int, dict[str, list[tuple[int, str, float | Reason]]]]
    new = defaultdict(lambda: defaultdict(list))
    for expert, match in matches:
        for n in match.new:
            (number, scenario), said = match.who.given[n]
            new[number][expert.id].append((n, scenario, said))
    linked = {expert.id for expert, _ in matches if expert.token}
    for number, by_expert in new.items():
        round = rounds[number - 1]
        showings: list[Document] = []
        given: list[Document] = []
        taken = _make_room(session, round, list(linked & by_expert.keys()))
        for expert_id, own in by_expert.items():
            # Ids that start alike lie together in the index, and so are quick to add and read.
            start, used = new_id(), taken.get(expert_id, range(0))
            unjudged = sum(isinstance(said, str) for *_, said in own)
            positions = chain(range(used.start - unjudged, used.start), count(used.stop))
            for position, (n, scenario, said) in zip(positions, own, strict=False):
                ids[n], reason = f"{start}-{position}", said if position < 0 else None
                place = {"id": ids[n], "expert_id": expert_id, "position": position}
                told = {"seconds": seconds[n], "comment": comments[n], "cannot_judge": reason}
                showings.append(place | told | {"scenario": scenario})
                if not reason:
                    given.append({"showing_id": ids[n], "value": said})
        # The table is in the terms of the present study, whichever round it is about.
        alike = {"round_id": round.id, "version_id": rounds[-1].version_id, "shown_at": now()}
        run(insert(Showing).values(**alike, adaptive=answers.adaptive), showings)
        if given:
            run(insert(Answer).values(question=MAIN_QUESTION), given)
    return ids


def _make_room(session: Session, round: Round, linked: list[str]) -> dict[str, range]:
    """Gives the positions in use, for each expert who has been shown anything in the round."""
    if round.feedback and round.design_id:
        raise ConflictError(
            f"Round {round.number} gave feedback by link, and takes no answers from a table.",
            "round",
        )
    # The last, if it awaits an answer by link, may be among the new ones. So it is chosen again.
    own, other = Showing.round_id == round.id, aliased(Showing)
    same = (other.round_id == round.id) & (other.expert_id == Showing.expert_id)
    last = ~exists().where(same, other.position > Showing.position)
    awaiting = Showing.expert_id.in_(linked), Showing.cannot_judge.is_(None)
    session.execute(delete(Showing).where(own, last, *awaiting, ~exists().where(MAIN_ANSWER)))
    ends = select(Showing.expert_id, func.min(Showing.position), func.max(Showing.position) + 1)
    found = session.execute(ends.where(own).group_by(Showing.expert_id))
    return {expert_id: range(start, stop) for expert_id, start, stop in found}

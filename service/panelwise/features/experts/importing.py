"""Add answers from a table."""

from collections import defaultdict, deque

import numpy as np
from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.database.types import new_id, now
from panelwise.core.tables.experts import MAIN_QUESTION, Answer, Expert, Showing
from panelwise.core.tables.studies import StudyRow
from panelwise.features.experts.answers import answered
from panelwise.features.experts.schemas import Imported
from panelwise.features.experts.service import check_room, enlist
from panelwise.features.studies.versions import begun_round
from panelwise.files.answers import AnswerTable
from panelwise.files.faults import Faults
from panelwise.files.labels import label_key
from panelwise_analysis.data.answers import Answers
from panelwise_design import limits
from panelwise_design.cells import fold

# Only these, since a survey tool's other columns may be personal.
_ATTRIBUTES = ("centre", "center", "hospital", "specialty", "speciality", "group")


def import_answers(
    session: Session, row: StudyRow, answers: Answers, source: AnswerTable | None = None
) -> Imported:
    """Add the answers that are not there yet. `source` supplies row numbers and comments.

    An expert's nth answer to a scenario is the same answer as the nth that is stored, so a
    repeated or overlapping import adds nothing twice. The caller has locked the study.
    """
    experts = _find_or_add(session, row, answers)
    if source:
        _describe(experts, source)
    round = begun_round(session, row)
    stored: dict[tuple[str, str], deque[float]] = defaultdict(deque)
    length: dict[str, int] = defaultdict(int)
    columns = (Showing.expert_id, Showing.scenario, Answer.value, Showing.position)
    for expert_id, scenario, choice, position in session.execute(answered(row, *columns)):
        stored[expert_id, scenario].append(choice)
        length[expert_id] = position + 1
    comments = (source and source.cells("comment")) or [""] * len(answers)
    seconds = np.full(len(answers), np.nan) if answers.seconds is None else answers.seconds
    scenarios = round.version.legend.write(answers.values)
    faults, new, given, moment = Faults(), [], [], now()
    for n, (e, choice) in enumerate(zip(answers.expert, answers.choice.tolist(), strict=True)):
        expert, scenario = experts[e], scenarios[n]
        number = source.table.row_numbers[source.rows[n]] if source else n + 1
        if earlier := stored.get((expert.id, scenario)):
            if earlier.popleft() != choice:
                message = "another answer of this expert to this scenario is stored. "
                faults.add(
                    number, "", message + "To replace their answers, erase the expert first."
                )
        elif expert.reference is None:
            faults.add(number, "expert", "this expert answers by link. Import under another name.")
        else:
            new.append(
                {
                    "id": new_id(),
                    "expert_id": expert.id,
                    "position": length[expert.id],
                    "scenario": scenario,
                    "shown_at": moment,
                    "round_id": round.id,
                    "version_id": round.version_id,
                    "adaptive": answers.adaptive,
                    "seconds": None if np.isnan(seconds[n]) else float(seconds[n]),
                    "comment": comments[n],
                }
            )
            given.append({"showing_id": new[-1]["id"], "question": MAIN_QUESTION, "value": choice})
            length[expert.id] += 1
            expert.active_at = moment
    faults.check()
    if new:
        session.connection().execute(insert(Showing), new)
        session.connection().execute(insert(Answer), given)
    audit(session, f"imported {len(new)} answers", row.id)
    return Imported(added=len(new), already_present=len(answers) - len(new))


def _find_or_add(session: Session, row: StudyRow, answers: Answers) -> list[Expert]:
    """(E,) by id or by an earlier import's name; or an invited expert who has not begun."""
    check_room(len(answers.expert_ids))
    present = session.scalars(select(Expert).where(Expert.study_id == row.id)).all()
    begun = set(
        session.scalars(select(Showing.expert_id).join(Expert).where(Expert.study_id == row.id))
    )
    known = {label_key(e.name): e for e in present if e.id not in begun}
    known |= {label_key(name): e for e in present for name in (e.id, e.reference) if name}
    experts, new = [], []
    for name in answers.expert_ids:
        if (expert := known.get(label_key(name))) is None:
            new.append(expert := Expert(name=name))
        if expert.id not in begun:
            # Their answers now come from a file; a link would ask them all over again.
            expert.reference, expert.token, expert.simulated = name, None, answers.simulated
        experts.append(expert)
    enlist(session, row, new)
    return experts


def _describe(experts: list[Expert], source: AnswerTable) -> None:
    """What the table says of each expert, where the study does not say it yet."""
    answers = source.answers
    first = np.unique(answers.expert, return_index=True)[1]
    faults = Faults()
    for name, marked in source.marks.items():
        for n in np.flatnonzero(marked != marked[first][answers.expert]).tolist():
            message = "this differs from the expert's first row. Mark all their rows, or none."
            faults.add(source.table.row_numbers[source.rows[n]], name, message)
        for e in np.flatnonzero(marked[first]).tolist():
            setattr(experts[e], name, True)
    faults.check()
    for name in _ATTRIBUTES:
        if (cells := source.cells(name)) is None:
            continue
        own = [cells[n] for n in first]
        # A column that varies within an expert is about the scenario.
        if any(fold(own[e]) != fold(cell) for e, cell in zip(answers.expert, cells, strict=True)):
            continue
        for expert, cell in zip(experts, own, strict=True):
            if cell and name not in map(fold, expert.attributes):
                expert.attributes = expert.attributes | {name: cell[: limits.NAME_LENGTH]}

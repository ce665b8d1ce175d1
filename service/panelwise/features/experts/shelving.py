"""What an import puts on a shelf: experts, rounds and showings."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count

import numpy as np
from sqlalchemy import delete, exists, func, select, update
from sqlalchemy.orm import Session, aliased

from panelwise.core.database.shelves import OvertakenError, Shelf, move
from panelwise.core.database.types import Document, new_id, now
from panelwise.core.errors import ConflictError
from panelwise.core.tables.experts import ARRIVED, MAIN_ANSWER, Answer, Expert, Showing
from panelwise.core.tables.legend import Legend
from panelwise.core.tables.studies import Round, StudyRow, StudyVersion
from panelwise.features.experts.matching import Match
from panelwise.features.experts.service import check_room_in
from panelwise.features.studies.preparing import Finish
from panelwise.features.studies.versions import (
    all_rounds,
    check_round_number,
    end_round,
    present_round,
    present_version,
)
from panelwise.files.rounds import Rounds
from panelwise_analysis.data.answers import Answers
from panelwise_design.study import MAIN_QUESTION

_BY_A_TABLE = (
    *("name", "partner", "attributes", "self_described", "reference", "described"),
    *("pilot", "simulated", "excluded", "active_at"),
)
"""All that an import can change of an expert."""
_Own = list[tuple[Expert, Match, list[int]]]
"""Experts, each with the positions in the table of their new answers in one round."""


def shelve_experts(
    session: Session, row: StudyRow, shelf: Shelf, new: Sequence[Expert], known: Iterable[Expert]
) -> Finish[None]:
    """The new ones get their ids now. Each changed one waits as a copy, under minus its number."""
    check_room_in(session, row, len(new))
    for number, expert in enumerate(new, 1):
        expert.id, expert.number = new_id(), number
    copies = [
        Expert(number=-e.number, **{n: getattr(e, n) for n in (*_BY_A_TABLE, "changed_at")})
        for e in known
        if session.is_modified(e)
    ]
    shelf.add([*copies, *new])
    last = row.last_expert

    def finish(session: Session, row: StudyRow) -> None:
        own, copy = Expert.study_id == row.id, aliased(Expert)
        # Whoever was invited or imported meanwhile may be one of these.
        if session.scalar(select(exists().where(own, Expert.number > last, ~Expert.self_enrolled))):
            raise OvertakenError
        check_room_in(session, row, len(new))
        same = own, copy.study_id == shelf.id, copy.number == -Expert.number
        change = update(Expert).where(
            *same, copy.changed_at.is_not_distinct_from(Expert.changed_at)
        )
        change = change.values({name: getattr(copy, name) for name in _BY_A_TABLE})
        if copies and session.connection().execute(change).rowcount != len(copies):
            raise OvertakenError
        join = update(Expert).where(Expert.study_id == shelf.id, Expert.number > 0)
        numbered = join.values(study_id=row.id, number=Expert.number + row.last_expert)
        session.connection().execute(numbered)
        row.last_expert += len(new)

    return finish


def shelve_rounds(
    session: Session, row: StudyRow, shelf: Shelf, named: Rounds | None
) -> tuple[list[Round], Legend, Finish[None]]:
    """All that the study will have, and the terms of the last.

    A table may add rounds, unless that would end one that was opened.
    """
    rounds, last = list(all_rounds(session, row)), int(named.number.max(initial=1)) if named else 1
    if last <= len(rounds):
        return rounds, rounds[-1].version.legend, lambda session, row: None
    if row.state != "draft":
        raise ConflictError(
            f"The table has answers of round {last}, and the study is in round {len(rounds)}. "
            "Begin the next round first.",
            "round",
        )
    check_round_number(last)
    if (version := present_version(session, row)) not in session:
        version.id = new_id()
        shelf.add([version])
    new = [
        Round(
            id=new_id(),
            number=n,
            version_id=version.id,
            feedback=bool(named and n > 1 and named.feedback[named.number == n].any()),
            ended_at=now() if n < last else None,
        )
        for n in range(len(rounds) + 1, last + 1)
    ]
    shelf.add(new)

    def finish(session: Session, row: StudyRow) -> None:
        if present := present_round(session, row):
            end_round(session, row, present)
        move(session, shelf.id, row.id, [StudyVersion, Round])

    return [*rounds, *new], version.legend, finish


def shelve_showings(
    session: Session,
    shelf: Shelf,
    rounds: Sequence[Round],
    matches: list[tuple[Expert, Match]],
    answers: Answers,
    comments: list[str],
) -> tuple[dict[int, str], Finish[None]]:
    """Each gets its place among its expert's. Gives their ids, by their position in the table."""
    times = np.full(len(answers), np.nan) if answers.seconds is None else answers.seconds
    seconds = np.where(np.isnan(times), np.array(None), times).tolist()
    by_round: dict[int, _Own] = defaultdict(list)
    for expert, match in matches:
        new = defaultdict(list)
        for n in match.new:
            new[match.who.given[n][0][0]].append(n)
        for number, own in new.items():
            by_round[number].append((expert, match, own))
    ids: dict[int, str] = {}
    positions: dict[int, int] = {}

    def showings(experts: _Own) -> Iterator[Document]:
        for expert, match, own in experts:
            for n in own:
                (_, scenario), said = match.who.given[n]
                place = {"id": ids[n], "expert_id": expert.id, "position": positions[n]}
                told = {"scenario": scenario, "seconds": seconds[n], "comment": comments[n]}
                yield place | told | {"cannot_judge": said if positions[n] < 0 else None}

    def given(experts: _Own) -> Iterator[Document]:
        for _, match, own in experts:
            for n in own:
                if positions[n] >= 0:
                    yield {"showing_id": ids[n], "value": match.who.given[n][1]}

    in_the_way: list[str] = []
    # Ids that follow each other lie together in the index, and so are quick to add and to delete.
    start, serial = new_id()[:12], count()
    for number, experts in by_round.items():
        round = rounds[number - 1]
        taken, awaiting = _places(session, round, [expert for expert, *_ in experts])
        in_the_way += awaiting
        for expert, match, own in experts:
            used = taken.get(expert.id, range(0))
            unjudged = sum(isinstance(match.who.given[n][1], str) for n in own)
            free = chain(range(used.start - unjudged, used.start), count(used.stop))
            for n, position in zip(own, free, strict=False):
                ids[n], positions[n] = f"{start}-{next(serial):05x}", position
        # The table is in the terms of the present study, whichever round it is about.
        alike = {"round_id": round.id, "version_id": rounds[-1].version_id, "shown_at": now()}
        shelf.put(Showing, showings(experts), **alike, adaptive=answers.adaptive, shelf=shelf.id)
        shelf.put(Answer, given(experts), question=MAIN_QUESTION)

    def make_room(session: Session, row: StudyRow) -> None:
        session.connection().execute(delete(Showing).where(Showing.id.in_(in_the_way)))

    return ids, make_room


def _places(
    session: Session, round: Round, experts: list[Expert]
) -> tuple[dict[str, range], list[str]]:
    """The positions that these experts have in use, and the showings that must make way.

    The last, if it awaits an answer by link, may be among the new ones. So it is chosen again.
    """
    if round.feedback and round.design_id:
        raise ConflictError(
            f"Round {round.number} gave feedback by link, and takes no answers from a table.",
            "round",
        )
    known = [expert for expert in experts if expert in session]
    ends = select(Showing.expert_id, func.min(Showing.position), func.max(Showing.position) + 1)
    own = Showing.round_id == round.id, ARRIVED
    ends = ends.where(*own, Showing.expert_id.in_([expert.id for expert in known]))
    found = session.execute(ends.group_by(Showing.expert_id))
    taken = {expert_id: range(start, stop) for expert_id, start, stop in found}
    linked = Showing.expert_id.in_([expert.id for expert in known if expert.token])
    unanswered = select(Showing.id, Showing.expert_id, Showing.position).where(
        *own, linked, Showing.cannot_judge.is_(None), ~exists().where(MAIN_ANSWER)
    )
    last = [one for one in session.execute(unanswered) if one[2] == taken[one[1]][-1]]
    for _, expert_id, _ in last:
        taken[expert_id] = taken[expert_id][:-1]
    return taken, [id for id, *_ in last]

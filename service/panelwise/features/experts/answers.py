"""A study's stored answers: as arrays, and with their comments."""

from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Select, func, select
from sqlalchemy.orm import Session

from panelwise.core.database.paging import Page, Window, page
from panelwise.core.tables.experts import MAIN_ANSWER, Answer, Expert, Showing
from panelwise.core.tables.legend import distinct_texts
from panelwise.core.tables.studies import Round, StudyRow, StudyVersion
from panelwise.features.experts.attributes import attribute_values
from panelwise.features.experts.schemas import CommentView
from panelwise.features.studies.versions import present_legend
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.data.cases import profiles_of
from panelwise_design import InputError

COUNTED = ~Expert.pilot & ~Expert.excluded
"""The experts whose answers go into fits and adaptation."""


def shown(row: StudyRow, *columns: Any) -> Select[*tuple[Any, ...]]:
    """A study's showings, expert by expert in the order of showing, with their answers if any."""
    query = select(*columns).select_from(Showing).join(Expert).outerjoin(Answer, MAIN_ANSWER)
    query = query.join(Round, Round.id == Showing.round_id).where(Expert.study_id == row.id)
    return query.order_by(Expert.number, Round.number, Showing.position)


def answered(row: StudyRow, *columns: Any) -> Select[*tuple[Any, ...]]:
    return shown(row, *columns).where(Answer.value.is_not(None))


def answer_counts(session: Session, row: StudyRow, which: ColumnElement[bool]) -> dict[str, int]:
    """By the id of each expert who has any."""
    query = answered(row, Expert.id, func.count()).where(which)
    return dict(session.execute(query.order_by(None).group_by(Expert.id)).all())


def columns_of(session: Session, query: Select[*tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    found = session.connection().execute(query).all()
    return [tuple(map(itemgetter(c), found)) for c in range(len(query.selected_columns))]


def answers_with(
    session: Session, row: StudyRow, whose: ColumnElement[bool], *more: Any
) -> tuple[Answers, list[tuple[Any, ...]]]:
    """The answers of some experts, and (N,) cells for each further column."""
    own = (Expert.id, Expert.simulated, Showing.adaptive, Showing.scenario, Showing.seconds)
    query = answered(row, *own, Answer.value, *more).where(whose)
    experts, simulated, adaptive, scenarios, seconds, choices, *rest = columns_of(session, query)
    expert_ids, expert = distinct_texts(experts)
    answers = Answers(
        values=present_legend(session, row).read(scenarios),
        choice=np.array(choices, dtype=np.int64),
        expert=expert,
        expert_ids=tuple(expert_ids),
        seconds=np.array(seconds, dtype=float),
        simulated=any(simulated),
        adaptive=any(adaptive),
    )
    return answers, rest


def load_answers(
    session: Session,
    row: StudyRow,
    *,
    group: str | None = None,
    exclude: Sequence[str] = (),
    ungrouped: bool = False,
) -> Answers:
    """The answers that count, by expert id. `group` names an attribute, such as centre.

    With `ungrouped`, experts may lack it, and their group is the empty name.
    """
    answers, _ = answers_with(session, row, COUNTED & Expert.id.not_in(exclude))
    return answers if group is None else grouped(session, row, answers, group, ungrouped)


def grouped(
    session: Session, row: StudyRow, answers: Answers, group: str, ungrouped: bool
) -> Answers:
    everyone = session.scalars(select(Expert).where(Expert.study_id == row.id))
    experts = {expert.id: expert for expert in everyone}
    answering = [experts[e] for e in answers.expert_ids]
    return replace(answers, groups=_groups(answering, group, ungrouped))


def answers_of(session: Session, row: StudyRow, expert: Expert) -> Answers:
    return answers_with(session, row, Expert.id == expert.id)[0]


def _groups(experts: list[Expert], attribute: str, ungrouped: bool) -> tuple[str, ...]:
    names = attribute_values(experts, attribute, "group")
    lacking = [str(e.number) for e, name in zip(experts, names, strict=True) if not name]
    if lacking and not ungrouped:
        raise InputError(
            f"these experts have no {attribute}: numbers {', '.join(lacking)}. "
            "Fill it in, or exclude them.",
            "group",
        )
    return names


def list_comments(session: Session, row: StudyRow, window: Window) -> Page[CommentView]:
    """Each beside its scenario as that was shown."""

    def view(showing: Showing, version: StudyVersion, choice: float, name: str) -> CommentView:
        legend = version.legend
        return CommentView(
            expert=showing.expert_id,
            name=name,
            position=showing.position + 1,
            scenario=profiles_of(legend.study, legend.read([showing.scenario])[0]),
            answer=legend.study.choices[int(choice)],
            comment=showing.comment,
        )

    query = answered(row, Showing, StudyVersion, Answer.value, Expert.name)
    query = query.join(StudyVersion, StudyVersion.id == Showing.version_id)
    return page(session, query.where(Showing.comment != ""), window, view)

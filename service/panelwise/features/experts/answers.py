"""A study's stored answers: as arrays, and as a table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Select, select
from sqlalchemy.orm import Session

from panelwise.core.database.paging import Page, Window, page
from panelwise.core.database.types import unpack
from panelwise.core.tables.experts import Expert
from panelwise.core.tables.showings import Showing
from panelwise.core.tables.studies import StudyRow
from panelwise.features.experts.schemas import CommentView
from panelwise.files.answers import answer_rows
from panelwise.files.labels import label_key
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.data.cases import profiles_of
from panelwise_design import InputError, Study
from panelwise_design.arrays import Floats
from panelwise_design.errors import choices_hint

COUNTED = ~Expert.pilot & ~Expert.excluded
"""The experts whose answers go into fits and adaptation."""


def scenario_values(study: Study, packed: Sequence[bytes]) -> Floats:
    """(N, F) or (N, J, F)"""
    return unpack(b"".join(packed)).reshape(len(packed), *study.scenario_shape)


def answered(row: StudyRow, *columns: Any) -> Select[*tuple[Any, ...]]:
    query = select(*columns).select_from(Showing).join(Expert)
    given = query.where(Expert.study_id == row.id, Showing.choice.is_not(None))
    return given.order_by(Expert.number, Showing.position)


def _load(
    session: Session, row: StudyRow, whose: ColumnElement[bool], *more: Any
) -> tuple[Answers, list[tuple[Any, ...]]]:
    columns = (
        Expert.id,
        Expert.simulated,
        Showing.scenario,
        Showing.choice,
        Showing.seconds,
        *more,
    )
    found = session.connection().execute(answered(row, *columns).where(whose)).all()
    cells = list(zip(*found, strict=True)) or [()] * len(columns)
    experts, simulated, scenarios, choices, seconds = cells[:5]
    position = {expert: e for e, expert in enumerate(dict.fromkeys(experts))}
    answers = Answers(
        values=scenario_values(row.study, scenarios),
        choice=np.array(choices, dtype=np.int64),
        expert=np.array([position[expert] for expert in experts], dtype=np.int64),
        expert_ids=tuple(position),
        seconds=np.array(seconds, dtype=float),
        simulated=any(simulated),
    )
    return answers, cells[5:]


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
    answers, _ = _load(session, row, COUNTED & Expert.id.not_in(exclude))
    if group is None:
        return answers
    everyone = session.scalars(select(Expert).where(Expert.study_id == row.id))
    experts = {expert.id: expert for expert in everyone}
    answering = [experts[e] for e in answers.expert_ids]
    return replace(answers, groups=_groups(answering, group, ungrouped))


def answers_of(session: Session, row: StudyRow, expert: Expert) -> Answers:
    return _load(session, row, Expert.id == expert.id)[0]


def _groups(experts: list[Expert], attribute: str, ungrouped: bool) -> tuple[str, ...]:
    own = [{label_key(k): v for k, v in expert.attributes.items()} for expert in experts]
    names = [attributes.get(label_key(attribute), "") for attributes in own]
    if experts and not any(names):
        known = sorted({name for expert in experts for name in expert.attributes})
        hint = choices_hint(attribute, known) if known else "Add it to the experts first."
        raise InputError(f"no expert has the attribute '{attribute}'. {hint}", "group")
    lacking = [str(e.number) for e, name in zip(experts, names, strict=True) if not name]
    if lacking and not ungrouped:
        raise InputError(
            f"these experts have no {attribute}: numbers {', '.join(lacking)}. "
            "Fill it in, or exclude them.",
            "group",
        )
    # "UMC North" and "umc north" are one centre.
    spelling: dict[str, str] = {}
    return tuple(spelling.setdefault(label_key(name), name) for name in names)


def answers_table(
    session: Session, row: StudyRow, everyone: bool = False
) -> tuple[list[str], list[tuple[object, ...]]]:
    """By default the answers that count, so that fitting the file gives the service's model."""
    more = (Showing.number, Showing.comment, Expert.pilot, Expert.excluded)
    whose = Expert.id.is_not(None) if everyone else COUNTED
    answers, (numbers, comments, pilot, excluded) = _load(session, row, whose, *more)
    extra: dict[str, Sequence[object]] = {"comment": comments}
    if everyone:
        extra["pilot"] = ["yes" if mark else "no" for mark in pilot]
        extra["excluded"] = ["yes" if mark else "no" for mark in excluded]
    return answer_rows(row.study, answers, scenarios=numbers if all(numbers) else None, extra=extra)


def list_comments(session: Session, row: StudyRow, window: Window) -> Page[CommentView]:
    study = row.study

    def view(showing: Showing, name: str) -> CommentView:
        return CommentView(
            expert=showing.expert_id,
            name=name,
            position=showing.position + 1,
            scenario=profiles_of(study, unpack(showing.scenario)),
            answer=study.choices[showing.choice or 0],
            comment=showing.comment,
        )

    commented = answered(row, Showing, Expert.name).where(Showing.comment != "")
    return page(session, commented, window, view)

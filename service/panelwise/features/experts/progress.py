"""How far the experts have got."""

from typing import Any, Literal

from sqlalchemy import ColumnElement, Exists, and_, case, func, literal, null, select
from sqlalchemy.orm import Session

from panelwise.core.tables.experts import (
    ARRIVED,
    FROM_FILE,
    MAIN_ANSWER,
    PASSED_OVER,
    Answer,
    Expert,
    Showing,
)
from panelwise.core.tables.mail import Letter
from panelwise.core.tables.studies import PRESENT, Round, StudyRow
from panelwise.features.designs.service import survey_length
from panelwise.features.experts.centres import within
from panelwise.features.experts.schemas import PanelProgress

Status = Literal["not-started", "under-way", "finished", "awaited", "declined", "pilot", "excluded"]

_OWN = (
    select(Answer)
    .select_from(Showing)
    .join(Answer, MAIN_ANSWER)
    .join(Round, Round.id == Showing.round_id)
    .where(Showing.expert_id == Expert.id, ARRIVED, PRESENT)
)
ANSWERED = _OWN.with_only_columns(func.count()).scalar_subquery()
"""How many scenarios an expert has answered in the present round."""
LAST_ANSWER = _OWN.with_only_columns(func.max(Answer.answered_at)).scalar_subquery()
_DONE = (
    select(func.count())
    .select_from(Showing)
    .outerjoin(Answer, MAIN_ANSWER)
    .join(Round, Round.id == Showing.round_id)
    .where(Showing.expert_id == Expert.id, ARRIVED, PRESENT)
    .where(Answer.showing_id.is_not(None) | PASSED_OVER)
    .scalar_subquery()
)

_DEALT = (
    select(
        select(func.count())
        .where(Showing.expert_id == Expert.id, Showing.round_id == Round.id, ARRIVED)
        .correlate(Expert, Round)
        .scalar_subquery()
    )
    .where(Round.study_id == Expert.study_id, PRESENT, Round.feedback)
    .correlate(Expert)
    .scalar_subquery()
)
"""An expert's scenarios in a feedback round, which are dealt when it opens. Else null."""


def _in_a_round(table: type[Showing] | type[Letter], which: ColumnElement[bool]) -> Exists:
    own = select(table.id).join(Round, Round.id == table.round_id)
    return own.where(table.expert_id == Expert.id, which).correlate(Expert).exists()


_PAST_PILOT = and_(
    Expert.pilot,
    _in_a_round(Showing, ARRIVED & ~PRESENT) | _in_a_round(Letter, ~PRESENT),
    _DONE == 0,
    ~_in_a_round(Letter, PRESENT),
)
"""They tried out an earlier round, and have neither begun this one nor been asked to."""


def asked(total: int | None) -> ColumnElement[Any]:
    """How many scenarios an expert is asked in the present round, whose design has `total`."""
    return func.coalesce(_DEALT, total) if total else null()


def having(status: Status | Literal["invitable"], total: int | None) -> ColumnElement[bool]:
    """The experts with this status in the present round, whose design has `total` scenarios."""
    needed = func.coalesce(_DEALT, total) if total else literal(1)
    finished = case((FROM_FILE | (needed < 1), 1), else_=needed) <= _DONE
    declined = Expert.declined_at.is_not(None)
    invitable = and_(~finished, needed > 0, ~Expert.excluded, Expert.token.is_not(None), ~declined)
    return {
        "not-started": and_(_DONE == 0, needed > 0),
        "under-way": and_(_DONE > 0, ~finished),
        "finished": finished,
        # Those to remind.
        "awaited": invitable & ~_PAST_PILOT,
        "invitable": invitable,
        "declined": declined,
        "pilot": Expert.pilot.expression,
        "excluded": Expert.excluded.expression,
    }[status]


def panel_progress(session: Session, row: StudyRow, centre: str | None = None) -> PanelProgress:
    total, own = survey_length(session, row), within(session, row.id, centre)
    columns = (ANSWERED, having("finished", total), Expert.pilot, Expert.excluded, Expert.simulated)
    in_round = (func.coalesce(asked(total), 1) > 0).label("in_round")
    everyone = session.execute(select(*columns, in_round).where(own)).all()
    counted = [expert for expert in everyone if not expert.pilot and not expert.excluded]
    panel = [expert for expert in counted if expert.in_round]
    commented = select(func.count()).select_from(Showing).join(Expert)
    commented = commented.where(own, ARRIVED, Showing.comment != "", Showing.cannot_judge.is_(None))
    return PanelProgress(
        experts=len(panel),
        started=sum(answered > 0 for answered, *_ in panel),
        finished=sum(finished for _, finished, *_ in panel),
        answers=sum(answered for answered, *_ in panel),
        scenarios=total,
        left_out=len(everyone) - len(counted),
        not_asked=len(counted) - len(panel),
        simulated=sum(expert.simulated for expert in counted),
        comments=session.execute(commented).scalar_one(),
    )

"""Each round from invited to answered, and what was amended before it."""

from datetime import datetime

from sqlalchemy import ColumnElement, distinct, func, select
from sqlalchemy.orm import Session

from panelwise.core.database.types import now
from panelwise.core.tables.experts import FROM_FILE, PASSED_OVER, Answer, Expert, Showing
from panelwise.core.tables.studies import Round, StudyRow
from panelwise.features.designs.service import get_design, survey_length
from panelwise.features.experts.answers import COUNTED, shown
from panelwise.features.rounds.changes import describe_changes
from panelwise.features.rounds.feedback import movement_in
from panelwise.features.studies.versions import all_rounds
from panelwise.presentation.reports.fieldwork import RoundView

# An imported answer came with its showing.
_GIVEN_AT = func.coalesce(Answer.answered_at, Showing.shown_at)


def given_by(moment: datetime) -> ColumnElement[bool]:
    return Answer.value.is_not(None) & (moment >= _GIVEN_AT)


def round_views(session: Session, row: StudyRow, until: datetime | None = None) -> list[RoundView]:
    """With `until`, as they stood then."""
    until = until or now()
    rounds = [round for round in all_rounds(session, row) if round.created_at <= until]
    return [
        _view(session, row, round, before, until)
        for before, round in zip([None, *rounds], rounds, strict=False)
    ]


def finishers(session: Session, row: StudyRow, round: Round, until: datetime) -> dict[str, bool]:
    """For each expert who had answered in the round by then, whether they had finished it."""
    total = survey_length(session, round) or 1
    given = func.count().filter(given_by(until) | (PASSED_OVER & (Showing.shown_at <= until)))
    query = shown(row, Expert.id, given, func.count(), FROM_FILE).where(Round.id == round.id)
    return {
        expert: bool(imported) or answers >= (dealt if round.feedback else total)
        for expert, answers, dealt, imported in session.execute(
            query.order_by(None).group_by(Expert.id)
        )
        if answers
    }


def _view(
    session: Session, row: StudyRow, round: Round, before: Round | None, until: datetime
) -> RoundView:
    own = shown(row, Showing.id).where(Round.id == round.id).order_by(None)
    figures = (
        func.count(),
        func.count(distinct(Expert.id)).filter(Expert.pilot),
        func.count(distinct(Showing.version_id)),
        func.min(Answer.answered_at),
        func.max(Answer.answered_at),
    )
    answers, pilots, wordings, first, last = session.execute(
        own.with_only_columns(*figures).where(given_by(until))
    ).one()
    invited: ColumnElement[bool] = Expert.id.in_(
        own.with_only_columns(Showing.expert_id).correlate(None)
    )
    if round.design_id and not round.feedback:
        invited |= Expert.token.is_not(None) & ~Expert.pilot
    end, done = min(until, round.ended_at or until), finishers(session, row, round, until)
    there = select(Expert.id).where(Expert.study_id == row.id, invited, Expert.created_at <= end)
    asked = set(session.scalars(there))
    declined = set(session.scalars(there.where(Expert.declined_at <= end)))
    if before:
        # Whoever has declined is invited to no later round, though their link still works.
        gone = set(session.scalars(there.where(Expert.declined_at <= before.ended_at)))
        asked, declined = asked - gone, declined - gone
    design = get_design(session, row.id, round.design_id).summary if round.design_id else {}
    return RoundView(
        number=round.number,
        state="ended" if round.ended_at else row.state,
        feedback=round.feedback,
        design=round.design_id,
        method=design.get("method"),
        scenarios=design.get("most") or design.get("scenarios"),
        learnt_from=design.get("learnt_from", 0),
        estimated=design.get("estimated", 0),
        changes=describe_changes(before.version.legend, round.version.legend) if before else [],
        reworded=wordings > 1,
        first_answer=first and first.date(),
        last_answer=last and last.date(),
        invited=len(asked | done.keys()),
        declined=len(declined),
        began=len(done),
        finished=sum(done.values()),
        pilots=pilots,
        answers=answers,
        movement=movement_in(session, row, round, COUNTED & given_by(until))
        if round.feedback
        else None,
    )

"""A scenario that an expert cannot judge makes way for another."""

from sqlalchemy import delete
from sqlalchemy.orm import Session

from panelwise.core.database.types import now
from panelwise.core.tables.experts import Answer, Expert, Showing
from panelwise.core.tables.studies import Round, StudyRow
from panelwise.features.designs.service import load_design
from panelwise.features.survey.choosing import Chooser
from panelwise_design.reasons import Reason


def most_substitutes(scenarios: int) -> int:
    """For one expert in one round, so that a survey always ends."""
    return max(3, scenarios // 3)


def set_aside(
    session: Session,
    row: StudyRow,
    round: Round,
    expert: Expert,
    showings: list[Showing],
    showing: Showing,
    reason: Reason,
) -> None:
    """What is asked again, as a repeat or in a feedback round, has no substitute."""
    said_before, showing.cannot_judge, expert.active_at = showing.cannot_judge, reason, now()
    session.execute(delete(Answer).where(Answer.showing_id == showing.id))
    if said_before or round.feedback:
        return
    design = load_design(session, row.id, row.design_id or "")
    place, scenarios = showing.position, design.settings.scenarios
    replaced = -min(0, showings[0].position)
    if place >= scenarios or replaced >= most_substitutes(scenarios):
        return
    if chosen := Chooser(session, design, row, round.version, expert, showings).substitute():
        showing.position = -1 - replaced
        session.flush()
        alike = {"expert_id": expert.id, "round_id": round.id, "version_id": round.version_id}
        session.add(Showing(**alike, position=place, adaptive=not design.fixed, **vars(chosen)))

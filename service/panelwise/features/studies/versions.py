"""A study's rounds, and the versions of it that were asked."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from panelwise.core.tables.legend import Legend
from panelwise.core.tables.studies import PRESENT, Round, StudyRow, StudyVersion


def present_round(session: Session, row: StudyRow) -> Round | None:
    """None until the survey opens or answers are imported."""
    return session.scalar(select(Round).where(Round.study_id == row.id, PRESENT))


def present_legend(session: Session, row: StudyRow) -> Legend:
    round = present_round(session, row)
    return round.version.legend if round else Legend.following([], row.study)


def begun_round(session: Session, row: StudyRow) -> Round:
    """The present round, which begins now if there is none. The caller has locked the study."""
    if (round := present_round(session, row)) is None:
        round = Round(study_id=row.id, number=1, version=present_version(session, row))
        session.add(round)
        session.flush()
    return round


def keep_version(session: Session, row: StudyRow) -> None:
    """After a change of the study. What was shown before it keeps its own version."""
    round = present_round(session, row)
    if round and round.version.document != row.document:
        round.version = present_version(session, row)


def present_version(session: Session, row: StudyRow) -> StudyVersion:
    """The last one, or a new one if the study has changed. The caller has locked the study."""
    own = select(StudyVersion).where(StudyVersion.study_id == row.id)
    earlier = session.scalars(own.order_by(StudyVersion.number)).all()
    if earlier and earlier[-1].document == row.document:
        return earlier[-1]
    legend = Legend.following([version.legend for version in earlier], row.study)
    return StudyVersion(
        study_id=row.id,
        number=len(earlier) + 1,
        document=row.document,
        factor_ids=legend.factor_ids,
        level_ids=legend.level_ids,
    )

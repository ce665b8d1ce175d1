"""A study's rounds, and the versions of it that were asked."""

from collections.abc import Sequence

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from panelwise.core.database.types import now
from panelwise.core.errors import ConflictError
from panelwise.core.tables.experts import Expert
from panelwise.core.tables.legend import Legend
from panelwise.core.tables.studies import PRESENT, Round, StudyRow, StudyVersion, stored_study
from panelwise.features.studies.wording import in_wording
from panelwise.files.limits import ROUNDS
from panelwise_design import Study


def all_rounds(session: Session, row: StudyRow) -> Sequence[Round]:
    return session.scalars(
        select(Round).where(Round.study_id == row.id).order_by(Round.number)
    ).all()


def all_versions(session: Session, row: StudyRow) -> Sequence[StudyVersion]:
    own = select(StudyVersion).where(StudyVersion.study_id == row.id)
    return session.scalars(own.order_by(StudyVersion.number)).all()


def present_round(session: Session, row: StudyRow) -> Round | None:
    """None until the survey opens or answers are imported."""
    return session.scalar(select(Round).where(Round.study_id == row.id, PRESENT))


def present_legend(session: Session, row: StudyRow) -> Legend:
    round = present_round(session, row)
    return round.version.legend if round else Legend.following([], row.study)


def begun_round(session: Session, row: StudyRow) -> Round:
    """The present round, which begins now if there is none. The caller has locked the study."""
    return present_round(session, row) or _new_round(session, row, 1)


def next_round(session: Session, row: StudyRow) -> Round:
    """End the present round. The next is a draft. The caller has locked the study."""
    last = begun_round(session, row)
    check_round_number(last.number + 1)
    end_round(session, row, last)
    return _new_round(session, row, last.number + 1)


def check_round_number(number: int) -> None:
    if number > ROUNDS:
        raise ConflictError(f"A study has at most {ROUNDS} rounds.", "round")


def end_round(session: Session, row: StudyRow, round: Round) -> None:
    round.ended_at, row.state, row.design_id = now(), "draft", None
    dealt = (Expert.study_id == row.id) & Expert.block.is_not(None)
    session.execute(update(Expert).where(dealt).values(block=None))


def _new_round(session: Session, row: StudyRow, number: int) -> Round:
    round = Round(study_id=row.id, number=number, version=present_version(session, row))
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
    earlier = all_versions(session, row)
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


def last_wording(session: Session, row: StudyRow, own: Study) -> Study:
    """A model's study with every correction that was made before an amendment left it behind.

    Whom it is for, and what feeds the factors that are still the same, stay up to date.
    """
    if present := in_wording(own, row.study):
        return present
    earlier = (stored_study(version.document) for version in all_versions(session, row)[::-1])
    last = next(filter(None, (in_wording(own, study) for study in earlier)), own)
    feeds = {(f.id, f.levels, f.unit): f.feed for f in row.study.factors}
    factors = tuple(
        f.model_copy(update={"feed": feeds.get((f.id, f.levels, f.unit), f.feed)})
        for f in last.factors
    )
    patients = None if "patients" in last.kind.refused_keys else row.study.patients
    return last.model_copy(update={"factors": factors, "patients": patients})

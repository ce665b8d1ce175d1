"""Switch recording on and off, and record, list and erase decisions."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.database.paging import Page, Window, page
from panelwise.core.database.types import now
from panelwise.core.errors import ConflictError, NotFoundError
from panelwise.core.tables.decisions import DecisionRow, DecisionSettings
from panelwise.core.tables.jobs import Job
from panelwise.core.tables.studies import StudyRow
from panelwise.features.assessments.published import Published
from panelwise.features.decisions.schemas import (
    CandidateInputs,
    DecisionView,
    NewDecision,
    RecordingSettings,
    SettingsChange,
)
from panelwise.features.models.service import assessed_study
from panelwise.files.kinds import layout_of
from panelwise.presentation.assessments.cases import CaseReader, case_of
from panelwise_analysis.assessing.assessor import Assessments
from panelwise_design import InputError, ProfileSpace, Study
from panelwise_design.phrases import Phrase
from panelwise_design.ranges import StudiedRange
from panelwise_design.renaming import could_be_corrected


def settings_of(session: Session, row: StudyRow) -> RecordingSettings:
    own = session.get(DecisionSettings, row.id) or DecisionSettings(weight=1, include_seen=False)
    return RecordingSettings(
        enabled=row.record_decisions, weight=own.weight, include_seen=own.include_seen
    )


def change_settings(session: Session, row: StudyRow, change: SettingsChange) -> RecordingSettings:
    given = change.model_dump(exclude_none=True)
    before = settings_of(session, row)
    new = before.model_copy(update=given)
    row.record_decisions = new.enabled
    session.merge(DecisionSettings(study_id=row.id, **new.model_dump(exclude={"enabled"})))
    for name, value in given.items():
        if value != getattr(before, name):
            audit(session, f"real decisions: set {name.replace('_', ' ')} to {value}", row.id)
    return new


def check_enabled(row: StudyRow) -> None:
    if not row.record_decisions:
        raise ConflictError(
            Phrase("This study does not record real decisions. An admin can turn that on.")
        )


def scored(published: Published, new: NewDecision) -> DecisionRow:
    """The decision with the model's shares for it, not yet stored."""
    study, recorder = published.model.study.decided, published.recorder
    layout = layout_of(study)
    answer = layout.answer(layout.stored(new.decision, "decision"))
    assessed = recorder.in_time(recorder.reader.one(new.case))
    return next(rows_of(published, assessed, [answer], [new.saw_assessment], [this_month()]))


def this_month() -> str:
    return f"{now():%Y-%m}"


def rows_of(
    published: Published,
    assessed: Assessments,
    answers: Iterable[str],
    seen: Iterable[bool],
    months: Iterable[str],
) -> Iterator[DecisionRow]:
    study, shares = published.model.study.decided, assessed.shares.tolist()
    for n, (answer, saw, month) in enumerate(zip(answers, seen, months, strict=True)):
        own = dict(zip(study.choices, shares[n], strict=True))
        yield DecisionRow(
            month=month,
            factors=case_of(study, assessed.values[n]),
            answer=answer,
            saw_assessment=saw,
            model_id=published.id,
            shares={} if assessed.rulings.settled[n] else own,
        )


def record(session: Session, row: StudyRow, decision: DecisionRow) -> DecisionView:
    """Not audited: the trail would give the decision an author and a time."""
    check_enabled(row)
    decision.study_id, decision.number = row.id, last_number(session, row) + 1
    session.add(decision)
    session.flush()
    return _viewer(assessed_study(session, row))(decision)


def last_number(session: Session, row: StudyRow) -> int:
    last = select(func.max(DecisionRow.number)).where(DecisionRow.study_id == row.id)
    return session.scalar(last) or 0


def records_mark(session: Session, row: StudyRow) -> tuple[object, ...]:
    """Changes whenever a decision is recorded or erased."""
    own = select(DecisionRow.id).where(DecisionRow.study_id == row.id)
    newest = own.order_by(DecisionRow.number.desc()).limit(1)
    return session.scalar(own.with_only_columns(func.count())), session.scalar(newest)


def all_decisions(session: Session, study_id: str | None) -> Sequence[DecisionRow]:
    query = select(DecisionRow).where(DecisionRow.study_id == study_id)
    return session.scalars(query.order_by(DecisionRow.month, DecisionRow.number)).all()


def counted(decisions: Sequence[DecisionRow], settings: RecordingSettings) -> list[DecisionRow]:
    asked = (each for each in decisions if not each.settled)
    return [each for each in asked if settings.include_seen or not each.saw_assessment]


def places_in(study: Study, decision: DecisionRow) -> dict[str, int]:
    """Where the answers of a decision's day stand among today's. Empty if they are others."""
    own, now = list(decision.shares), study.decided.choices
    if {*own} == {*now}:
        return {answer: now.index(answer) for answer in own}
    reworded = study.decided.response and {*own} & {*now} and could_be_corrected(own, now)
    return {answer: place for place, answer in enumerate(own)} if reworded else {}


def choice_of(study: Study, decision: DecisionRow) -> str | None:
    """The decision among the names of its `shares`: a number counts as its band."""
    if decision.answer in decision.shares:
        return decision.answer
    band = study.choice_named(decision.answer) if (*decision.shares,) == study.choices else None
    return None if band is None else study.choices[band]


def place_of(study: Study, decision: DecisionRow) -> int | None:
    """Among today's choices. None if the study has had other answers since."""
    return places_in(study, decision).get(choice_of(study, decision) or "")


def list_decisions(session: Session, row: StudyRow, window: Window) -> Page[DecisionView]:
    query = select(DecisionRow).where(DecisionRow.study_id == row.id)
    return page(
        session,
        query.order_by(DecisionRow.month.desc(), DecisionRow.number.desc()),
        window,
        _viewer(assessed_study(session, row)),
    )


def erase(session: Session, row: StudyRow, decision_id: str) -> None:
    decision = session.get(DecisionRow, decision_id)
    if decision is None or decision.study_id != row.id:
        raise NotFoundError("There is no such decision here.", "decision")
    session.delete(decision)
    drop_candidate(session, row)
    audit(session, "erased a real decision", row.id)


def erase_all(session: Session, row: StudyRow, confirm: str | None) -> None:
    if confirm != row.id:
        message = f"This erases every real decision. Confirm with the study's id, '{row.id}'."
        raise ConflictError(message, "confirm")
    session.execute(delete(DecisionRow).where(DecisionRow.study_id == row.id))
    drop_candidate(session, row)
    audit(session, "erased all real decisions", row.id)


def drop_candidate(session: Session, row: StudyRow) -> None:
    session.execute(delete(Job).where(Job.study_id == row.id, Job.kind == CandidateInputs.kind))


def _viewer(study: Study) -> Callable[[DecisionRow], DecisionView]:
    reader, studied, space = CaseReader(study), StudiedRange(study), ProfileSpace(study)

    def view(decision: DecisionRow) -> DecisionView:
        try:
            values = reader.one(decision.factors).reshape(-1, len(study.factors))
        except InputError:
            # The study has changed since, and no longer has room for this case.
            outside, taken_as = True, []
        else:
            taken_as = [
                {f.id: f.level_of(v) for f, v, b in zip(study.factors, *own, strict=True) if b}
                for own in zip(studied.taken_as(values), studied.beyond(values), strict=True)
            ]
            known = values[~np.isnan(values).any(axis=1)]
            outside = any(taken_as) or bool(space.forbidden(known).any())
        if decision.settled:
            outside, taken_as = False, []
        return DecisionView(
            id=decision.id,
            month=decision.month,
            case=decision.factors,
            decision=decision.answer,
            saw_assessment=decision.saw_assessment,
            model=decision.model_id,
            probability=decision.shares.get(choice_of(study, decision) or ""),
            outside_study=outside,
            taken_as=taken_as,
        )

    return view

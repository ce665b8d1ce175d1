"""The answers that a job was asked to work on, kept so that it can be made again."""

from collections.abc import Callable

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from panelwise.core.database.shelves import OvertakenError, Shelf
from panelwise.core.database.types import new_id, pack, unpack
from panelwise.core.tables.experts import Expert
from panelwise.core.tables.jobs import Job, JobAnswers
from panelwise.core.tables.studies import StudyRow
from panelwise_analysis.data.answers import Answers
from panelwise_design import Study


def keep_answers(shelf: Shelf, answers: Answers) -> Callable[[Session, StudyRow], Job]:
    """`answers` are stored ones, as `load_answers` gives them. The job is for `submit`."""
    job_id = new_id()
    # No worker takes up a job that has ended.
    shelf.add([Job(id=job_id, kind="", inputs={}, status="failed")])
    assert answers.seconds is not None
    table = np.column_stack(
        [answers.given, answers.seconds, answers.values.reshape(len(answers), -1)]
    )
    by_expert = np.split(table, np.flatnonzero(np.diff(answers.expert)) + 1)
    groups, centres = (
        own or (None,) * answers.experts for own in (answers.groups, answers.centres)
    )
    rows = (
        {
            "job_id": job_id,
            "expert_id": expert_id,
            "group": group,
            "centre": centre,
            "answers": pack(own),
        }
        for expert_id, group, centre, own in zip(
            answers.expert_ids, groups, centres, by_expert, strict=True
        )
    )
    shelf.put(JobAnswers, rows, adaptive=answers.adaptive, feedback=answers.feedback)

    def job(session: Session, row: StudyRow) -> Job:
        kept = select(func.count()).select_from(JobAnswers).filter_by(job_id=job_id).join(Expert)
        if session.scalar(kept.where(Expert.study_id == row.id)) != answers.experts:
            raise OvertakenError
        return session.get_one(Job, job_id)

    return job


def kept_answers(session: Session, job_id: str, study: Study) -> Answers:
    """Without the experts who have been erased since. `study` is as the job had it."""
    query = select(JobAnswers, Expert.simulated).join(Expert)
    query = query.where(JobAnswers.job_id == job_id)
    found = session.execute(query.order_by(Expert.number)).all()
    kept: list[JobAnswers] = [row for row, _ in found]
    width = 2 + int(np.prod(study.scenario_shape))
    table = unpack(b"".join(row.answers for row in kept)).reshape(-1, width)
    counts = [len(unpack(row.answers)) // width for row in kept]
    return Answers(
        values=table[:, 2:].reshape(len(table), *study.scenario_shape).copy(),
        choice=study.kind.choices_of(table[:, 0]),
        number=study.kind.numbers_of(table[:, 0].copy()),
        expert=np.repeat(np.arange(len(kept)), counts),
        expert_ids=tuple(row.expert_id for row in kept),
        seconds=table[:, 1].copy(),
        groups=tuple(row.group for row in kept if row.group) or None,
        centres=tuple(row.centre for row in kept if row.centre is not None) or None,
        simulated=any(simulated for _, simulated in found),
        adaptive=any(row.adaptive for row in kept),
        feedback=any(row.feedback for row in kept),
    )

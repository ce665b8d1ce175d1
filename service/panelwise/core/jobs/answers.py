"""The answers that a job was asked to work on, kept so that it can be made again."""

import numpy as np
from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from panelwise.core.database.types import pack, unpack
from panelwise.core.tables.experts import Expert
from panelwise.core.tables.jobs import JobAnswers
from panelwise_analysis.data.answers import Answers
from panelwise_design import Study


def keep_answers(session: Session, job_id: str, answers: Answers) -> None:
    """`answers` are stored ones, as `load_answers` gives them."""
    if not len(answers):
        return
    assert answers.seconds is not None
    table = np.column_stack(
        [answers.given, answers.seconds, answers.values.reshape(len(answers), -1)]
    )
    by_expert = np.split(table, np.flatnonzero(np.diff(answers.expert)) + 1)
    groups, centres = (
        own or (None,) * answers.experts for own in (answers.groups, answers.centres)
    )
    rows = [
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
    ]
    asked = insert(JobAnswers).values(adaptive=answers.adaptive, feedback=answers.feedback)
    session.connection().execute(asked, rows)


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

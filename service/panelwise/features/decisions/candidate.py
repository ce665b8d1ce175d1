"""The candidate: the fitted model, updated with every decision that counts.

It is brought up to date when an admin looks at it. Every recorded decision is then in it, yet no
job betrays the moment at which one was recorded.
"""

from contextlib import suppress

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.database.types import Document
from panelwise.core.errors import ConflictError
from panelwise.core.jobs.answers import keep_answers, kept_answers
from panelwise.core.jobs.kinds import Outcome, Task
from panelwise.core.jobs.service import JobView, finished, get_job, result_of, submit
from panelwise.core.tables.jobs import Job
from panelwise.core.tables.studies import StudyRow
from panelwise.features.decisions.service import (
    CANDIDATE,
    all_decisions,
    counted,
    drop_candidate,
    settings_of,
)
from panelwise.features.models.service import load_model, model_outcome, publish
from panelwise.features.studies.service import get_study, published_id
from panelwise.presentation.assessments.cases import CaseReader
from panelwise_analysis.models.model import parse_model
from panelwise_analysis.transfer.change import describe_change
from panelwise_analysis.transfer.updating import update_model
from panelwise_design import InputError


def current_candidate(session: Session, row: StudyRow) -> Job:
    """The job for today's decisions, settings and published model. `row` must be locked."""
    settings, published = (
        settings_of(session, row),
        get_job(session, "model", row.id, published_id(row)),
    )
    decisions = [decision.id for decision in counted(all_decisions(session, row.id), settings)]
    if not decisions:
        raise ConflictError("No real decision counts yet, so there is no candidate model.")
    # An update of an update would count the earlier decisions twice.
    recipe = {
        "base": published.inputs.get("base", published.id),
        "weight": settings.weight,
        "decisions": decisions,
    }
    inputs = recipe | {"published": published.id}
    job = session.scalar(select(Job).where(Job.study_id == row.id, Job.kind == CANDIDATE))
    if job is not None and job.inputs == inputs:
        return job
    drop_candidate(session, row)
    summary = inputs | {"decisions": len(decisions), "is_published": published.inputs == recipe}
    return submit(session, CANDIDATE, row.id, inputs, summary)


def candidate_document(job: Job) -> Document:
    change = job.result and job.result["change"]
    return JobView.model_validate(job).model_dump(mode="json") | {"change": change}


def make_candidate(task: Task) -> Outcome:
    assert task.study_id is not None
    with task.database.read() as session:
        row = get_study(session, task.study_id)
        base, published = (
            load_model(session, row, task.inputs[key]) for key in ("base", "published")
        )
        decisions = all_decisions(session, row.id)
    reader, wanted = CaseReader(base.study), set(task.inputs["decisions"])
    values, choice = [], []
    for decision in decisions:
        if decision.id in wanted and decision.answer in base.study.choices:
            # One that was recorded before a draft study got other factors cannot be used.
            with suppress(InputError):
                values.append(reader.one(decision.factors)[0])
                choice.append(base.study.choices.index(decision.answer))
    model = update_model(base, np.array(values), np.array(choice), task.inputs["weight"])
    change = describe_change(published, model)
    result = {"model": model.model_dump(mode="json"), "change": change.model_dump(mode="json")}
    return Outcome(result, {"decisions": len(choice)})


def publish_candidate(session: Session, row: StudyRow, candidate_id: str) -> Job:
    """Makes a model of exactly the candidate that the admin saw, and publishes it."""
    candidate = session.get(Job, candidate_id)
    if (
        candidate is None
        or (candidate.kind, candidate.study_id) != (CANDIDATE, row.id)
        or candidate.inputs["published"] != row.model_id
    ):
        raise ConflictError("This candidate is out of date. Look at the present one.", "candidate")
    model = parse_model(result_of(candidate)["model"])
    recipe = {key: candidate.inputs[key] for key in ("base", "weight", "decisions")}
    base = get_job(session, "model", row.id, recipe["base"])
    summary = base.summary | {"real_decisions": candidate.summary["decisions"]}
    job = finished(submit(session, "model", row.id, recipe, summary), model_outcome(model))
    # It rests on the same experts, so their erasure must reach it too.
    job.erased_experts = base.erased_experts
    keep_answers(session, job, kept_answers(session, base.id, model.study))
    audit(session, f"made model {job.id} from real decisions", row.id)
    publish(session, row, job.id)
    drop_candidate(session, row)
    return job

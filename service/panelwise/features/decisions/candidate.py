"""The candidate: the fitted model, updated with every decision that counts.

It is brought up to date when an admin looks at it. Every recorded decision is then in it, yet no
job betrays the moment at which one was recorded.
"""

from contextlib import suppress

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.database.shelves import OvertakenError, Shelf
from panelwise.core.database.types import Document
from panelwise.core.errors import ConflictError
from panelwise.core.jobs.kinds import Outcome, Task
from panelwise.core.jobs.service import CANCELLED, JobView, add, latest_job, result_of, submit
from panelwise.core.tables.jobs import Job
from panelwise.core.tables.products import ModelRow
from panelwise.core.tables.studies import StudyRow
from panelwise.features.decisions.schemas import Candidate, CandidateInputs
from panelwise.features.decisions.service import (
    all_decisions,
    counted,
    drop_candidate,
    place_of,
    records_mark,
    settings_of,
)
from panelwise.features.models.publishing import publish
from panelwise.features.models.service import get_model, load_model, model_outcome
from panelwise.features.studies.preparing import Finish
from panelwise.features.studies.service import get_study, published_id
from panelwise.presentation.assessments.cases import CaseReader
from panelwise.presentation.reports.check import check_of
from panelwise_analysis.transfer.change import describe_change
from panelwise_analysis.transfer.updating import update_model
from panelwise_design import InputError


def current_candidate(
    session: Session, row: StudyRow, shelf: Shelf, revive: bool = False
) -> Finish[Job]:
    """The job for today's decisions, settings and published model.

    With `revive`, one that was cancelled is asked for anew.
    """
    settings, published = settings_of(session, row), get_model(session, row.id, published_id(row))
    # An update of an update would count the earlier decisions twice.
    base, recorded = published.base or published, counted(all_decisions(session, row.id), settings)
    if base.origin == "imported" and load_model(session, row, base.id).real_decisions:
        # It may have learnt from any decision that was recorded before.
        own = select(ModelRow.id).where(func.coalesce(ModelRow.base_id, ModelRow.id) == base.id)
        since = set(session.scalars(own))
        recorded = [decision for decision in recorded if decision.model_id in since]
    if not (decisions := [decision.id for decision in recorded]):
        raise ConflictError("No real decision counts yet, so there is no candidate model.")
    inputs = CandidateInputs(
        base=base.id, published=published.id, weight=settings.weight, decisions=decisions
    )
    is_published = published.update_digest == inputs.update_digest
    summary = inputs.model_dump() | {"decisions": len(decisions), "is_published": is_published}
    summary["published_decisions"] = published.summary.get("real_decisions")
    before = records_mark(session, row), row.model_id, settings

    def finish(session: Session, row: StudyRow) -> Job:
        if (records_mark(session, row), row.model_id, settings_of(session, row)) != before:
            raise OvertakenError
        job = latest_job(session, CandidateInputs, row.id)
        stands = job and not (revive and job.error == CANCELLED)
        if job and stands and CandidateInputs.model_validate(job.inputs) == inputs:
            return job
        drop_candidate(session, row)
        return submit(session, inputs, Job(study_id=row.id, summary=summary))

    return finish


def candidate_document(job: Job) -> Document:
    document = JobView.model_validate(job).model_dump(mode="json")
    if not job.result:
        return document | {"change": None, "check": None}
    check = check_of(Candidate.model_validate(job.result).model)
    return document | {"change": job.result["change"], "check": check.model_dump()}


def make_candidate(task: Task[CandidateInputs]) -> Outcome:
    asked = task.inputs
    with task.database.read() as session:
        row = get_study(session, task.job.study_id or "")
        base, published = (load_model(session, row, own) for own in (asked.base, asked.published))
        decisions = all_decisions(session, row.id)
    reader, wanted = CaseReader(base.study), set(asked.decisions)
    values, choice = [], []
    for decision in decisions:
        if decision.id in wanted and (place := place_of(base.study, decision)) is not None:
            # One that was recorded before a draft study got other factors cannot be used.
            with suppress(InputError):
                values.append(reader.one(decision.factors)[0])
                choice.append(place)
    model = update_model(base, np.array(values), np.array(choice), asked.weight)
    candidate = Candidate(model=model, change=describe_change(published, model))
    return Outcome(candidate, {"decisions": len(choice)})


def publish_candidate(session: Session, row: StudyRow, candidate_id: str) -> ModelRow:
    """Makes a model of exactly the candidate that the admin saw, and publishes it."""
    job = latest_job(session, CandidateInputs, row.id)
    asked = CandidateInputs.model_validate(job.inputs) if job and job.id == candidate_id else None
    if not (job and asked and asked.published == row.model_id):
        raise ConflictError("This candidate is out of date. Look at the present one.", "candidate")
    base = get_model(session, row.id, asked.base)
    updated = ModelRow(
        study_id=row.id,
        version_id=base.version_id,
        base_id=base.id,
        update_digest=asked.update_digest,
        summary=base.summary,
    )
    add(session, updated, model_outcome(Candidate.model_validate(result_of(job)).model))
    audit(session, f"made model {updated.id} from real decisions", row.id)
    publish(session, row, updated.id)
    drop_candidate(session, row)
    return updated

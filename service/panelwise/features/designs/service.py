"""Ask for designs, and show them."""

import numpy as np
from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.database.paging import EVERYTHING
from panelwise.core.database.types import Document
from panelwise.core.errors import ConflictError
from panelwise.core.jobs.service import JobView, finished, get_job, list_jobs, result_of, submit
from panelwise.core.schemas import validated
from panelwise.core.tables.jobs import Job
from panelwise.core.tables.studies import StudyRow
from panelwise.features.designs.schemas import DesignSettings, NewDesign, Replacement, TermWeight
from panelwise.features.designs.stored import StoredDesign, design_inputs, design_outcome
from panelwise.features.studies.service import other_model
from panelwise.files.designs import design_rows
from panelwise.files.grid import Grid
from panelwise.files.tables import Table
from panelwise.files.weights import read_weights
from panelwise_design import InputError, Study, Weights
from panelwise_design.designs import Design


def weights_from(study: Study, terms: list[TermWeight]) -> Weights:
    """Weights in JSON are checked as the same table in a file would be."""
    rows = [(t.term, f"{t.estimate:.16e}", "" if t.se is None else f"{t.se:.16e}") for t in terms]
    grid = Grid([("term", "estimate", "se"), *rows], range(len(rows) + 1))
    return read_weights(study, Table("weights", grid, header_at=0))


def _submit(session: Session, row: StudyRow, inputs: Document, **summary: object) -> Job:
    job = submit(session, "design", row.id, inputs, inputs["settings"] | summary)
    audit(session, f"made design {job.id}", row.id)
    return job


def request_design(session: Session, row: StudyRow, new: NewDesign) -> Job:
    study = row.study
    prior = None if new.prior is None else weights_from(study, new.prior)
    inputs = design_inputs(study, new, prior)
    if new.start_from:
        if new.method != "adaptive" or prior:
            raise InputError("this is for an adaptive design without a prior.", "start_from")
        inputs["start_from"] = other_model(session, new.start_from)
        return _submit(session, row, inputs, start_from=new.start_from.study)
    return _submit(session, row, inputs)


def add_design(session: Session, row: StudyRow, design: Design) -> Job:
    """A design that was made elsewhere."""
    sizes = np.bincount(design.block).tolist()
    if len(set(sizes)) > 1:
        listed = ", ".join(map(str, sizes))
        raise InputError(f"the blocks have {listed} scenarios. Make them the same size.", "block")
    settings = validated(DesignSettings, {"scenarios": sizes[0], "blocks": len(sizes)})
    inputs = design_inputs(row.study, settings, None)
    job = _submit(session, row, inputs, method="imported")
    return finished(job, design_outcome(row.study, design, None))


def request_replacement(session: Session, row: StudyRow, design_id: str, asked: Replacement) -> Job:
    """Designs never change, so this makes another. What was struck out before stays out."""
    old = get_job(session, "design", row.id, design_id)
    design = require_fixed(StoredDesign(old.inputs, result_of(old)))
    if asked.scenario > len(design.block):
        raise InputError(f"the design has {len(design.block)} scenarios.", "scenario")
    replacing = {"levels": design.levels.tolist(), "block": design.block.tolist()}
    struck = [*old.inputs.get("struck_out", []), design.levels[asked.scenario - 1].tolist()]
    inputs = old.inputs | {"replacing": replacing | asked.model_dump(), "struck_out": struck}
    return _submit(session, row, inputs, method=old.summary["method"], struck_out=len(struck))


def load_design(session: Session, study_id: str, design_id: str) -> StoredDesign:
    job = get_job(session, "design", study_id, design_id)
    return StoredDesign(job.inputs, result_of(job))


def require_fixed(design: StoredDesign) -> Design:
    if design.fixed is None:
        raise ConflictError("An adaptive design has no fixed list of scenarios.", "design")
    return design.fixed


def survey_length(session: Session, row: StudyRow) -> int | None:
    """How many answers each expert is asked for; None until the survey has opened."""
    if row.design_id is None:
        return None
    summary = get_job(session, "design", row.id, row.design_id).summary
    return int(summary["scenarios"] + summary["repeats"])


def design_document(job: Job) -> Document:
    design = StoredDesign(job.inputs, job.result)
    document = JobView.model_validate(job).model_dump() | {"settings": design.settings}
    if design.fixed and job.result:
        header, rows = design_rows(design.study, design.fixed)
        document["scenarios"] = [dict(zip(header, row, strict=True)) for row in rows]
        document["report"] = job.result["report"]
    return document


def fixed_designs(session: Session, row: StudyRow) -> list[tuple[int, JobView]]:
    """The finished designs that have a list of scenarios, newest first, each with its number."""
    made = list_jobs(session, "design", row.id, EVERYTHING).items
    return [
        (len(made) - n, job)
        for n, job in enumerate(made)
        if job.status == "done" and job.summary["method"] != "adaptive"
    ]

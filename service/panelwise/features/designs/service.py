"""Ask for designs, and show them."""

import numpy as np
from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.database.types import Document
from panelwise.core.errors import ConflictError
from panelwise.core.jobs.service import (
    JobView,
    add,
    get_product,
    list_products,
    result_of,
    submit,
)
from panelwise.core.schemas import validated
from panelwise.core.tables.products import DesignRow
from panelwise.core.tables.studies import Round, StudyRow
from panelwise.features.designs.schemas import DesignSettings, NewDesign, Replacement, TermWeight
from panelwise.features.designs.stored import (
    UNLISTED,
    DesignInputs,
    Replacing,
    StoredDesign,
    design_outcome,
    length_of,
    new_design,
)
from panelwise.features.studies.service import other_model
from panelwise.features.studies.versions import present_version
from panelwise.files.designs import design_rows
from panelwise.files.grid import Grid
from panelwise.files.tables import Table
from panelwise.files.weights import read_weights
from panelwise_design import Coding, InputError, Study, Weights
from panelwise_design.designs import Design
from panelwise_design.efficiency import size_of
from panelwise_design.feasibility import check_enough, check_size, most_scenarios
from panelwise_design.varied import default_blocks

_SUMMARY = select(DesignRow.summary).where(DesignRow.id == bindparam("design"))


def weights_from(study: Study, terms: list[TermWeight]) -> Weights:
    """Weights in JSON are checked as the same table in a file would be."""
    rows = [(t.term, f"{t.estimate:.16e}", "" if t.se is None else f"{t.se:.16e}") for t in terms]
    grid = Grid([("term", "estimate", "se"), *rows], range(len(rows) + 1))
    return read_weights(study, Table("weights", grid, header_at=0))


def _audited(session: Session, design: DesignRow) -> DesignRow:
    audit(session, f"made design {design.id}", design.study_id)
    return design


def _check_size(study: Study, new: NewDesign, prior: Weights | None) -> None:
    """As the job would, but at once."""
    if fixed := new.method != "adaptive":
        check_size(Coding(study), new.scenarios, new.blocks or 1, new.common or 0)
    # Around a common core, blocks may share further scenarios.
    blocks = (new.blocks or 1) if new.common is None else 1
    if available := most_scenarios(study, new.scenarios * blocks, prior if fixed else None):
        check_enough(available, new.scenarios, blocks)


def request_design(
    session: Session, row: StudyRow, new: NewDesign, prior: Weights | None = None
) -> DesignRow:
    if new.prior is not None:
        prior = weights_from(row.study, new.prior)
    if new.blocks is None:
        blocks, common = 1, new.common
        if new.method == "efficient":
            blocks, common = default_blocks(row.study, new.scenarios, new.common)
        new = new.model_copy(update={"blocks": blocks, "common": common})
    _check_size(row.study, new, prior)
    design, inputs = new_design(present_version(session, row), new, prior), DesignInputs()
    if new.start_from:
        if new.method != "adaptive" or prior:
            raise InputError("this is for an adaptive design without a prior.", "start_from")
        inputs = DesignInputs(start_from=other_model(session, new.start_from))
        design.summary["start_from"] = new.start_from.study
    return _audited(session, submit(session, inputs, design))


def request_comparison(
    session: Session, row: StudyRow, given: Design, prior: Weights | None
) -> DesignRow:
    """Our search for a design of the given one's size. If there is none, the given one stands."""
    scenarios, blocks = size_of(given)
    ours = new_design(
        present_version(session, row), NewDesign(scenarios=scenarios, blocks=blocks), prior
    )
    return _audited(session, submit(session, DesignInputs(), ours))


def add_design(
    session: Session, row: StudyRow, design: Design, prior: Weights | None = None
) -> DesignRow:
    """A design that was made elsewhere, and the prior that it was made for."""
    sizes = np.bincount(design.block).tolist()
    if len(set(sizes)) > 1:
        listed = ", ".join(map(str, sizes))
        raise InputError(f"the blocks have {listed} scenarios. Make them the same size.", "block")
    settings = validated(DesignSettings, {"scenarios": sizes[0], "blocks": len(sizes)})
    imported = new_design(present_version(session, row), settings, prior, method="imported")
    return _audited(session, add(session, imported, design_outcome(row.study, design, prior)))


def request_replacement(
    session: Session, row: StudyRow, design_id: str, asked: Replacement
) -> DesignRow:
    """Designs never change, so this makes another. What was struck out before stays out."""
    design = require_fixed(load_design(session, row.id, design_id))
    if asked.scenario > len(design.block):
        raise InputError(f"the design has {len(design.block)} scenarios.", "scenario")
    if newer := successor(list_products(session, DesignRow, row.id).items, design_id):
        raise ConflictError(
            "A scenario has been struck out of this design already, and a second copy would still "
            f"hold it. Go on from the newest, '{newer.id}'."
        )
    old = get_design(session, row.id, design_id)
    struck = [*old.struck_out, design.levels[asked.scenario - 1].tolist()]
    new = DesignRow(
        study_id=row.id,
        version=old.version,
        settings=old.settings,
        prior=old.prior,
        struck_out=struck,
        summary=old.settings
        | {"method": old.summary["method"], "struck_out": len(struck), "replaces": old.id},
    )
    replacing = Replacing(levels=design.levels.tolist(), block=design.block.tolist(), **dict(asked))
    return _audited(session, submit(session, DesignInputs(replacing=replacing), new))


def successor(designs: list[JobView], design_id: str) -> JobView | None:
    """The last of the designs that striking out has made from this one."""
    made_from = {d.summary.get("replaces"): d for d in designs if d.status != "failed"}
    newest = None
    while design_id in made_from:
        newest = made_from.pop(design_id)
        design_id = newest.id
    return newest


def get_design(session: Session, study_id: str, design_id: str) -> DesignRow:
    return get_product(session, DesignRow, study_id, design_id)


def load_design(session: Session, study_id: str, design_id: str) -> StoredDesign:
    """One that is finished."""
    design = get_design(session, study_id, design_id)
    result_of(design)
    return StoredDesign(design)


def require_fixed(design: StoredDesign) -> Design:
    if design.fixed is None:
        raise ConflictError(
            "An adaptive or a feedback design has no fixed list of scenarios.", "design"
        )
    return design.fixed


def survey_length(session: Session, opened: StudyRow | Round) -> int | None:
    """How many answers an expert is asked for, at most. None until the round has opened."""
    if opened.design_id is None:
        return None
    return length_of(session.execute(_SUMMARY, {"design": opened.design_id}).scalar_one())


def design_document(row: DesignRow) -> Document:
    design = StoredDesign(row)
    document = JobView.model_validate(row).model_dump() | {"settings": design.settings}
    if design.fixed:
        header, rows = design_rows(design.study, design.fixed)
        document["scenarios"] = [dict(zip(header, row, strict=True)) for row in rows]
        document["report"] = design.report
    return document


def fixed_designs(session: Session, row: StudyRow) -> list[tuple[int, JobView]]:
    """The finished designs that have a list of scenarios, newest first, each with its number."""
    made = list_products(session, DesignRow, row.id).items
    return [
        (len(made) - n, job)
        for n, job in enumerate(made)
        if job.status == "done" and job.summary["method"] not in UNLISTED
    ]

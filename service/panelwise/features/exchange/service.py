"""Take in what other tools made."""

from itertools import pairwise

import numpy as np
from sqlalchemy.orm import Session

from panelwise.core.database.shelves import Shelf
from panelwise.core.errors import ConflictError
from panelwise.core.jobs.service import JobView
from panelwise.core.tables.studies import StudyRow
from panelwise.features.designs.service import add_design, request_comparison, require_fixed
from panelwise.features.designs.stored import StoredDesign
from panelwise.features.exchange.schemas import ImportedDesign, ImportedExport
from panelwise.features.experts.importing import import_answers
from panelwise.features.experts.schemas import Naming
from panelwise.features.studies.preparing import Finish
from panelwise.features.studies.wording import structural_changes
from panelwise.files.answers import AnswerTable
from panelwise.files.designs import NumberedDesign
from panelwise.files.grid import Grid
from panelwise.files.survey_tools.responses import Responses
from panelwise.files.tables import Table
from panelwise_design import InputError, Study, Weights
from panelwise_design.efficiency import Efficiency
from panelwise_design.evaluation import evaluate_design
from panelwise_design.renaming import could_be_corrected, renamed_study, renames


def import_design(
    session: Session, row: StudyRow, given: NumberedDesign, prior: Weights | None
) -> ImportedDesign:
    if given.numbers != NumberedDesign.in_order(given.design).numbers:
        raise InputError(
            f"number the scenarios 1 to {len(given.numbers)}. The service does, and answers from "
            "a survey with other numbers would go to the wrong scenarios.",
            "scenario",
        )
    job = add_design(session, row, given.design, prior)
    ours = request_comparison(session, row, given.design, prior)
    return ImportedDesign(**dict(JobView.model_validate(job)), ours=JobView.model_validate(ours))


def made_for_comparison(designs: list[JobView]) -> set[str]:
    """Of a study's designs, newest first, the searches that `import_design` started."""
    return {
        ours.id
        for ours, before in pairwise(designs)
        if before.summary["method"] == "imported" and "struck_out" not in before.summary
    }


def efficiency(given: StoredDesign, other: StoredDesign) -> Efficiency:
    """Both are judged under the other's prior."""
    if structural_changes(given.study, other.study):
        raise ConflictError("The study changed between these two designs.", "against")
    return Efficiency.of(
        *(evaluate_design(other.study, require_fixed(d), other.prior) for d in (given, other))
    )


def asked_design(stored: StoredDesign, current: Study) -> NumberedDesign:
    """Wording, directions and codings may have changed since it was made, but not the levels."""
    corrected = renamed_study(stored.study, renames(stored.study.factors, current))
    was, now = ([(f.id, f.levels) for f in own.factors] for own in (corrected, current))
    if was != now or not could_be_corrected(stored.study.choices, current.choices):
        raise ConflictError("The study has changed since this design was made.", "design")
    return NumberedDesign.in_order(require_fixed(stored))


def store_export(
    session: Session, row: StudyRow, shelf: Shelf, found: Responses, naming: Naming
) -> Finish[ImportedExport]:
    # A table of row numbers alone, so that no other column of the export can be stored.
    rows = Grid([("row",), *((str(n),) for n in found.row_numbers)], [0, *found.row_numbers])
    source = AnswerTable(
        found.answers, Table("", rows, 0), np.arange(len(found.answers)), further=found.further
    )
    add = import_answers(session, row, shelf, found.answers, source, naming)
    return lambda session, row: ImportedExport(
        **add(session, row).model_dump(exclude={"notes"}), notes=list(found.notes)
    )

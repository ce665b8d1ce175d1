"""Stored answers to a study's further questions, beside those to the main one."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import ColumnElement, select, true
from sqlalchemy.orm import Session

from panelwise.core.tables.experts import ARRIVED, Showing
from panelwise.core.tables.legend import Legend
from panelwise.core.tables.studies import StudyRow
from panelwise.features.experts.answers import answers_with
from panelwise.features.studies.versions import all_versions
from panelwise.features.studies.wording import same_answers
from panelwise.files.beside_answers import Further


def further_answers(
    session: Session,
    row: StudyRow,
    legend: Legend,
    showings: Sequence[str | None],
    among: ColumnElement[bool] | None = None,
) -> Further:
    """To these showings, where they count under this version."""
    further, among = {}, true() if among is None else among
    for question in legend.study.question_ids[1:]:
        stored = answers_with(session, row, among, Showing.id, legend=legend.asking(question))
        given = dict(zip(stored.more[0], stored.answers.given.tolist(), strict=True))
        further[question] = np.array([given.get(showing, np.nan) for showing in showings])
    return further


def shown_without(session: Session, row: StudyRow, question: str) -> set[str]:
    """The ids of the showings from before this question was asked as it is now."""
    versions = all_versions(session, row)
    other = [own.id for own in versions if not same_answers(own.legend.study, row.study, question)]
    return set(session.scalars(select(Showing.id).where(Showing.version_id.in_(other), ARRIVED)))

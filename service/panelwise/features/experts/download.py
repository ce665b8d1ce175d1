"""A study's answers as a table."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import select, true
from sqlalchemy.orm import Session

from panelwise.core.tables.experts import Expert, Showing
from panelwise.core.tables.studies import StudyRow
from panelwise.features.designs.service import fixed_designs, load_design, require_fixed
from panelwise.features.experts.answers import COUNTED, answers_with
from panelwise.features.experts.attributes import attribute_values
from panelwise.features.experts.nameless import check_open, is_personal, without_addresses
from panelwise.files.answers import answer_rows
from panelwise.files.attributes import groups_of
from panelwise_analysis.data.answers import Answers
from panelwise_design import InputError


def answers_table(
    session: Session,
    row: StudyRow,
    everyone: bool = False,
    attributes: Sequence[str] = (),
    nameless: bool = False,
) -> tuple[list[str], list[tuple[object, ...]]]:
    """By default the answers that count, so that fitting the file gives the service's model.

    A `nameless` table has no comments, which experts may sign, and no attribute that tells on one.
    It gives a number as its band.
    """
    more = (Showing.number, Showing.adaptive, Showing.comment, Expert.pilot, Expert.excluded)
    stored = answers_with(session, row, true() if everyone else COUNTED, *more)
    answers, columns = stored.answers, stored.more
    numbers, adaptive, comments, pilot, excluded = columns
    extra: dict[str, Sequence[object]] = {
        "design": ["adaptive" if mark else "fixed" for mark in adaptive],
        "comment": comments,
    }
    if nameless:
        check_open(session, row, attributes)
        del extra["comment"]
    if everyone:
        extra["pilot"] = ["yes" if mark else "no" for mark in pilot]
        extra["excluded"] = ["yes" if mark else "no" for mark in excluded]
    panel = session.scalars(select(Expert).where(Expert.study_id == row.id)).all()
    for name in attributes:
        if name in (*extra, "expert", "scenario", "option", "chosen", "answer", "seconds"):
            raise InputError(f"the table has a column '{name}' of its own.", "attribute")
        if is_personal(name, ""):
            message = f"'{name}' says who an expert is. The list of experts has it, by their id."
            raise InputError(message, "attribute")
        own = dict(
            zip((e.id for e in panel), attribute_values(panel, name, "attribute"), strict=True)
        )
        values = tuple(without_addresses(own[expert]) for expert in answers.expert_ids)
        values = groups_of(row.study, name, values) if nameless else values
        extra[name] = [values[e] for e in answers.expert]
    if not all(numbers):
        found = scenario_numbers(session, row, answers)
        numbers = tuple(shown or number for shown, number in zip(numbers, found, strict=True))
    return answer_rows(row.study, answers, scenarios=numbers, extra=extra)


def scenario_numbers(session: Session, row: StudyRow, answers: Answers) -> list[int]:
    """(N,) each scenario's number in the design. Those that are not in it come after its last.

    Until a survey opens, the design is the one that has most of these scenarios.
    """
    first = np.unique(answers.scenario, return_index=True)[1]
    asked = [tuple(answers.values[n].flat) for n in first]
    designs: list[list[tuple[float, ...]]] = [[]]
    for _, listed in fixed_designs(session, row):
        if row.design_id in (None, listed.id):
            design = load_design(session, row.id, listed.id)
            values = design.study.values(require_fixed(design).levels)
            designs.append([tuple(scenario.flat) for scenario in values])
    designed = max(designs, key=lambda own: (len(set(own).intersection(asked)), len(own)))
    numbers = {scenario: n for n, scenario in enumerate(designed, 1)}
    others = [asked[s] for s in np.argsort(first) if asked[s] not in numbers]
    numbers |= {scenario: n for n, scenario in enumerate(others, len(designed) + 1)}
    return [numbers[asked[s]] for s in answers.scenario.tolist()]

"""A study's answers as a table."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, select, true
from sqlalchemy.orm import Session

from panelwise.core.tables.experts import Expert, Showing
from panelwise.core.tables.legend import Legend
from panelwise.core.tables.studies import StudyRow
from panelwise.features.designs.service import fixed_designs, load_design, require_fixed
from panelwise.features.experts.answers import COUNTED, answers_with
from panelwise.features.experts.attributes import attribute_values
from panelwise.features.experts.further import further_answers
from panelwise.features.experts.nameless import check_open, is_personal, without_addresses
from panelwise.features.studies.counting import reads_alike
from panelwise.features.studies.versions import (
    all_rounds,
    all_versions,
    present_legend,
    present_round,
)
from panelwise.files.answers import answer_rows, own_name
from panelwise.files.attributes import groups_of
from panelwise_analysis.data.answers import Answers
from panelwise_design import InputError

Rows = list[tuple[object, ...]]
_OWN_COLUMNS = (
    "expert",
    "scenario",
    "option",
    "chosen",
    "seconds",
    "cannot_judge",
    "outdated",
    "feedback",
)


def answers_table(
    session: Session,
    row: StudyRow,
    everyone: bool = False,
    attributes: Sequence[str] = (),
    nameless: bool = False,
) -> tuple[list[str], Rows]:
    """Fitting it gives the service's model. Answers that an amendment has outdated come last,
    marked so and as they were shown.

    A `nameless` table has no comments, which experts may sign, and no attribute that tells on one.
    It gives a number as its band.
    """
    table = partial(_table, session, row, everyone, attributes, nameless)
    present = present_legend(session, row)
    header, rows, showings = table(present, true())
    amended = [
        version
        for version in all_versions(session, row)
        if not reads_alike(version.legend, present)
    ]
    if not amended:
        return header, rows
    records = _records(header, rows, showings)
    counting, columns = set(records), dict.fromkeys(header)
    for version in amended:
        as_shown = _records(*table(version.legend, Showing.version_id == version.id))
        last = max((record["scenario"] for record in records.values()), default=0)
        for key, record in as_shown.items():
            record.pop("repeat", None)
            if key in counting:
                # It keeps the factors that have been removed since.
                record = {name: cell for name, cell in record.items() if name not in header}
            else:
                record |= {
                    "scenario": last + record["scenario"],
                    own_name(row.study, "outdated"): "yes",
                }
            records[key] = records.get(key, {}) | record
            columns |= dict.fromkeys(record)
    return list(columns), [tuple(map(record.get, columns)) for record in records.values()]


def _records(
    header: list[str], rows: Rows, showings: Sequence[str]
) -> dict[tuple[str, int], dict[str, Any]]:
    """By a showing's id and the place among its rows."""
    width = len(rows) // max(len(showings), 1)
    keys = product(showings, range(width))
    return {
        key: dict(zip(header, cells, strict=True)) for key, cells in zip(keys, rows, strict=True)
    }


def _table(
    session: Session,
    row: StudyRow,
    everyone: bool,
    attributes: Sequence[str],
    nameless: bool,
    legend: Legend,
    which: ColumnElement[bool],
) -> tuple[list[str], Rows, Sequence[str]]:
    """The answers that count under a version, and the ids of their showings."""
    more = (Showing.number, Showing.adaptive, Showing.comment, Expert.pilot, Expert.excluded)
    whose = which if everyone else which & COUNTED
    stored = answers_with(
        session, row, whose, Showing.id, Showing.cannot_judge, *more, legend=legend, unjudged=True
    )
    answers, round = stored.answers, present_round(session, row)
    showings, reasons, numbers, adaptive, comments, pilot, excluded = stored.more
    extra: dict[str, Sequence[object]] = {
        "design": ["adaptive" if mark else "fixed" for mark in adaptive],
        "comment": comments,
        "round": stored.round.tolist(),
    }
    if several := round is not None and round.number > 1:
        extra["feedback"] = ["yes" if mark else "no" for mark in stored.feedback]
    if nameless:
        check_open(session, row, attributes)
        del extra["comment"]
    if everyone:
        extra["pilot"] = ["yes" if mark else "no" for mark in pilot]
        extra["excluded"] = ["yes" if mark else "no" for mark in excluded]
    panel = session.scalars(select(Expert).where(Expert.study_id == row.id)).all()
    for name in attributes:
        if name in (*extra, *_OWN_COLUMNS, *row.study.question_ids):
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
    if several:
        # Each round's design has a scenario 1. Here a number means one scenario.
        numbers = (None,) * len(answers)
    if not all(numbers):
        found = scenario_numbers(session, row, answers)
        numbers = tuple(shown or number for shown, number in zip(numbers, found, strict=True))
    further = further_answers(session, row, legend, showings)
    header, rows = answer_rows(
        legend.study, answers, scenarios=numbers, extra=extra, further=further, cannot_judge=reasons
    )
    return header, rows, showings


def fielded_design(session: Session, row: StudyRow) -> str | None:
    """That of the last ordinary round to open, unless the study has been amended since."""
    opened = [round for round in all_rounds(session, row) if round.design_id and not round.feedback]
    if opened and reads_alike(opened[-1].version.legend, present_legend(session, row)):
        return opened[-1].design_id
    return None


def scenario_numbers(session: Session, row: StudyRow, answers: Answers) -> list[int]:
    """(N,) each scenario's number in the design. Those that are not in it come after its last.

    Until a survey opens, the design is the one that has most of these scenarios.
    """
    first = np.unique(answers.scenario, return_index=True)[1]
    asked = [tuple(answers.values[n].flat) for n in first]
    designs: list[list[tuple[float, ...]]] = [[]]
    fielded = fielded_design(session, row)
    for _, listed in fixed_designs(session, row):
        if fielded in (None, listed.id):
            design = load_design(session, row.id, listed.id)
            values = design.study.values(require_fixed(design).levels)
            designs.append([tuple(scenario.flat) for scenario in values])
    designed = max(designs, key=lambda own: (len(set(own).intersection(asked)), len(own)))
    numbers = {scenario: n for n, scenario in enumerate(designed, 1)}
    others = [asked[s] for s in np.argsort(first) if asked[s] not in numbers]
    numbers |= {scenario: n for n, scenario in enumerate(others, len(designed) + 1)}
    return [numbers[asked[s]] for s in answers.scenario.tolist()]

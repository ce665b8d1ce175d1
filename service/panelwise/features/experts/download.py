"""A study's answers as a table."""

from collections.abc import Sequence
from functools import partial
from itertools import islice, product
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Select, func, select, true
from sqlalchemy.orm import Session

from panelwise.core.database.paging import Page, Window
from panelwise.core.tables.experts import Answer, Expert, Showing
from panelwise.core.tables.legend import Legend
from panelwise.core.tables.studies import StudyRow, StudyVersion
from panelwise.features.designs.service import fixed_designs, load_design, require_fixed
from panelwise.features.experts.answers import COUNTED, answers_with, columns_of, shown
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
from panelwise.files.kinds import layout_of
from panelwise_analysis.data.answers import Answers
from panelwise_design import InputError, Study
from panelwise_design.arrays import Floats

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
    if not (amended := _amended(session, row)):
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


def answers_page(
    session: Session,
    row: StudyRow,
    window: Window,
    everyone: bool = False,
    attributes: Sequence[str] = (),
    nameless: bool = False,
) -> Page[dict[str, Any]]:
    """A window on `answers_table`, for which only the experts in that window are read."""
    skipped, whole = 0, dict[str, object]()
    if _amended(session, row):
        # Where an answer stands then depends on its scenario, which the database cannot read.
        header, rows = answers_table(session, row, everyone, attributes, nameless)
        total = len(rows)
    else:
        figures = (Expert.number, Expert.simulated, func.count(), func.count(Showing.cannot_judge))
        query = _listed(row, everyone, *figures).order_by(None).order_by(Expert.number)
        numbers, simulated, counts, unjudged = columns_of(session, query.group_by(*figures[:2]))
        starts = _rows_per_answer(row.study) * np.cumsum([0, *counts])
        first = np.searchsorted(starts, window.offset, "right") - 1
        wanted = numbers[first : np.searchsorted(starts, window.offset + window.limit)] or (0,)
        header, rows, _ = _table(
            *(session, row, everyone, attributes, nameless, present_legend(session, row)),
            Expert.number.between(wanted[0], wanted[-1]),
            up_to=wanted[-1],
        )
        skipped, total = int(starts[first]), int(starts[-1])
        # The whole table has these columns if any expert needs them.
        whole |= {own_name(row.study, "simulated"): "yes"} if any(simulated) else {}
        whole |= {own_name(row.study, "cannot_judge"): None} if any(unjudged) else {}
    records = (dict(zip(header, cells, strict=True)) for cells in rows[window.offset - skipped :])
    lacking = {name: cell for name, cell in whole.items() if name not in header}
    items = [record | lacking for record in islice(records, window.limit)]
    return Page(items=items, total=total, limit=window.limit, offset=window.offset)


def _amended(session: Session, row: StudyRow) -> list[StudyVersion]:
    present = present_legend(session, row)
    return [own for own in all_versions(session, row) if not reads_alike(own.legend, present)]


def _listed(row: StudyRow, everyone: bool, *columns: Any) -> Select[*tuple[Any, ...]]:
    said = Answer.value.is_not(None) | Showing.cannot_judge.is_not(None)
    return shown(row, *columns).where(said, true() if everyone else COUNTED)


def _rows_per_answer(study: Study) -> int:
    values = study.values(np.zeros((1, *study.scenario_shape), dtype=np.int64))
    return len(layout_of(study).answer_columns(values, np.zeros(1, np.int64))[study.factors[0].id])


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
    up_to: int | None = None,
) -> tuple[list[str], Rows, Sequence[str]]:
    """The answers that count under a version, and the ids of their showings.

    In a part of the table, `up_to` is the number of its last expert.
    """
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
    panel = session.scalars(select(Expert).filter_by(study_id=row.id)).all() if attributes else ()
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
        earlier = None
        if up_to is not None:
            texts = _listed(row, everyone, Showing.scenario)
            # Which of several designs gives the numbers depends on all answers.
            if row.design_id or len(fixed_designs(session, row)) < 2:
                texts = texts.where(Expert.number <= up_to)
            earlier = legend.read(list(dict.fromkeys(session.scalars(texts))))
        found = scenario_numbers(session, row, answers, earlier)
        numbers = tuple(given or number for given, number in zip(numbers, found, strict=True))
    further = further_answers(session, row, legend, showings, whose)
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


def scenario_numbers(
    session: Session, row: StudyRow, answers: Answers, among: Floats | None = None
) -> list[int]:
    """(N,) each scenario's number in the design. Those that are not in it come after its last.

    Until a survey opens, the design is the one that has most of these scenarios. If the answers
    are a part of a table, `among` has the values of that table's scenarios, in its order.
    """
    first = np.unique(answers.scenario, return_index=True)[1]
    asked = [tuple(answers.values[n].flat) for n in first]
    met = [asked[s] for s in np.argsort(first)] if among is None else [tuple(v.flat) for v in among]
    designs: list[list[tuple[float, ...]]] = [[]]
    fielded = fielded_design(session, row)
    for _, listed in fixed_designs(session, row):
        if fielded in (None, listed.id):
            design = load_design(session, row.id, listed.id)
            values = design.study.values(require_fixed(design).levels)
            designs.append([tuple(scenario.flat) for scenario in values])
    designed = max(designs, key=lambda own: (len(set(own).intersection(met)), len(own)))
    numbers = {scenario: n for n, scenario in enumerate(designed, 1)}
    others = [scenario for scenario in dict.fromkeys(met) if scenario not in numbers]
    numbers |= {scenario: n for n, scenario in enumerate(others, len(designed) + 1)}
    return [numbers[asked[s]] for s in answers.scenario.tolist()]

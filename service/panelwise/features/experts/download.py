"""A study's answers as a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, compress, product
from typing import Any, cast

import numpy as np
from sqlalchemy import (
    BindParameter,
    ColumnElement,
    Select,
    and_,
    bindparam,
    false,
    func,
    select,
    true,
)
from sqlalchemy.orm import Session

from panelwise.core.database.paging import Page, Window
from panelwise.core.tables.experts import Answer, Expert, Showing
from panelwise.core.tables.legend import Legend
from panelwise.core.tables.studies import StudyRow
from panelwise.features.designs.service import fixed_designs, load_design, require_fixed
from panelwise.features.experts.answers import (
    COUNTED,
    answers_with,
    columns_of,
    further_answers,
    shown,
)
from panelwise.features.experts.attributes import attribute_values
from panelwise.features.experts.nameless import check_open, is_personal, without_addresses
from panelwise.features.studies.counting import Fate, Reading, reads_alike
from panelwise.features.studies.versions import all_rounds, present_legend, present_round
from panelwise.files.answers import answer_rows, own_name
from panelwise.files.attributes import groups_of
from panelwise.files.kinds import layout_of
from panelwise_analysis.data.answers import Answers
from panelwise_design import InputError, Study
from panelwise_design.arrays import Floats

Record = dict[str, Any]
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


@dataclass(frozen=True, eq=False)
class _Section:
    """Of the table: the answers that count, or those of one version that no longer do."""

    legend: Legend
    which: ColumnElement[bool]
    outdated: bool


@dataclass
class Download:
    """Fitting it gives the service's model. Answers that an amendment has outdated come last,
    marked so and as they were shown.
    """

    session: Session
    row: StudyRow
    everyone: bool = False
    attributes: Sequence[str] = ()
    nameless: bool = False
    """No comments, which experts may sign, no attribute that tells on one, and numbers as bands."""

    def __post_init__(self) -> None:
        session, present = self.session, present_legend(self.session, self.row)
        reading = Reading.of(session, self.row, present)
        self.amended: dict[str, Legend] = {}
        """The versions in which some were shown, and that differ in more than wording."""
        outdated = []
        for id, legend in reading.versions.items():
            of_version = Showing.version_id == id
            asked = self._listed(Showing.scenario).where(of_version).order_by(None).distinct()
            if reads_alike(legend, present) or not (scenarios := session.scalars(asked).all()):
                continue
            self.amended[id] = legend
            lost = reading.read([id] * len(scenarios), scenarios)[1] != Fate.COUNTS
            if lost.any():
                # Written into the query, since they may be more than it can have parameters.
                listed: BindParameter[list[str]] = bindparam(
                    None, list(compress(scenarios, lost)), literal_execute=True
                )
                which = of_version if lost.all() else of_version & Showing.scenario.in_(listed)
                outdated.append(_Section(legend, which, outdated=True))
        counting = and_(true(), *(~section.which for section in outdated))
        self.sections = [_Section(present, counting, outdated=False), *outdated]

    def whole(self) -> tuple[list[str], Rows]:
        if not self.amended:
            return self._rows(self.sections[0].legend, true())[:2]
        records = [record for section in self.sections for record in self._records(section)]
        columns = list(self._columns() | dict.fromkeys(chain.from_iterable(records)))
        return columns, [tuple(map(record.get, columns)) for record in records]

    def page(self, window: Window) -> Page[Record]:
        """For which only the experts in that window are read."""
        items: list[Record] = []
        study, total, columns = self.row.study, 0, self._columns()
        figures = (Expert.number, Expert.simulated, func.count(), func.count(Showing.cannot_judge))
        query = self._listed(*figures).order_by(None).order_by(Expert.number)
        for section in self.sections:
            own = query.where(section.which).group_by(*figures[:2])
            numbers, simulated, counts, unjudged = columns_of(self.session, own)
            starts = total + _rows_per_answer(section.legend.study) * np.cumsum([0, *counts])
            start, total = max(window.offset, total), int(starts[-1])
            stop = min(window.offset + window.limit, total)
            # The whole table has these columns if any expert needs them.
            marks = {own_name(study, "simulated"): "yes"} if any(simulated) else {}
            columns |= dict.fromkeys([*marks, *[own_name(study, "cannot_judge")] * any(unjudged)])
            if start < stop:
                first = np.searchsorted(starts, start, "right") - 1
                found = self._records(
                    section, (numbers[first], numbers[np.searchsorted(starts, stop) - 1])
                )
                items += (r | marks for r in found[start - starts[first] : stop - starts[first]])
        items = [item | {name: None for name in columns if name not in item} for item in items]
        return Page(items=items, total=total, limit=window.limit, offset=window.offset)

    def _columns(self) -> dict[str, None]:
        """Those that amendments give the table, whichever experts it has."""
        legends = [self.sections[0].legend, *self.amended.values()] if self.amended else []
        names = [name for legend in legends for name in self._rows(legend, false())[0]]
        marked = [own_name(self.row.study, "outdated")] * (len(self.sections) > 1)
        return dict.fromkeys([*names, *marked])

    def _records(self, section: _Section, experts: tuple[int, int] | None = None) -> list[Record]:
        """All of a section, or those of the `experts` from one number to another."""
        which = section.which & Expert.number.between(*experts) if experts else section.which
        part = (section.which, experts[1]) if experts else None
        header, rows, showings = self._rows(section.legend, which, part)
        records = _by_showing(header, rows, showings)
        if section.outdated:
            last, mark = self._last_before(section), own_name(self.row.study, "outdated")
            for record in records.values():
                record.pop("repeat", None)
                record |= {"scenario": last + record["scenario"], mark: "yes"}
            return list(records.values())
        for id, legend in self.amended.items():
            as_shown = _by_showing(*self._rows(legend, which & (Showing.version_id == id)))
            for key, record in as_shown.items():
                # It keeps the factors that have been removed since.
                gone = (name for name in record if name not in (*header, "repeat"))
                records[key] |= {name: record[name] for name in gone}
        return list(records.values())

    def _last_before(self, section: _Section) -> int:
        """Each section's scenarios are numbered on from the highest number before it."""
        last = 0
        for earlier in self.sections[: self.sections.index(section)]:
            one_each = self._listed(func.min(Showing.id)).where(earlier.which).order_by(None)
            one_each = one_each.group_by(Showing.version_id, Showing.scenario, Showing.number)
            header, rows, _ = self._rows(earlier.legend, Showing.id.in_(one_each.correlate(None)))
            last += max((cast(int, own[header.index("scenario")]) for own in rows), default=0)
        return last

    def _listed(self, *columns: Any) -> Select[*tuple[Any, ...]]:
        said = Answer.value.is_not(None) | Showing.cannot_judge.is_not(None)
        return shown(self.row, *columns).where(said, true() if self.everyone else COUNTED)

    def _rows(
        self,
        legend: Legend,
        which: ColumnElement[bool],
        part_of: tuple[ColumnElement[bool], int] | None = None,
    ) -> tuple[list[str], Rows, Sequence[str]]:
        """The answers that count under a version, and the ids of their showings.

        They may be `part_of` more showings, up to the expert with some number.
        """
        session, row, attributes = self.session, self.row, self.attributes
        told = (Showing.id, Showing.cannot_judge, Showing.number, Showing.adaptive, Showing.comment)
        more = (*told, Expert.pilot, Expert.excluded)
        whose = which if self.everyone else which & COUNTED
        stored = answers_with(session, row, whose, *more, legend=legend, unjudged=True)
        answers, round = stored.answers, present_round(session, row)
        showings, reasons, numbers, adaptive, comments, pilot, excluded = stored.more
        extra: dict[str, Sequence[object]] = {
            "design": ["adaptive" if mark else "fixed" for mark in adaptive],
            "comment": comments,
            "round": stored.round.tolist(),
        }
        if several := round is not None and round.number > 1:
            extra["feedback"] = ["yes" if mark else "no" for mark in stored.feedback]
        if self.nameless:
            check_open(session, row, attributes)
            del extra["comment"]
        if self.everyone:
            extra["pilot"] = ["yes" if mark else "no" for mark in pilot]
            extra["excluded"] = ["yes" if mark else "no" for mark in excluded]
        of_study = select(Expert).filter_by(study_id=row.id)
        panel = session.scalars(of_study).all() if attributes else ()
        for name in attributes:
            if name in (*extra, *_OWN_COLUMNS, *row.study.question_ids):
                raise InputError(f"the table has a column '{name}' of its own.", "attribute")
            if is_personal(name, ""):
                raise InputError(
                    f"'{name}' says who an expert is. The list of experts has it, by their id.",
                    "attribute",
                )
            given = attribute_values(panel, name, "attribute")
            own = dict(zip((e.id for e in panel), given, strict=True))
            values = tuple(without_addresses(own[expert]) for expert in answers.expert_ids)
            values = groups_of(row.study, name, values) if self.nameless else values
            extra[name] = [values[e] for e in answers.expert]
        if several:
            # Each round's design has a scenario 1. Here a number means one scenario.
            numbers = (None,) * len(answers)
        if not all(numbers):
            earlier = None
            if part_of:
                texts = self._listed(Showing.version_id, Showing.scenario).where(part_of[0])
                # Which of several designs gives the numbers depends on all answers.
                if row.design_id or len(fixed_designs(session, row)) < 2:
                    texts = texts.where(Expert.number <= part_of[1])
                met = dict.fromkeys(map(tuple, session.connection().execute(texts)))
                versions, scenarios = zip(*met, strict=True)
                earlier = Reading.of(session, row, legend).read(versions, scenarios)[0]
            found = scenario_numbers(session, row, answers, earlier)
            numbers = tuple(own or number for own, number in zip(numbers, found, strict=True))
        further = further_answers(session, row, legend, showings, whose)
        header, rows = answer_rows(
            legend.study,
            answers,
            scenarios=numbers,
            extra=extra,
            further=further,
            cannot_judge=reasons,
        )
        return header, rows, showings


def _rows_per_answer(study: Study) -> int:
    values = study.values(np.zeros((1, *study.scenario_shape), dtype=np.int64))
    return len(layout_of(study).answer_columns(values, np.zeros(1, np.int64))[study.factors[0].id])


def _by_showing(
    header: list[str], rows: Rows, showings: Sequence[str]
) -> dict[tuple[str, int], Record]:
    """By a showing's id and the place among its rows."""
    width = len(rows) // max(len(showings), 1)
    keys = product(showings, range(width))
    return {
        key: dict(zip(header, cells, strict=True)) for key, cells in zip(keys, rows, strict=True)
    }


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

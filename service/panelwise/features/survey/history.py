"""All that the panel was shown and answered, from which an adaptive survey learns."""

from datetime import datetime
from functools import lru_cache
from typing import Any

import numpy as np
from sqlalchemy import Select, bindparam, select
from sqlalchemy.orm import Session

from panelwise.core.tables.experts import Answer, Expert, Showing
from panelwise.core.tables.studies import PRESENT, Round, StudyRow, StudyVersion
from panelwise.features.experts.answers import COUNTED, shown
from panelwise.features.studies.counting import Fate, Reading
from panelwise_analysis.adaptive import UNANSWERED, History
from panelwise_design.arrays import Floats, Ints

_Seen = tuple[int, datetime | None]
"""An expert's number, and when they were last active."""
_TEACHES = COUNTED & ~Round.feedback & (PRESENT | Answer.value.is_not(None))


@lru_cache(maxsize=8)
def _remembered(version_id: str, design_id: str | None) -> dict[_Seen, tuple[Floats, Ints]]:
    """Each expert's scenarios and choices. Between two steps, few experts have added any."""
    return {}


def panel_history(session: Session, row: StudyRow, version: StudyVersion) -> History:
    """`history_of` everyone."""
    counted = select(Expert.number, Expert.active_at).where(Expert.study_id == row.id, COUNTED)
    panel = [(number, at) for number, at in session.execute(counted.order_by(Expert.number))]
    memory = _remembered(version.id, row.design_id)
    known = {seen: own for seen in panel if (own := memory.get(seen))}
    changed = [seen for seen in panel if seen not in known]
    numbers = [number for number, _ in changed]
    new = history_of(session, row, version, numbers)
    starts = [*np.searchsorted(new.expert, numbers), len(new.expert)]
    for seen, start, end in zip(changed, starts, starts[1:], strict=False):
        known[seen] = new.values[start:end], new.choice[start:end]
    memory.clear()
    memory.update(known)
    parts = [known[seen] for seen in panel]
    return History(
        np.concatenate([new.values[:0], *(own for own, _ in parts)]),
        np.concatenate([new.choice[:0], *(own for _, own in parts)]),
        np.array([number for number, _ in panel], np.int64).repeat([len(own) for own, _ in parts]),
    )


@lru_cache(maxsize=8)
def _teaching(study_id: str) -> Select[*tuple[Any, ...]]:
    columns = Expert.number, Showing.version_id, Showing.scenario, Answer.value
    return shown(StudyRow(id=study_id), *columns).where(_TEACHES)


@lru_cache(maxsize=8)
def _of_experts(study_id: str) -> Select[*tuple[Any, ...]]:
    return _teaching(study_id).where(Expert.number.in_(bindparam("numbers", expanding=True)))


def first_experts(session: Session, row: StudyRow, showings: int) -> list[int] | None:
    """The numbers of those who have the first so many showings. None if there are no more."""
    last = session.connection().scalar(_teaching(row.id).offset(showings).limit(1))
    return None if last is None else list(range(last + 1))


def history_of(
    session: Session, row: StudyRow, version: StudyVersion, numbers: list[int]
) -> History:
    """Scenarios that await an answer count too, so that experts who answer at once spread out.

    Of earlier rounds it has the answers that still count, as they were given before any feedback.
    """
    found = session.connection().execute(_of_experts(row.id), {"numbers": numbers}).all()
    whose, versions, scenarios, stored = zip(*found, strict=True) if found else [()] * 4
    legend = version.legend
    if set(versions) <= {version.id}:
        values, counts = legend.read(scenarios), np.ones(len(found), dtype=bool)
    else:
        values, fate = Reading.of(session, row, legend).read(versions, scenarios)
        counts = fate == Fate.COUNTS
    given = np.array(stored, dtype=float)[counts]
    choices = legend.study.kind.choices_of(np.nan_to_num(given))
    choice = np.where(np.isnan(given), UNANSWERED, choices)
    return History(values[counts], choice, np.array(whose, np.int64)[counts])

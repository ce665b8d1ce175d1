"""Which scenario an expert gets next."""

from dataclasses import dataclass

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from panelwise.core.database.types import unpack
from panelwise.core.tables.experts import Expert
from panelwise.core.tables.showings import Showing
from panelwise.core.tables.studies import StudyRow
from panelwise.features.designs.stored import StoredDesign
from panelwise.features.experts.answers import COUNTED, scenario_values
from panelwise_analysis.adaptive import UNANSWERED, History, choose_next
from panelwise_design import Study
from panelwise_design.arrays import Floats, Ints

_LONGEST_PREVIEW = 100


@dataclass(frozen=True)
class Chosen:
    values: Floats
    number: int | None = None


def least_used_block(session: Session, row: StudyRow, blocks: int) -> int:
    """Blocks are dealt when experts start, so those who never do leave no gap."""
    counted = (Expert.study_id == row.id) & COUNTED
    counts = select(Expert.block, func.count()).where(counted).group_by(Expert.block)
    used = dict(session.execute(counts).all())
    return min(range(blocks), key=lambda block: used.get(block, 0))


def choose(
    session: Session, design: StoredDesign, row: StudyRow, expert: Expert, shown: list[Showing]
) -> Chosen:
    position, settings = len(shown), design.settings
    if position >= settings.scenarios:
        again = shown[
            _repeated(settings.scenarios, settings.repeats)[position - settings.scenarios]
        ]
        return Chosen(unpack(again.scenario), again.number)
    if design.fixed:
        index = int(_order(design, expert.block or 0, expert.id)[position])
        return Chosen(design.study.values(design.fixed.levels[index]), index + 1)
    study = design.study
    own = study.levels(scenario_values(study, [showing.scenario for showing in shown]))
    history = _history(session, study, row.id)
    return Chosen(study.values(choose_next(study, design.adaptive, history, expert.number, own)))


def _history(session: Session, study: Study, study_id: str) -> History:
    """Scenarios that await an answer count too, so that experts who answer at once spread out."""
    columns = (Showing.scenario, func.coalesce(Showing.choice, UNANSWERED), Expert.number)
    query = select(*columns).join(Expert).where(Expert.study_id == study_id, COUNTED)
    with session.connection().execute(query.order_by(Expert.number, Showing.position)) as result:
        # The driver's own tuples: late in a large survey, making rows of them takes the longest.
        found = result.cursor.fetchall()
    scenarios, choices, experts = ([row[c] for row in found] for c in range(len(columns)))
    return History(
        scenario_values(study, scenarios), np.array(choices, np.int64), np.array(experts, np.int64)
    )


def preview_values(design: StoredDesign) -> Floats:
    """The scenarios of a first expert."""
    if design.fixed:
        values = design.study.values(
            design.fixed.levels[_order(design, block=0, expert_id="preview")]
        )
    else:
        values = _unanswered_run(design)
    return np.concatenate([values, values[_repeated(len(values), design.settings.repeats)]])


def _unanswered_run(design: StoredDesign) -> Floats:
    study = design.study
    levels = np.zeros((0, *study.scenario_shape), dtype=np.int64)
    for count in range(min(design.settings.scenarios, _LONGEST_PREVIEW)):
        history = History(
            study.values(levels), np.full(count, UNANSWERED), np.ones(count, np.int64)
        )
        following = choose_next(study, design.adaptive, history, 1, levels)
        levels = np.concatenate([levels, following[None]])
    return study.values(levels)


def _order(design: StoredDesign, block: int, expert_id: str) -> Ints:
    """The block's scenarios, shuffled by the id so as not to betray the expert's number."""
    assert design.fixed
    rng = np.random.default_rng([design.settings.seed, *expert_id.encode()])
    return rng.permutation(np.flatnonzero(design.fixed.block == block))


def _repeated(count: int, repeats: int) -> Ints:
    """Positions to show again: from the first half, which is least well remembered."""
    return np.arange(repeats) * max(count // 2, repeats) // max(repeats, 1)

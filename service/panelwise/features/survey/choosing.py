"""Which scenario an expert gets next."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from panelwise.core.tables.experts import Expert, Showing
from panelwise.core.tables.studies import StudyRow, StudyVersion
from panelwise.features.designs.stored import StoredDesign
from panelwise.features.experts.answers import COUNTED
from panelwise.features.survey.history import panel_history
from panelwise_analysis.adaptive import UNANSWERED, History, choose_next
from panelwise_design.arrays import Floats, Ints

_LONGEST_PREVIEW = 100


@dataclass(frozen=True)
class Chosen:
    scenario: str
    number: int | None = None


def least_used_block(session: Session, row: StudyRow, blocks: int) -> int:
    """Blocks are dealt when experts start, so those who never do leave no gap."""
    counted = (Expert.study_id == row.id) & COUNTED
    counts = select(Expert.block, func.count()).where(counted).group_by(Expert.block)
    used = dict(session.execute(counts).all())
    return min(range(blocks), key=lambda block: used.get(block, 0))


def choose(
    session: Session,
    design: StoredDesign,
    row: StudyRow,
    version: StudyVersion,
    expert: Expert,
    shown: list[Showing],
) -> Chosen:
    position, settings, study, legend = len(shown), design.settings, design.study, version.legend
    if position >= settings.scenarios:
        repeat = position - settings.scenarios
        again = shown[_repeated(settings.scenarios, settings.repeats)[repeat]]
        return Chosen(again.scenario, again.number)
    if design.fixed:
        order = _order(design, expert.block or 0, expert.id)
        scenarios = legend.write(study.values(design.fixed.levels[order]))
        # Some may have been answered out of turn, in a table that was imported.
        done = Counter(showing.scenario for showing in shown)
        for scenario, index in zip(scenarios, order.tolist(), strict=True):
            done[scenario] -= 1
            if done[scenario] < 0:
                return Chosen(scenario, index + 1)
    own = study.levels(legend.read([showing.scenario for showing in shown]))
    history = panel_history(session, row, version)
    levels = choose_next(study, design.adaptive, history, expert.number, own)
    return Chosen(legend.write(study.values(levels))[0])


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

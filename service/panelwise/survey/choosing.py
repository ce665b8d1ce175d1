"""Which scenario an expert gets next."""

from dataclasses import dataclass

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from panelwise.database.types import unpack
from panelwise.designs.stored import StoredDesign
from panelwise.experts.tables import Expert
from panelwise.studies.tables import StudyRow
from panelwise.survey.tables import Showing
from panelwise_design.arrays import Floats, Ints


@dataclass(frozen=True)
class Chosen:
    values: Floats
    number: int | None = None


def least_used_block(session: Session, row: StudyRow, blocks: int) -> int:
    """Blocks are dealt when experts start, so those who never do leave no gap."""
    counted = (Expert.study_id == row.id) & ~Expert.pilot & ~Expert.excluded
    counts = select(Expert.block, func.count()).where(counted).group_by(Expert.block)
    used = dict(session.execute(counts).all())
    return min(range(blocks), key=lambda block: used.get(block, 0))


def choose(
    session: Session, design: StoredDesign, row: StudyRow, expert: Expert, shown: list[Showing]
) -> Chosen:
    position, settings = len(shown), design.settings
    if position >= settings.scenarios:
        again = shown[_repeated(design)[position - settings.scenarios]]
        return Chosen(unpack(again.scenario), again.number)
    if design.fixed:
        index = int(_order(design, expert.block or 0, expert.number)[position])
        return Chosen(design.study.values(design.fixed.levels[index]), index + 1)
    raise NotImplementedError


def preview_values(design: StoredDesign) -> Floats:
    """The scenarios of a first expert."""
    if design.fixed:
        values = design.study.values(design.fixed.levels[_order(design, block=0, expert=1)])
    else:
        raise NotImplementedError
    return np.concatenate([values, values[_repeated(design)]])


def _order(design: StoredDesign, block: int, expert: int) -> Ints:
    """The block's scenarios, shuffled for this expert."""
    assert design.fixed
    rng = np.random.default_rng([design.settings.seed, expert])
    return rng.permutation(np.flatnonzero(design.fixed.block == block))


def _repeated(design: StoredDesign) -> Ints:
    """Positions to show again: from the first half, which is least well remembered."""
    count, repeats = design.settings.scenarios, design.settings.repeats
    return np.arange(repeats) * max(count // 2, repeats) // max(repeats, 1)

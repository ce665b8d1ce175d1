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
from panelwise_design import Coding
from panelwise_design.arrays import Floats, Ints
from panelwise_design.priors import default_prior
from panelwise_design.scenarios import ScenarioSpace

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
    showings: list[Showing],
) -> Chosen:
    """`showings` are all the expert's in this round, by position."""
    shown, settings = [showing for showing in showings if showing.position >= 0], design.settings
    if (repeat := len(shown) - settings.scenarios) >= 0:
        again = _asked_again(shown, int(_repeated(settings.scenarios, settings.repeats)[repeat]))
        return Chosen(again.scenario, again.number)
    if not design.fixed:
        return _adaptive(session, design, row, version, expert, showings)
    # Some may have been answered out of turn, in a table that was imported.
    done = Counter(showing.scenario for showing in showings)
    for chosen in (own := _block(design, version, expert)):
        done[chosen.scenario] -= 1
        if done[chosen.scenario] < 0:
            return chosen
    return substitute(session, design, row, version, expert, showings) or own[len(shown)]


def substitute(
    session: Session,
    design: StoredDesign,
    row: StudyRow,
    version: StudyVersion,
    expert: Expert,
    showings: list[Showing],
) -> Chosen | None:
    """One more scenario than was planned, which is new to this expert. None if none is left.

    In a fixed design it is drawn at random, so that it does not depend on any answer. The other
    blocks come first, since the admin has seen those.
    """
    study, legend = design.study, version.legend
    space = ScenarioSpace(Coding(study), design.prior or default_prior(study))
    taken = [own.scenario for own in showings]
    taken += [own.scenario for own in _block(design, version, expert)]
    barred = [*study.profiles(study.levels(legend.read(taken))), *map(np.array, design.struck_out)]
    keys = {space.key(levels.reshape(-1, len(study.factors))) for levels in barred}
    rng = np.random.default_rng([design.settings.seed, len(showings), *expert.id.encode()])
    if design.fixed:
        others = study.profiles(design.fixed.levels)
        for n in rng.permutation(len(others)).tolist():
            if space.key(others[n]) not in keys:
                return Chosen(legend.write(study.values(others[n]))[0], n + 1)
    placed = sum(showing.position >= 0 for showing in showings)
    needed = 1 if design.fixed else 1 + max(design.settings.scenarios - placed, 0)
    spare = [one for one in space.pool(len(keys) + needed, rng) if space.key(one) not in keys]
    if len(spare) < needed:
        return None
    if design.fixed:
        return Chosen(legend.write(study.values(spare[0]))[0])
    return _adaptive(session, design, row, version, expert, showings)


def _block(design: StoredDesign, version: StudyVersion, expert: Expert) -> list[Chosen]:
    """The expert's scenarios in their order. An adaptive design has none."""
    if not design.fixed:
        return []
    order = _order(design, expert.block or 0, expert.id)
    scenarios = version.legend.write(design.study.values(design.fixed.levels[order]))
    return list(map(Chosen, scenarios, (order + 1).tolist()))


def _adaptive(
    session: Session,
    design: StoredDesign,
    row: StudyRow,
    version: StudyVersion,
    expert: Expert,
    showings: list[Showing],
) -> Chosen:
    """What could not be judged stays in the history as unanswered, which keeps its like away."""
    study, legend = design.study, version.legend
    own = study.levels(legend.read([showing.scenario for showing in showings]))
    length = max(design.adaptive.scenarios, len(own) + 1)
    adaptive = design.adaptive.model_copy(update={"scenarios": length})
    levels = choose_next(study, adaptive, panel_history(session, row, version), expert.number, own)
    return Chosen(legend.write(study.values(levels))[0])


def _asked_again(shown: list[Showing], position: int) -> Showing:
    """The one at this position, or else the next that the expert could judge."""
    unjudged = {showing.scenario for showing in shown if showing.cannot_judge}
    times = Counter(showing.scenario for showing in shown)
    if shown[position].scenario not in unjudged:
        return shown[position]
    onward = shown[position:] + shown[:position]
    return min(onward, key=lambda own: (own.scenario in unjudged, times[own.scenario]))


def preview_values(design: StoredDesign) -> Floats:
    """The scenarios of a first expert."""
    if design.feedback:
        return np.array(design.feedback.values[: design.settings.scenarios], float)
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

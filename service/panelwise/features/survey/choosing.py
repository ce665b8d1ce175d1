"""Which scenario an expert gets next."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from panelwise.core.tables.experts import Expert
from panelwise.core.tables.studies import StudyRow, StudyVersion
from panelwise.features.designs.service import load_design
from panelwise.features.designs.stored import StoredDesign
from panelwise.features.experts.answers import COUNTED
from panelwise.features.survey.learning import learner_of
from panelwise.features.survey.steps import Chosen, Step, Steps
from panelwise_analysis.adaptive import UNANSWERED, History, choose_next, learn
from panelwise_design import Coding
from panelwise_design.arrays import Floats, Ints
from panelwise_design.priors import default_prior
from panelwise_design.reasons import Reason
from panelwise_design.scenarios import ScenarioSpace

_LONGEST_PREVIEW = 100
_NOTHING = History(np.zeros(0), np.zeros(0, np.int64), np.zeros(0, np.int64))
"""For the common scenarios, which depend on no answer."""


@lru_cache(maxsize=16)
def _kept(design_id: str) -> list[StoredDesign]:
    return []


def opened_design(session: Session, row: StudyRow) -> StoredDesign:
    """A design never changes, so a process reads it once."""
    if not (kept := _kept(design_id := row.design_id or "")):
        kept.append(load_design(session, row.id, design_id))
    return kept[0]


def least_used_block(session: Session, row: StudyRow, blocks: int) -> int:
    """Blocks are dealt when experts start, so those who never do leave no gap."""
    counted = (Expert.study_id == row.id) & COUNTED
    counts = select(Expert.block, func.count()).where(counted).group_by(Expert.block)
    used = dict(session.execute(counts).all())
    return min(range(blocks), key=lambda block: used.get(block, 0))


@dataclass(frozen=True)
class Chooser:
    """For one expert, at one moment."""

    session: Session
    design: StoredDesign
    row: StudyRow
    version: StudyVersion
    expert: Expert
    showings: list[Step]
    """All the expert's in this round, by position."""

    @property
    def _in_place(self) -> list[Step]:
        return [showing for showing in self.showings if showing.position >= 0]

    def following(self) -> Chosen:
        shown, settings = self._in_place, self.design.settings
        if (repeat := len(shown) - settings.scenarios) >= 0:
            position = int(_repeated(settings.scenarios, settings.repeats)[repeat])
            again = _asked_again(shown, position)
            return Chosen(again.scenario, again.number)
        if not self.design.fixed:
            return self._adaptive()
        # Some may have been answered out of turn, in a table that was imported.
        done = Counter(showing.scenario for showing in self.showings)
        for chosen in (own := self._block()):
            done[chosen.scenario] -= 1
            if done[chosen.scenario] < 0:
                return chosen
        return self.substitute() or own[len(shown)]

    def substitute(self) -> Chosen | None:
        """One more scenario than was planned, which is new to this expert. None if none is left.

        In a fixed design it is drawn at random, so that it does not depend on any answer. The
        other blocks come first, since the admin has seen those.
        """
        design, study = self.design, self.design.study
        space = ScenarioSpace(Coding(study), design.prior or default_prior(study))
        taken = [own.scenario for own in self.showings] + [own.scenario for own in self._block()]
        barred = [*self._levels(taken), *map(np.array, design.struck_out)]
        keys = {space.key(levels.reshape(-1, len(study.factors))) for levels in barred}
        seed = [design.settings.seed, len(self.showings), *self.expert.id.encode()]
        rng = np.random.default_rng(seed)
        if design.fixed:
            others = study.profiles(design.fixed.levels)
            for n in rng.permutation(len(others)).tolist():
                if space.key(others[n]) not in keys:
                    return Chosen(self._written(others[n])[0], n + 1)
        needed = 1 if design.fixed else 1 + max(design.settings.scenarios - len(self._in_place), 0)
        spare = [one for one in space.pool(len(keys) + needed, rng) if space.key(one) not in keys]
        if len(spare) < needed:
            return None
        return Chosen(self._written(spare[0])[0]) if design.fixed else self._adaptive()

    def _block(self) -> list[Chosen]:
        """The expert's scenarios in their order. An adaptive design has none."""
        if not (fixed := self.design.fixed):
            return []
        order = _order(self.design, self.expert.block or 0, self.expert.id)
        return list(map(Chosen, self._written(fixed.levels[order]), (order + 1).tolist()))

    def _adaptive(self) -> Chosen:
        """What could not be judged is in the history as unanswered, which keeps its like away."""
        design, own = self.design, self._levels([showing.scenario for showing in self.showings])
        length = max(design.adaptive.scenarios, len(own) + 1)
        adaptive = design.adaptive.model_copy(update={"scenarios": length})
        number, history, belief = self.expert.number, _NOTHING, None
        if len(own) >= len(adaptive.common):
            history, belief = learner_of(self.version.id, self.row.design_id).known(
                self.session, self.row, self.version, number, partial(learn, design.study, adaptive)
            )
        levels = choose_next(design.study, adaptive, history, number, own, belief)
        return Chosen(self._written(levels)[0])

    def _levels(self, scenarios: list[str]) -> Ints:
        return self.design.study.levels(self.version.legend.read(scenarios))

    def _written(self, levels: Ints) -> list[str]:
        return self.version.legend.write(self.design.study.values(levels))


def _asked_again(shown: list[Step], position: int) -> Step:
    """The one at this position, or else the next that the expert could judge."""
    unjudged = {showing.scenario for showing in shown if showing.cannot_judge}
    times = Counter(showing.scenario for showing in shown)
    if shown[position].scenario not in unjudged:
        return shown[position]
    onward = shown[position:] + shown[:position]
    return min(onward, key=lambda own: (own.scenario in unjudged, times[own.scenario]))


def most_substitutes(scenarios: int) -> int:
    """For one expert in one round, so that a survey always ends."""
    return max(3, scenarios // 3)


def set_aside(
    steps: Steps, step: Step, reason: Reason, chooser: Callable[[], Chooser] | None
) -> None:
    """A scenario that an expert cannot judge makes way for another.

    What is asked again has no substitute: a repeat, or without `chooser` a feedback round.
    """
    said_before, place = step.cannot_judge, step.position
    step = steps.change(steps.withdraw_answers(step), cannot_judge=reason)
    if said_before or chooser is None:
        return
    choosing, replaced = chooser(), -min(0, steps.all[0].position)
    scenarios = choosing.design.settings.scenarios
    if place >= scenarios or replaced >= most_substitutes(scenarios):
        return
    if chosen := choosing.substitute():
        steps.change(step, position=-1 - replaced)
        steps.add(place, chosen, adaptive=not choosing.design.fixed)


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

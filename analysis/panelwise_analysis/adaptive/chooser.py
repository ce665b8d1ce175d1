"""Start an adaptive design, and choose an expert's next scenario.

`learn` and `choose_next` are pure functions, so any server process may call them.
"""

import numpy as np
from pydantic import Field

from panelwise_analysis.adaptive.belief import UNANSWERED, Belief, History
from panelwise_analysis.adaptive.gain import Gain
from panelwise_analysis.adaptive.search import best_scenario, easy_scenario, level_bonus
from panelwise_analysis.adaptive.space import DesignSpace, design_space
from panelwise_analysis.bayes.approximation import Leniency
from panelwise_analysis.bayes.borrowing import borrow
from panelwise_analysis.bayes.prior import Normal, Prior
from panelwise_analysis.models.model import Model
from panelwise_design import InputError, Study, limits
from panelwise_design.arrays import Ints
from panelwise_design.parts import Frozen

_EASY_EVERY = 7
_COMMON_PANEL = 5
"""The common scenarios are spread as if this many experts had answered each earlier one."""


class AdaptiveDesign(Frozen):
    """All that is stored of an adaptive design. Its showings are its record."""

    scenarios: int
    """Per expert, the common ones included."""
    seed: int
    common: list[list[list[int]]]
    """(n, J, F) levels of the scenarios that everyone answers first."""
    borrowed: dict[str, list[tuple[list[float], list[list[float]]]]] = Field(default={})
    """Where the design starts from another study's model: that model's part of the prior."""


def common_count(scenarios: int) -> int:
    """Three, or a tenth of a long survey, but never more than a third."""
    return min(max(3, scenarios // 10), scenarios // 3)


def start_adaptive(
    study: Study,
    scenarios: int,
    *,
    common: int | None = None,
    prior: Model | None = None,
    seed: int = 0,
) -> AdaptiveDesign:
    """Check that each expert can be asked `scenarios` scenarios, and choose the common ones."""
    if not 1 <= scenarios <= limits.SCENARIOS:
        raise InputError(f"{scenarios} is not possible. Give 1 to {limits.SCENARIOS}.", "scenarios")
    common = common_count(scenarios) if common is None else common
    if not 0 <= common <= scenarios:
        raise InputError(f"{common} is not possible. Give 0 to {scenarios}.", "common")
    if seed < 0:
        raise InputError(f"{seed} is negative. Give 0 or more.", "seed")
    space = design_space(study, scenarios)
    space.check(scenarios)
    borrowed = borrow(space.basis, prior)
    before = Prior(space.basis, borrowed)
    rng, chosen = np.random.default_rng(seed), space.candidates[:0]
    for count in range(common):
        pending = History(
            space.values(chosen).repeat(_COMMON_PANEL, axis=0),
            np.full(count * _COMMON_PANEL, UNANSWERED),
            np.arange(count * _COMMON_PANEL) % _COMMON_PANEL,
        )
        belief = Belief.of(space, before, pending)
        chosen = np.concatenate([chosen, _choose(space, belief, 0, chosen, rng)[None]])
    return AdaptiveDesign(
        scenarios=scenarios,
        seed=seed,
        common=chosen.tolist(),
        borrowed={
            name: [(form.mean.tolist(), form.covariance.tolist()) for form in forms]
            for name, forms in borrowed.items()
        },
    )


def learn(study: Study, design: AdaptiveDesign, history: History) -> Belief:
    """The part of choosing that takes longer as the history grows. See `History.lasts`."""
    space = design_space(study, design.scenarios)
    borrowed = {
        name: tuple(Normal(*map(np.array, form)) for form in forms)
        for name, forms in design.borrowed.items()
    }
    return Belief.of(space, Prior(space.basis, borrowed) if borrowed else space.prior, history)


def choose_next(
    study: Study,
    design: AdaptiveDesign,
    history: History,
    expert: int,
    shown: Ints,
    earlier: Belief | None = None,
) -> Ints:
    """The levels, (F,) or (J, F), of the next scenario for `expert`.

    `shown` holds the levels of the different scenarios that this expert has seen, so its length is
    the position. They are in `history` too, unless the expert's answers do not count.

    With what was learnt `earlier`, the history need hold only this expert's part.
    """
    space = design_space(study, design.scenarios)
    own = study.profiles(np.asarray(shown, dtype=np.int64))
    if len(own) >= design.scenarios:
        raise InputError(f"this expert has seen all {design.scenarios} scenarios.", "scenarios")
    if len(own) < len(design.common):
        order = np.random.default_rng([design.seed, expert]).permutation(len(design.common))
        levels = np.array(design.common[order[len(own)]])
    else:
        belief = earlier or learn(study, design, history)
        leniency = belief.leniency_now(space, history, expert) if earlier else None
        rng = np.random.default_rng([design.seed, expert, len(own) + 1])
        levels = _choose(space, belief, expert, own, rng, leniency)
    return levels.reshape(study.scenario_shape)


def _choose(
    space: DesignSpace,
    belief: Belief,
    expert: int,
    own: Ints,
    rng: np.random.Generator,
    leniency: Leniency | None = None,
) -> Ints:
    turn, phase = divmod(len(own) + expert, _EASY_EVERY)
    if not phase and belief.has_answers:
        return easy_scenario(space, belief.plain.panel.mean, turn, own, rng)
    gain = Gain(space, belief, leniency or belief.leniency(expert))
    return best_scenario(space, gain, level_bonus(space, own, belief, rng), own, rng)

"""Run the search in rounds, each with new draws and moves, and decide how much work to do."""

from dataclasses import dataclass

import numpy as np

from panelwise_design.arrays import Ints, Progress, no_progress
from panelwise_design.priors import draw_weights, is_neutral
from panelwise_design.search.goal import Goal
from panelwise_design.search.moves import MoveMaker
from panelwise_design.search.tabu import TabuSearch

_STEPS_PER_ROUND = 50
_JUDGING_DRAWS = 128


@dataclass(frozen=True)
class _Effort:
    draws: int
    moves: int
    active: int
    steps: int
    tenure: int


def improve(
    goal: Goal,
    start: Ints,
    rng: np.random.Generator,
    *,
    free: Ints | None = None,
    avoid: Ints | None = None,
    share: float = 1.0,
    progress: Progress = no_progress,
) -> Ints:
    """Better (N, J, F) levels than `start`, in which only the `free` scenarios differ.

    It does this `share` of the usual work.
    """
    basis, space, prior = goal.basis, goal.space, goal.prior
    free = np.arange(len(start)) if free is None else free
    maker = MoveMaker(space, rng)
    effort = _effort(goal, len(start), len(free), maker.count, share)
    search = TabuSearch(goal, start, start[:0] if avoid is None else avoid, rng)
    judges = draw_weights(prior, min(_JUDGING_DRAWS, 4 * effort.draws), rng)
    best, least = start, np.inf
    # Rounds end early while a start that cannot estimate the model is being mended.
    for _ in range(2 * effort.steps // _STEPS_PER_ROUND + judges.shape[1]):
        # New draws for each round keep the design from fitting the chance features of one set.
        weights = basis.weights(draw_weights(prior, effort.draws, rng))
        active = rng.permutation(free)[: effort.active]
        moves = maker.draw(effort.moves)
        found = search.round(active, moves, weights, _STEPS_PER_ROUND, effort.tenure)
        if len(active) < len(free):
            # A large design is improved a part at a time, and no part is left worse.
            best, search.levels = found, found.copy()
        elif (new := goal.loss(found, judges)) <= least:
            best, least = found, new
        progress(min(search.step / effort.steps, 1.0))
        if search.step >= effort.steps:
            break
    return best


def _effort(goal: Goal, scenarios: int, free: int, all_moves: int, share: float) -> _Effort:
    """Work is rationed by a model of its cost, never by the clock, so that a seed repeats it."""
    rows, terms, (factors, _) = goal.basis.rows, len(goal.prior.estimate), goal.floors.shape
    draws = 1
    if goal.prior.se is not None:
        draws = 2 * int(np.clip(min(100_000 // terms**2, 256 // rows**2), 2, 16))
    candidates = int(np.clip(400_000 // (draws * rows**3), 60, 2_400))
    moves = min(all_moves, candidates // 2, 120)
    active = min(free, candidates // moves)
    # Microseconds for one exchange, as measured on the benchmarks' machine.
    correcting = (
        active * moves * rows**2 * (draws * (0.003 * rows + terms / 15_000) + terms / 4_000)
    )
    offering = draws * terms**2 * (moves * rows / 15_000 + 0.002)
    refreshing = draws * terms**2 * rows * (scenarios + active * moves + 4 * terms) / 500_000
    screening = moves * factors * goal.space.options * (0.03 + 0.005 * rows)
    levels = np.count_nonzero(goal.floors >= 0)
    balancing = active * moves * levels * (0.002 if goal.block.any() else 0.0002)
    cost = 140 + 60 * rows + correcting + offering + refreshing + screening + balancing
    cells = free * goal.space.options * factors
    flat = is_neutral(goal.basis.coding, goal.prior)
    wanted = max(min(4 * cells + 50, 1_000 if flat else 2_000), cells)
    affordable = np.clip(33_000 * np.sqrt(cells), 1.3e6, 20e6) / cost
    tenure = int(np.clip(active * factors // 24, 3, 10))
    return _Effort(draws, moves, active, int(share * min(wanted, affordable)), tenure)

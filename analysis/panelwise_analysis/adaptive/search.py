"""Find a scenario with a high gain that keeps the scenarios varied."""

import numpy as np

from panelwise_analysis.adaptive.belief import Belief
from panelwise_analysis.adaptive.gain import Gain
from panelwise_analysis.adaptive.space import DesignSpace
from panelwise_design.arrays import Bools, Floats, Ints

LEAST_SHARE = 0.5
"""Each level is steered to at least this much of its even share, for each expert and overall."""
_CATCH_UP = 0.15
"""What one showing that a level is behind adds to the logarithm of a scenario's gain."""
_EASY_SHARE = 0.12
_STARTS, _PARENTS, _CHILDREN, _ROUNDS = 128, 4, 128, 8


def level_bonus(space: DesignSpace, own: Ints, belief: Belief, rng: np.random.Generator) -> Floats:
    """(F, L) for levels that have fallen behind in one's own scenarios or in everyone's.

    Gain alone shows only the end levels of a factor with one weight: patients whom nobody meets,
    and answers from which no curve can be told.
    """
    options, counts = space.scenarios.options, space.scenarios.asked.sum(axis=1, keepdims=True)
    behind = LEAST_SHARE * belief.profiles / counts - belief.level_counts
    own_behind = LEAST_SHARE * (len(own) + 1) * options / counts - space.scenarios.level_counts(own)
    # Jitter keeps all middle levels from falling due in the same scenario.
    most = np.maximum(own_behind + rng.uniform(-0.5, 0.5, behind.shape), np.minimum(behind - 1, 2))
    bonus: Floats = _CATCH_UP * np.maximum(most, 0.0)
    return bonus


def best_scenario(
    space: DesignSpace, gain: Gain, bonus: Floats, own: Ints, rng: np.random.Generator
) -> Ints:
    """(J, F) the best of random scenarios, improved by changing a level or two at a time."""
    starts, counts = np.arange(0, bonus.size, bonus.shape[1]), space.scenarios.profiles.level_counts
    seen = set(_keys(space, own))

    def scores(levels: Ints) -> Floats:
        # A level's bonus counts once, however many options show it.
        extra = bonus.take(levels + starts)
        for j in range(1, levels.shape[1]):
            extra[:, j] *= (levels[:, :j] != levels[:, j, None]).all(axis=1)
        gains = np.log(np.maximum(gain(space.values(levels)), 1e-300))
        return np.asarray(gains + np.einsum("njf->n", extra))

    found = _random_unseen(space, own, rng)
    merit, every = scores(found), np.arange(_CHILDREN) * found[0].size
    for _ in range(_ROUNDS + space.scenarios.options - 1):
        best = np.argsort(-merit)[:_PARENTS]
        children = found[best[rng.integers(len(best), size=_CHILDREN)]]
        cells = children.reshape(-1)
        for changed in (every, every[_CHILDREN // 3 :]):
            option, f = (rng.integers(n, size=len(changed)) for n in children.shape[1:])
            cell, count = changed + option * len(counts) + f, counts[f]
            cells[cell] = (cells[cell] + rng.integers(1, count)) % count
        children = children[space.scenarios.admissible(children) & _unseen(space, children, seen)]
        if len(children):
            found = np.concatenate([found[best], children])
            merit = np.concatenate([merit[best], scores(children)])
    chosen: Ints = found[merit.argmax()]
    return chosen if space.scenarios.ordered else rng.permutation(chosen)


def easy_scenario(
    space: DesignSpace, effects: Floats, turn: int, own: Ints, rng: np.random.Generator
) -> Ints:
    """(J, F) a random one of the scenarios in which the panel is surest of each side in turn.

    There the model is sure only by extrapolation, so a veto or a careless answer stands out.
    """
    found = _random_unseen(space, own, rng)
    shares = space.basis.study.kind.sides((space.rows(found) @ effects)[..., None])[..., 0]
    surest = np.argsort(-shares[:, turn % shares.shape[1]])[: 1 + int(_EASY_SHARE * len(found))]
    chosen: Ints = found[rng.choice(surest)]
    return chosen


def _random_unseen(space: DesignSpace, own: Ints, rng: np.random.Generator) -> Ints:
    found = space.candidates[rng.permutation(len(space.candidates))[: _STARTS + len(own)]]
    return found[_unseen(space, found, set(_keys(space, own)))]


def _unseen(space: DesignSpace, levels: Ints, seen: set[bytes]) -> Bools:
    return ~np.fromiter(map(seen.__contains__, _keys(space, levels)), bool, len(levels))


def _keys(space: DesignSpace, levels: Ints) -> list[bytes]:
    """The same for scenarios that ask the same."""
    small = np.ascontiguousarray(levels, dtype=np.uint8)
    profiles = small.view(f"V{levels.shape[2]}")[..., 0]
    if not space.scenarios.ordered:
        profiles = np.sort(profiles, axis=1)
    keys: list[bytes] = profiles.view(f"V{levels.shape[1] * levels.shape[2]}")[:, 0].tolist()
    return keys

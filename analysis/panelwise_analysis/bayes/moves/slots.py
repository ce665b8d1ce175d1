"""Add, remove or replace one term or veto in each chain: the part that the two moves share.

A move empties one slot, and proposes what to put there from what the answers then say. The way back
starts from the same emptied state, so the step is an independence sampler. With the slot the mean
effects move by a fixed *shear*, which takes back what they had absorbed of the candidate.
"""

from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from panelwise_analysis.bayes.candidates import EMPTY
from panelwise_analysis.numerics.categorical import among_many
from panelwise_design.arrays import Bools, Floats, Ints, Singles

_Array = TypeVar("_Array", Ints, Floats, Bools)
_ENOUGH_EVIDENCE, _BEYOND = 14.0, 0.3
"""Rough log Bayes factors are damped above this, or an overrated candidate would bar the rest."""


class Slot(NamedTuple):
    place: tuple[Ints, Ints]
    """Each chain and its slot."""
    present: Ints
    log_odds: Floats
    """That it is filled: the prior's, and the correction for how it was picked."""
    possible: Bools


def pick(slots: Ints, counts: Floats, rng: np.random.Generator) -> Slot:
    """One of each chain's filled slots, or a single empty one, with equal chances."""
    chain, most = np.arange(len(slots)), slots.shape[1] - 1
    filled = np.count_nonzero(slots != EMPTY, axis=1)
    place = rng.integers(filled + 1)
    index = chain, np.argsort(slots == EMPTY, axis=1, kind="stable")[chain, place.clip(max=most)]
    others = filled - (slots[index] != EMPTY)
    odds = counts[others + 1] / counts[others] * (others + 1) ** 2 / (others + 2)
    return Slot(index, slots[index], np.log(odds), place <= most)


def propose(
    slot: Slot, evidence: Singles, log_prior: Floats, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """A candidate or `EMPTY`, and (2, C) the log of prior over proposal for it and the present."""
    damped = np.minimum(evidence, _ENOUGH_EVIDENCE + _BEYOND * (evidence - _ENOUGH_EVIDENCE))
    logs = damped + log_prior.astype(np.float32)
    logs -= (top := logs.max(axis=1, keepdims=True))
    new, total = among_many(np.exp(np.maximum(logs, -60.0, out=logs), out=logs), rng)
    new[rng.logistic(size=len(new)) > slot.log_odds + top[:, 0] + np.log(total)] = EMPTY
    both = np.stack([new, slot.present])
    return new, np.where(both == EMPTY, 0.0, -damped[slot.place[0], both])


def replaced(slots: _Array, place: tuple[Ints, Ints], new: ArrayLike) -> _Array:
    changed = slots.copy()
    changed[place] = new
    return changed

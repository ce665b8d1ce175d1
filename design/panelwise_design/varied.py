"""Blocks that differ around a common core, so that the panel as a whole sees many cases.

One shared set gives as many cases as one expert has time for, which is too few to show a veto.
"""

from dataclasses import dataclass

import numpy as np

from panelwise_design import limits
from panelwise_design.arrays import Floats, Ints
from panelwise_design.coding import Coding
from panelwise_design.feasibility import fewest_scenarios
from panelwise_design.priors import default_prior
from panelwise_design.scenarios import ScenarioSpace
from panelwise_design.study import Study

CANDIDATES = 3_000
"""Random scenarios beyond those needed, among which the easy ones are looked for."""
_USUAL_BLOCKS = 20
_SCENARIOS_TO_AN_EASY_ONE = 12
_EASY_SHARE = 0.1
"""At most this part of the candidates counts as easy."""


@dataclass(frozen=True)
class Dealt:
    """Where a search starts. The core's scenarios have a row in each block."""

    levels: Ints
    """(N, J, F)"""
    block: Ints
    """(N,)"""
    free: Ints
    """The rows that the search may change, and move to another block."""


def default_blocks(study: Study, scenarios: int, core: int | None = None) -> tuple[int, int | None]:
    """`blocks` and `core` for `make_design`, where each expert can be dealt a block.

    Unless given, the core is a fifth of a block, or three, but never more than half. There is one
    block and no core if each expert has time for all the scenarios there are.
    """
    core = min(max(3, scenarios // 5), scenarios // 2) if core is None else core
    if (own := scenarios - core) < 1:
        return 1, None
    coding = Coding(study)
    available = ScenarioSpace(coding, default_prior(study)).size
    wanted = max(_USUAL_BLOCKS, -(-2 * fewest_scenarios(coding) // own))
    blocks = min(wanted, -((core - available) // own), limits.SCENARIOS // scenarios, limits.BLOCKS)
    return (blocks, core) if blocks > 1 else (1, None)


def deal(pool: Ints, shares: Floats, scenarios: int, blocks: int, core: int) -> Dealt:
    """Blocks from a random (P, J, F) pool, with the (P, choices) answers that the prior expects."""
    own = scenarios - core
    common = _core(pool, shares, core)
    rest = np.setdiff1d(np.arange(len(pool)), common)
    if len(rest) <= blocks * own:
        # A small study: every scenario is shown, and as often as any other outside the core.
        kept, free = np.resize(rest, (blocks, own)), np.zeros((blocks, 0), dtype=np.int64)
    else:
        easy = _easy(shares[rest], own, blocks)
        kept = rest[easy]
        free = np.delete(rest, easy)[: blocks * own - easy.size].reshape(blocks, -1)
    chosen = np.hstack([np.tile(common, (blocks, 1)), kept, free])
    block, place = np.indices(chosen.shape).reshape(2, -1)
    return Dealt(pool[chosen.ravel()], block, np.flatnonzero(place >= scenarios - free.shape[1]))


def _core(pool: Ints, shares: Floats, count: int) -> Ints:
    """Scenarios that span the answers expected, and have as few levels in common as they can.

    Agreement, and predicted against observed, need scenarios that get different answers.
    """
    chosen, likeness = [], np.zeros(len(pool))
    for stratum in np.array_split(np.argsort(shares[:, 0]), count) if count else ():
        chosen.append(stratum[likeness[stratum].argmin()])
        likeness += (pool == pool[chosen[-1]]).sum(axis=(1, 2)) ** 2
    return np.array(chosen, dtype=np.int64)


def _easy(shares: Floats, own: int, blocks: int) -> Ints:
    """(B, ·) for each block, the scenarios whose answer is least in doubt.

    The answers take turns, so that always giving the same one shows as well as guessing does.
    """
    each = min(round(own / _SCENARIOS_TO_AN_EASY_ONE), int(_EASY_SHARE * len(shares)) // blocks)
    if not np.ptp(shares, axis=0).any():
        each = 0  # With no direction declared, no scenario is known to be easy.
    order, answer = np.argsort(-shares.max(axis=1)), shares.argmax(axis=1)
    turn = np.eye(shares.shape[1])[answer[order]].cumsum(axis=0)
    order = order[np.argsort(turn[np.arange(len(order)), answer[order]], kind="stable")]
    return order[: blocks * each].reshape(blocks, each)

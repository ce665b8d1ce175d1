"""Fill in a case's unknown factors so that some rules hold and others do not."""

from collections.abc import Mapping, Sequence

import numpy as np

from panelwise_design.arrays import Bools, Floats, Ints
from panelwise_design.constraints import Constraint
from panelwise_design.errors import InputError

Demand = tuple[Constraint, bool]
"""A rule, and whether it must hold."""

_CELLS_AT_ONCE = 2_000_000
_MOST_TRIED = 5_000_000


def satisfy(
    cases: Floats, demands: Sequence[Demand], tried: Mapping[int, Floats]
) -> tuple[Bools, Floats]:
    """Whether each of (N, F) cases can meet the demands, and (N, F) one way in which it does.

    `tried` holds the values that each unknown factor may take. Factors are filled in one at a
    time, and of the ways that look alike to the rules still to come only one is kept, so rules
    that tie many factors in a chain cost little.
    """
    order = list(dict.fromkeys(f for rule, _ in demands for f in rule.factors if f in tried))
    due = [
        max((order.index(f) + 1 for f in r.factors if f in tried), default=0) for r, _ in demands
    ]
    found, examples = np.zeros(len(cases), dtype=bool), cases.copy()
    ahead, budget = [(0, np.arange(len(cases)), cases)], _MOST_TRIED * len(cases)
    while ahead:
        step, owner, rows = ahead.pop()
        keep = ~found[owner]
        for (rule, wanted), own_step in zip(demands, due, strict=True):
            if own_step == step:
                keep &= rule.holds(rows) == wanted
        owner, rows = owner[keep], rows[keep]
        if step == len(order):
            found[owner], examples[owner] = True, rows
            continue
        waiting = {f for (r, _), d in zip(demands, due, strict=True) if d > step for f in r.factors}
        kept = _unlike(owner, rows[:, [f for f in order[:step] if f in waiting]])
        values = tried[order[step]]
        if (budget := budget - len(kept) * len(values)) < 0:
            raise InputError("one rule ties too many factors to be checked. Split it.", "knockouts")
        size = max(1, _CELLS_AT_ONCE // (len(values) * cases.shape[1]))
        for start in range(0, len(kept), size):
            part = kept[start : start + size].repeat(len(values))
            filled = rows[part]
            filled[:, order[step]] = np.resize(values, len(part))
            ahead.append((step + 1, owner[part], filled))
    return found, examples


def _unlike(owner: Ints, columns: Floats) -> Ints:
    """The last row of each kind."""
    rows = np.column_stack([owner, columns])[::-1]
    return np.sort(len(rows) - 1 - np.unique(rows, axis=0, return_index=True)[1])

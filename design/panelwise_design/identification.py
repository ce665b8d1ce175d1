"""Whether a set of scenarios can tell a model's weights apart, and which ones it cannot."""

import numpy as np

from panelwise_design.arrays import Floats
from panelwise_design.coding import Coding
from panelwise_design.errors import InputError
from panelwise_design.labels import named

_RANK_TOLERANCE = 1e-11
_LOADING_TOLERANCE = 1e-8
_MOST_NAMED = 12
_REMEDY = "Add scenarios in which they vary on their own, or drop or merge the levels concerned."


def check_identified(coding: Coding, x: Floats, remedy: str = _REMEDY) -> None:
    """Refuse an (N, choices, K) design matrix that leaves a weight undetermined."""
    groups = confounded(x)
    if not groups:
        return
    faults = []
    if alone := [coding.terms[group[0]] for group in groups if len(group) == 1]:
        several = coding.kind.options > 1
        where = "between the options of a scenario" if several else "in these scenarios"
        faults.append(f"{named(coding, alone)} cannot be estimated, for lack of variation {where}")
    faults += [
        f"the weights {named(coding, (coding.terms[k] for k in group))} cannot be told apart"
        for group in groups
        if len(group) > 1
    ]
    raise InputError(f"{'; '.join(faults[:_MOST_NAMED])}. {remedy}")


def confounded(x: Floats) -> list[list[int]]:
    """Groups of columns that can stand in for each other. A column of zeros is a group of one."""
    terms = x.shape[-1]
    rows = (x[:, :-1] - x[:, -1:]).reshape(-1, terms)
    # Columns of unit length make the rank independent of units, such as grams squared.
    lengths = np.linalg.norm(rows, axis=0)
    rows = rows / np.where(lengths > 0, lengths, 1.0)
    square = np.zeros((terms, terms))
    square[: len(rows)] = np.linalg.qr(rows, mode="r")
    _, singular, directions = np.linalg.svd(square)
    null = directions[singular <= _RANK_TOLERANCE * singular[0]]
    linked = np.abs(null.T @ null) > _LOADING_TOLERANCE
    groups: list[set[int]] = []
    for k in np.flatnonzero(linked.diagonal()):
        members = set(np.flatnonzero(linked[k] & linked.diagonal()).tolist())
        joined = members.union(*(group for group in groups if group & members))
        groups = [group for group in groups if not group & members] + [joined]
    return sorted(sorted(group) for group in groups)

"""Refuse rules that leave no way to estimate a weight, whatever the design."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from panelwise_design.arrays import Ints
from panelwise_design.coding import Coding
from panelwise_design.constraints import check_rules_forbid
from panelwise_design.errors import InputError, Problem, first_few
from panelwise_design.identification import confounded
from panelwise_design.labels import named
from panelwise_design.profiles import FactorGroup, ProfileSpace
from panelwise_design.study import Study

_ROWS_AT_ONCE = 2_000


def check_rules(study: Study) -> None:
    """For a study that is being written. One that was stored with such rules still opens."""
    check_rules_forbid(study)
    check_rules_leave_room(Coding(study), ProfileSpace(study))


def check_rules_leave_room(coding: Coding, space: ProfileSpace) -> None:
    """Groups are independent of each other, so each can be judged alone."""
    for group in space.listed_groups():
        for problem in _problems(coding.per_answer, space, group):
            raise InputError(problems=[problem])


def _problems(coding: Coding, space: ProfileSpace, group: FactorGroup) -> Iterator[Problem]:
    """The plainest first, since it causes those after it."""
    if group.allowed is None:
        return
    study, levels = coding.study, dict(zip(group.factors, group.allowed.T, strict=True))
    asked = np.all([np.isin(own, coding.asked[f]) for f, own in levels.items()], axis=0)
    levels = {f: own[asked] for f, own in levels.items()}
    key = "forbid" if group.constraints[0] in space.constraints else "knockouts"

    def blame(*factors: int) -> str:
        rules = [rule for rule in group.constraints if set(rule.factors) & set(factors)]
        return space.cite([rule for rule in rules if set(rule.factors) <= set(factors)] or rules)

    def level(f: int, position: int) -> str:
        return f"{study.factors[f].id}={study.factors[f].level_names[position]}"

    for f, own in levels.items():
        for position in np.setdiff1d(coding.asked[f], own):
            yield Problem(
                key,
                f"the rules exclude every scenario with {named(coding, [level(f, position)])}. "
                f"Remove that level, or loosen {blame(f)}.",
            )
    crossed = [(p.first, p.second) for p in coding.interactions]
    within = [pair for pair in crossed if set(pair) <= set(levels)]
    if not _tied(coding, levels, within):
        return
    if tied := _tied(coding, levels, []):
        names = " and ".join(study.factors[f].cited for f in tied)
        yield Problem(
            key,
            f"the rules make {names} change together, so their weights cannot be told apart. "
            f"Loosen {blame(*tied)}, or merge these factors into one.",
        )
    for n, (a, b) in enumerate(within, 1):
        if tied := _tied(coding, levels, within[:n]):
            shown = set(zip(levels[a].tolist(), levels[b].tolist(), strict=True))
            never = [
                f"{named(coding, [level(a, i)])} with {named(coding, [level(b, j)])}"
                for i, j in product(coding.asked[a], coding.asked[b])
                if (i, j) not in shown
            ]
            cause = f"never show {first_few(never, 3)}" if never else "tie it to other weights"
            yield Problem(
                f"interactions[{crossed.index((a, b))}]",
                f"this interaction cannot be estimated, because the rules {cause}. "
                f"Remove it, or loosen {blame(a, b) if never else blame(*tied)}.",
            )


def _tied(coding: Coding, levels: dict[int, Ints], pairs: list[tuple[int, int]]) -> list[int]:
    """The factors whose weights these combinations of levels leave open, given their `pairs`."""
    order = np.random.default_rng(0).permutation(len(next(iter(levels.values()))))
    tables = {f: coding.tables[f] for f in levels}
    owners = [(), *((f,) for f in levels for _ in tables[f].T)]
    owners += [(a, b) for a, b in pairs for _ in product(tables[a].T, tables[b].T)]
    root, groups = np.zeros((0, len(owners))), []
    # The first rows nearly always settle it. Their triangular root stands for all rows so far.
    for start in range(0, len(order), _ROWS_AT_ONCE):
        rows = order[start : start + _ROWS_AT_ONCE]
        x = {f: tables[f][coding.asked[f].searchsorted(own[rows])] for f, own in levels.items()}
        products = [(x[a][:, :, None] * x[b][:, None]).reshape(len(rows), -1) for a, b in pairs]
        matrix = np.column_stack([np.ones(len(rows)), *x.values(), *products])
        root = np.asarray(np.linalg.qr(np.vstack([root, matrix]), mode="r"))
        if not (groups := confounded(np.stack([root, np.zeros_like(root)], axis=1))):
            break
    return sorted({f for group in groups for k in group for f in owners[k]})

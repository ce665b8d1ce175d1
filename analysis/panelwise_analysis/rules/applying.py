"""Take cases through a rule. Figures, words and pictures all rest on this one reading of it."""

from dataclasses import dataclass

import numpy as np

from panelwise_analysis.rules.rule import (
    Body,
    Condition,
    Exit,
    Item,
    Question,
    Score,
    cue_uses,
    exits,
)
from panelwise_design import Factor
from panelwise_design.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Routes:
    exit: Ints
    """(N,) a position in `exits(body)`."""
    asked: Bools
    """(N, F) the cues that were looked up on the way."""


def meets(condition: Condition, cue: Factor, column: Floats) -> Bools:
    if condition.threshold is None:
        met = np.zeros(len(column), dtype=bool)
        for level in condition.levels:
            met |= column == cue.level_names.index(level)
    elif condition.test == "<":
        met = column < condition.threshold
    else:
        met = column >= condition.threshold
    return met | np.isnan(column) if condition.if_unknown else met


def item_points(item: Item, cue: Factor, column: Floats) -> Ints:
    known = np.nan_to_num(column)
    band = np.searchsorted(item.cuts, known, side="right") if cue.numeric else known.astype(int)
    return np.where(np.isnan(column), item.if_unknown, np.array(item.points)[band])


def route(body: Body, cues: tuple[Factor, ...], values: Floats) -> Routes:
    """Where each of the (N, F) cases ends."""
    position = {cue.id: f for f, cue in enumerate(cues)}
    routes = Routes(np.zeros(len(values), dtype=np.int64), np.zeros(values.shape, dtype=bool))
    if isinstance(body, Score):
        for item in body.items:
            f = position[item.cue]
            routes.exit[:] += item_points(item, cues[f], values[:, f]) - min(item.points)
            routes.asked[:, f] = True
        return routes

    def descend(node: Question | Exit, rows: Ints, first_exit: int) -> int:
        if isinstance(node, Exit):
            routes.exit[rows] = first_exit
            return first_exit + 1
        yes = np.ones(len(rows), dtype=bool)
        for condition in node.conditions:
            f = position[condition.cue]
            routes.asked[rows[yes], f] = True
            yes &= meets(condition, cues[f], values[rows, f])
        return descend(node.no, rows[~yes], descend(node.yes, rows[yes], first_exit))

    descend(body, np.arange(len(values)), 0)
    return routes


def gets_decision(body: Body, cues: tuple[Factor, ...], values: Floats) -> Bools:
    """(N,) false where none of the rule's cues is known, unless it decides the same for all."""
    asked = {use.cue for use in cue_uses(body)}
    blank = np.isnan(values[:, [cue.id in asked for cue in cues]]).all(axis=1)
    return np.asarray(~blank | (len({end.decision for end in exits(body)}) == 1))


def possible_decisions(body: Body, cues: tuple[Factor, ...], case: Floats) -> set[str]:
    """All that one (F,) case could be given, whichever way its unknown cues turned out."""
    position = {cue.id: f for f, cue in enumerate(cues)}
    if isinstance(body, Exit):
        return {body.decision}
    if isinstance(body, Score):
        low = high = -body.totals[0]
        for item in body.items:
            column = case[position[item.cue], None]
            known = item_points(item, cues[position[item.cue]], column).tolist()
            points = item.points if np.isnan(column[0]) else known
            low, high = low + min(points), high + max(points)
        return {body.exits[low].decision, body.exits[high].decision}
    asked = [(c, f) for c in body.conditions if not np.isnan(case[f := position[c.cue]])]
    if not all(meets(c, cues[f], case[f, None])[0] for c, f in asked):
        return possible_decisions(body.no, cues, case)
    sides = [body.yes] if len(asked) == len(body.conditions) else [body.yes, body.no]
    return {decision for side in sides for decision in possible_decisions(side, cues, case)}


def paths(node: Question | Exit) -> list[tuple[tuple[Question, bool], ...]]:
    """For each exit, the questions that lead to it and their answers."""
    if isinstance(node, Exit):
        return [()]
    sides = ((True, node.yes), (False, node.no))
    return [((node, answer), *rest) for answer, side in sides for rest in paths(side)]

"""Apply a saved rule to new cases, and show how it came to each decision."""

import math
from typing import Any

import numpy as np

from panelwise_analysis.rules.applying import item_points, paths, route
from panelwise_analysis.rules.rule import Rule, Score, exits
from panelwise_analysis.rules.words import Wording
from panelwise_design import InputError, ProfileSpace
from panelwise_design.arrays import Bools, Floats

Record = dict[str, Any]


def decide(rule: Rule, values: Floats) -> list[Record]:
    """A record for each of the (N, cues) cases. docs/rules.md lists the fields."""
    if values.shape[1:] != (len(rule.cues),):
        raise InputError(f"each case must have {len(rule.cues)} cues, not {values.shape[1:]}.")
    routes = route(rule.body, rule.cues, values)
    at_exit = _exit_records(rule)
    unknown = (np.isnan(values) & routes.asked).tolist()
    records = [
        at_exit[e]
        | {
            "unknown": [cue.id for cue, lacks in zip(rule.cues, lacking, strict=True) if lacks],
            "outside": outside,
        }
        for e, lacking, outside in zip(
            routes.exit.tolist(),
            unknown,
            _outside(rule, values, routes.asked).tolist(),
            strict=True,
        )
    ]
    if isinstance(rule.body, Score):
        for record in records:
            record["points"] = []
        for item in rule.body.items:
            f = [cue.id for cue in rule.cues].index(item.cue)
            cue, column = rule.cues[f], values[:, f]
            points = item_points(item, cue, column).tolist()
            for record, value, earned in zip(records, column.tolist(), points, strict=True):
                given = None if math.isnan(value) else cue.level_of(value)
                record["points"].append({"cue": cue.id, "value": given, "points": earned})
    return records


def _exit_records(rule: Rule) -> list[Record]:
    body, wording = rule.body, Wording(rule.cues, rule.language)
    if isinstance(body, Score):
        ways: list[Record] = [{"total": t, "threshold": body.threshold} for t in body.totals]
    else:
        ways = [
            {"path": [{"question": wording.question(q), "answer": yes} for q, yes in path]}
            for path in paths(body)
        ]
    records = []
    for e, (end, way) in enumerate(zip(exits(body), ways, strict=True)):
        cases, probability = sum(end.counts), end.probability
        if probability is None and cases and len(rule.classes) == 2:
            probability = end.counts[1] / cases
        records.append(
            {
                "decision": end.decision,
                "exit": e + 1,
                "share": end.counts[rule.classes.index(end.decision)] / cases if cases else None,
                "cases": cases,
                "probability": probability,
                "simulated": rule.simulated,
            }
            | way
        )
    return records


def _outside(rule: Rule, values: Floats, asked: Bools) -> Bools:
    """Beyond the range of a table's cases, or excluded by the study's constraints."""
    outside = np.zeros(len(values), dtype=bool)
    for f, cue in enumerate(rule.cues):
        if rule.source == "table" and cue.numeric:
            low, high = cue.level_values.min(), cue.level_values.max()
            outside |= asked[:, f] & ((values[:, f] < low) | (values[:, f] > high))
    for constraint in ProfileSpace(rule.study).constraints:
        known = ~np.isnan(values[:, list(constraint.factors)]).any(axis=1)
        outside[known] |= constraint.forbids(values[known])
    return outside

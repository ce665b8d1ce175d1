"""Apply a saved rule to new cases, and show how it came to each decision."""

import math
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from panelwise.assessments.cases import CaseReader
from panelwise.language import translator
from panelwise.rules.words import Wording, cautions, scope
from panelwise_analysis.rules.applying import item_points, paths, possible_decisions, route
from panelwise_analysis.rules.rule import Rule, Score, exits
from panelwise_design import InputError, ProfileSpace
from panelwise_design.arrays import Bools, Floats

Record = dict[str, Any]


def decide(rule: Rule, values: Floats) -> list[Record]:
    """A record for each of the (N, cues) cases. docs/rules.md lists the fields."""
    if values.shape[1:] != (len(rule.cues),):
        raise InputError(f"each case must have {len(rule.cues)} cues, not {values.shape[1:]}.")
    routes = route(rule.body, rule.cues, values)
    at_exit = _exit_records(rule)
    _ = translator(rule.language).gettext
    lacking = (np.isnan(values) & routes.asked).tolist()
    outside = _outside(rule, values, routes.asked).tolist()
    general, records = cautions(rule)[: rule.simulated], []
    for n, e in enumerate(routes.exit.tolist()):
        unknown, notes = list(compress(rule.cues, lacking[n])), [*general]
        record = at_exit[e] | {"unknown": [cue.id for cue in unknown], "outside": outside[n]}
        record["settled"] = (
            not unknown or len(possible_decisions(rule.body, rule.cues, values[n])) == 1
        )
        if unknown:
            names = ", ".join(cue.name for cue in unknown)
            notes.append(_("Decided without knowing: {cues}.").format(cues=names))
            # The exit's share is of cases whose answers were real, so it is no support here.
            doubt = _("Knowing more could change this decision.") * (not record["settled"])
            notes += filter(None, [doubt])
            record["statement"] = _statement(rule, record["decision"], doubt)
        if outside[n]:
            notes.append(
                _("This case is unlike those that the rule learned from. Check the units.")
            )
        records.append(record | {"notes": notes})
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


def decide_cases(rule: Rule, cases: Sequence[object], *, single: bool = False) -> list[Record]:
    """JSON cases. Each gives every cue, or null; what else it gives is left alone."""
    ids, reader = {cue.id for cue in rule.cues}, CaseReader(rule.study)
    own = [{k: v for k, v in c.items() if k in ids} if isinstance(c, dict) else c for c in cases]
    return decide(rule, reader.one(own[0]) if single else reader.many(own))


def way(record: Record) -> str:
    """The path or the points, on one line."""
    if "points" in record:
        return "; ".join(f"{p['cue']} {p['points']:+}" for p in record["points"])
    return "; ".join(step["finding"] for step in record["path"])


def result_columns(rule: Rule, records: list[Record]) -> dict[str, list[Any]]:
    is_score = isinstance(rule.body, Score)
    columns = {"decision": [record["decision"] for record in records]}
    columns["points" if is_score else "path"] = [way(record) for record in records]
    for name in ["total"] * is_score + ["share"] + ["probability"] * (len(rule.classes) == 2):
        columns[name] = [record[name] for record in records]
    columns["note"] = [" ".join(record["notes"]) for record in records]
    return columns


def _exit_records(rule: Rule) -> list[Record]:
    body, wording = rule.body, Wording(rule.cues, rule.language)
    if isinstance(body, Score):
        ways: list[Record] = [{"total": t, "threshold": body.threshold} for t in body.totals]
    else:
        ways = [
            {
                "path": [
                    {
                        "question": wording.question(q),
                        "answer": yes,
                        "finding": wording.question(q, yes),
                    }
                    for q, yes in path
                ]
            }
            for path in paths(body)
        ]
    records = []
    for e, (end, way) in enumerate(zip(exits(body), ways, strict=True)):
        cases, probability = sum(end.counts), end.probability
        if probability is None and cases and len(rule.classes) == 2:
            probability = end.counts[1] / cases
        share = end.counts[rule.classes.index(end.decision)] / cases if cases else None
        records.append(
            {
                "decision": end.decision,
                "exit": e + 1,
                "share": share,
                "cases": cases,
                "probability": probability,
                "statement": _statement(rule, end.decision, _support(rule, share, cases)),
                "simulated": rule.simulated,
            }
            | way
        )
    return records


def _support(rule: Rule, share: float | None, cases: int) -> str:
    speech = translator(rule.language)
    _ = speech.gettext
    if share is None:
        return _("No case that it learned from ends here.")
    form = _("That was right for {share} of the {cases} cases that it learned from here.")
    if rule.source == "model":
        form = _("The panel's majority would agree in {share} of the random cases that end here.")
    return form.format(share=speech.percent(share), cases=speech.number(cases))


def _statement(rule: Rule, decision: str, support: str) -> str:
    _ = translator(rule.language).gettext
    parts = [_("The rule says: {decision}.").format(decision=decision), support, scope(rule)]
    return " ".join(filter(None, parts + cautions(rule)[: rule.simulated]))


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

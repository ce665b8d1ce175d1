"""A rule to and from the contents of `rule.json`."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

from pydantic import ValidationError

from panelwise_analysis.models.model import damaged
from panelwise_analysis.rules.applying import paths
from panelwise_analysis.rules.options import DEEPEST
from panelwise_analysis.rules.rule import (
    FORMAT,
    Body,
    Condition,
    Item,
    Rule,
    Score,
    cue_uses,
    exits,
)
from panelwise_design import Factor, InputError, ProfileSpace
from panelwise_design.errors import not_among
from panelwise_design.shape_errors import in_words, place


def rule_document(rule: Rule) -> dict[str, Any]:
    document = rule.model_dump(mode="json")
    for key in ("cues", "frontier_cues"):
        document[key] = [
            cue.model_dump(mode="json", exclude_defaults=True) for cue in getattr(rule, key)
        ]
    return document


def is_rule(document: object) -> bool:
    return isinstance(document, Mapping) and "body" in document and "cues" in document


def parse_rule(document: Any) -> Rule:
    if not is_rule(document) or "format" not in document:
        raise InputError("this is not a Panelwise rule. Use the rule.json that Panelwise made.")
    if document["format"] not in range(1, FORMAT + 1):
        raise InputError(
            f"the rule has format {document['format']} and this version reads up to {FORMAT}. "
            "Update Panelwise.",
            "format",
        )
    try:
        rule = Rule.model_validate(document)
    except ValidationError as error:
        faults = [(place(e["loc"]), in_words(e)) for e in error.errors()[:5]]
    else:
        trees = [(tree.body, rule.frontier_cues) for tree in rule.frontier]
        faults = [
            ("body", fault)
            for body, cues in [(rule.body, rule.cues), *trees]
            for fault in (*body_faults(body, cues, rule.classes), *_count_faults(body, rule))
        ]
        faults += [
            ("knockouts", f"'{knockout.answer}' is not a class")
            for knockout in rule.knockouts
            if rule.study.choice_named(knockout.answer) is None
        ]
    if faults:
        raise damaged(faults[:5], "The rule is damaged: make it again.")
    ProfileSpace(rule.study)
    return rule


def body_faults(body: Body, cues: tuple[Factor, ...], classes: tuple[str, ...]) -> Iterator[str]:
    by_id = {cue.id: cue for cue in cues}
    for end in exits(body):
        if end.decision not in classes:
            yield not_among(end.decision, "a class", classes)
    for use in cue_uses(body):
        if use.cue not in by_id:
            yield not_among(use.cue, "a cue", by_id)
        elif fault := _use_fault(use, by_id[use.cue]):
            yield f"{by_id[use.cue].cited} {fault}"
    if not isinstance(body, Score):
        if max(map(len, paths(body))) > DEEPEST:
            yield f"a path has more than {DEEPEST} questions. Prune it."
    elif len(classes) != 2 or len(body.exits) != body.totals.stop - body.totals.start:
        yield "a score needs two classes, and an exit for each total."
    elif [e.decision for e in body.exits] != [classes[t >= body.threshold] for t in body.totals]:
        yield "the threshold and the decisions for each total disagree."


def _use_fault(use: Condition | Item, cue: Factor) -> str:
    if isinstance(use, Item):
        bands = len(use.cuts) + 1 if cue.numeric else len(cue.levels)
        if len(use.points) != bands or bands < 2 or any(a >= b for a, b in pairwise(use.cuts)):
            return "needs rising cuts, and points for each band or level."
        if not min(use.points) <= use.if_unknown <= max(use.points):
            return "gives an unknown more or fewer points than any known value."
    elif cue.numeric:
        if use.test == "in" or use.threshold is None:
            return "is a number. Give the test '<' or '>=', and a threshold."
    elif use.test != "in" or use.threshold is not None:
        return "has levels. Give the test 'in', and levels."
    elif not use.levels or not set(use.levels) < set(cue.level_names):
        return f"needs some, but not all, of the levels {', '.join(cue.level_names)}."
    return ""


def _count_faults(body: Body, rule: Rule) -> Iterator[str]:
    if any(len(end.counts) != len(rule.classes) for end in exits(body)):
        yield "each exit needs a count for each class."

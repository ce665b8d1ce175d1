"""Apply a saved rule to new cases, and show how it came to each decision."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import compress
from typing import Any, NotRequired

import numpy as np
from typing_extensions import TypedDict

from panelwise.presentation.assessments.cases import CaseReader
from panelwise.presentation.assessments.protocol import ProtocolWording
from panelwise.presentation.assessments.shapes import ProtocolRecord
from panelwise.presentation.language import translator
from panelwise.presentation.rules.words import Wording, cautions, scope
from panelwise_analysis.rules.applying import (
    gets_decision,
    item_points,
    paths,
    possible_decisions,
    route,
)
from panelwise_analysis.rules.rule import Question, Rule, Score, exits
from panelwise_design import Factor, InputError, ProfileSpace
from panelwise_design.arrays import Bools, Floats
from panelwise_design.protocol import Protocol
from panelwise_design.ranges import StudiedRange


class Step(TypedDict):
    question: str
    answer: bool
    finding: str


class Points(TypedDict):
    cue: str
    value: int | float | str | None
    points: int


class Beyond(TypedDict):
    """A cue whose value is outside the range that the rule was learnt from."""

    cue: str
    low: float
    high: float
    note: str


class Decision(TypedDict):
    """`decision` is null if none of the rule's cues is known. `exit` is 0 if a knockout decides."""

    decision: str | None
    headline: str
    exit: int
    share: float | None
    cases: int
    probability: float | None
    statement: str
    simulated: bool
    unknown: list[str]
    settled: bool
    outside: bool
    beyond: list[Beyond]
    notes: list[str]
    protocol: NotRequired[ProtocolRecord]
    path: NotRequired[list[Step]]
    points: NotRequired[list[Points]]
    total: NotRequired[int]
    threshold: NotRequired[int]


def decide(rule: Rule, values: Floats) -> list[Decision]:
    """A record for each of the (N, cues) cases. docs/study/rules.md explains the fields."""
    if values.shape[1:] != (len(rule.cues),):
        raise InputError(f"each case must have {len(rule.cues)} cues, not {values.shape[1:]}.")
    routes, cues = route(rule.body, rule.cues, values), range(len(rule.cues))
    lacking = (np.isnan(values) & routes.asked).tolist()
    withheld = (~gets_decision(rule.body, rule.cues, values)).tolist()
    beyond = StudiedRange(rule.study).beyond(values).tolist()
    forbidden = _forbidden(rule, values).tolist()
    writer, records = _Writer(rule), []
    for n, e in enumerate(routes.exit.tolist()):
        unknown, far = tuple(compress(cues, lacking[n])), tuple(compress(cues, beyond[n]))
        settled = not unknown or len(possible_decisions(rule.body, rule.cues, values[n])) == 1
        records.append(writer.record(e, unknown, settled, withheld[n], far, forbidden[n]).copy())
    if isinstance(rule.body, Score):
        _add_points(records, rule.body, rule.cues, values)
    rulings = Protocol(rule.study).rulings(values)
    for n in np.flatnonzero(rulings.bearing.any(axis=1)).tolist():
        if protocol := writer.protocol.record(rulings, n, values[n]):
            records[n] = writer.under_protocol(records[n], protocol)
    return records


def decide_cases(rule: Rule, cases: Sequence[object], *, single: bool = False) -> list[Decision]:
    """JSON cases. Each gives every cue, or null; what else it gives is left alone."""
    ids, reader = {cue.id for cue in rule.cues}, CaseReader(rule.study)
    own = [{k: v for k, v in c.items() if k in ids} if isinstance(c, dict) else c for c in cases]
    return decide(rule, reader.one(own[0]) if single else reader.many(own))


def way(record: Decision, names: Mapping[str, str] | None = None) -> str:
    """The path or the points, on one line. Without their `names`, cues go by id."""
    if record["decision"] is None:
        return ""
    if "points" in record:
        return "; ".join(
            f"{names[p['cue']] if names else p['cue']} {p['points']:+}" for p in record["points"]
        )
    return "; ".join(step["finding"] for step in record["path"])


def result_columns(rule: Rule, records: list[Decision]) -> dict[str, list[Any]]:
    is_score = isinstance(rule.body, Score)
    columns: dict[str, list[Any]] = {
        "decision": [record["decision"] for record in records],
        "provisional": ["no" if record["settled"] else "yes" for record in records],
        "points" if is_score else "path": [way(record) for record in records],
    }
    for name in ["total"] * is_score + ["share"] + ["probability"] * (len(rule.classes) == 2):
        columns[name] = [record.get(name) for record in records]
    columns["outside"] = ["yes" if record["outside"] else "no" for record in records]
    columns["note"] = [" ".join(record["notes"]) for record in records]
    return columns


class _Writer:
    """Many cases share a record, so each is worded once."""

    def __init__(self, rule: Rule):
        self.rule, self.wording, self.cautions = rule, Wording.of(rule), cautions(rule)
        self.exits = exits(rule.body)
        self.paths = [] if isinstance(rule.body, Score) else paths(rule.body)
        self.record = cache(self._record)
        self._classes = {self.wording.decision(name): name for name in rule.classes}
        self.protocol, self._studied = ProtocolWording(rule.study), StudiedRange(rule.study)

    def under_protocol(self, record: Decision, protocol: ProtocolRecord) -> Decision:
        """The body's record, once a knockout that holds, or could hold, has had its say."""
        _, answer, knockouts = self.wording.gettext, protocol["answer"], protocol["knockouts"]
        unknown = [*dict.fromkeys(cue for knockout in knockouts for cue in knockout["unknown"])]
        if protocol["settled"]:
            said = [self.protocol.summary(protocol), *self.protocol.rules(protocol)]
            return {
                "decision": answer and self._classes.get(answer, answer),
                "headline": answer or _("No decision"),
                "exit": 0,
                "share": None,
                "cases": 0,
                "probability": None,
                "statement": " ".join(
                    [*said, _("This is the protocol's answer, and not the panel's.")]
                ),
                "simulated": record["simulated"],
                "unknown": [] if answer else unknown,
                "settled": answer is not None,
                "outside": False,
                "beyond": [],
                "notes": said,
                "protocol": protocol,
                "path": [
                    {"question": k["words"], "answer": True, "finding": k["words"]}
                    for k in knockouts
                    if answer
                ],
            }
        record, proviso = record.copy(), self.protocol.statement(protocol)
        record["protocol"], record["notes"] = protocol, [proviso, *record["notes"]]
        record["unknown"] = [*dict.fromkeys(unknown + record["unknown"])]
        decision = record["decision"] and self.wording.decision(record["decision"])
        if decision and any(k["answer"] != decision for k in knockouts):
            record["headline"] = _("Provisional: {decision}").format(decision=decision)
            record["settled"], record["share"], record["probability"] = False, None, None
        said = [f"{record['headline']}.", *record["notes"], scope(self.rule)]
        record["statement"] = " ".join(said)
        return record

    def _record(
        self,
        e: int,
        unknown: tuple[int, ...],
        settled: bool,
        withheld: bool,
        far: tuple[int, ...],
        forbidden: bool,
    ) -> Decision:
        rule, end, _ = self.rule, self.exits[e], self.wording.gettext
        lacking, name = [rule.cues[f] for f in unknown], self.wording.decision(end.decision)
        headline, says, notes = name, _("The rule says: {decision}.").format(decision=name), []
        if withheld:
            headline, says = _("No decision"), _("The rule gives no decision.")
            notes.append(_("None of its cues is known."))
        elif lacking:
            names = ", ".join(cue.name for cue in lacking)
            notes.append(_("Decided without knowing: {cues}.").format(cues=names))
            if not settled:
                headline = _("Provisional: {decision}").format(decision=name)
                says = f"{headline}."
                notes.append(_("Knowing more could change this decision."))
        beyond = [self._beyond(f) for f in far]
        if beyond or forbidden:
            notes.append(_("This case is unlike those that the rule learned from."))
            notes += [one["note"] for one in beyond]
        cases, probability = sum(end.counts), end.probability
        if probability is None and cases and len(rule.classes) == 2:
            probability = end.counts[1] / cases
        share = end.counts[rule.classes.index(end.decision)] / cases if cases else None
        # The exit's share is of cases that were known and in range: no support for any other.
        support = notes or [_support(rule, share, cases)]
        record: Decision = {
            "decision": None if withheld else end.decision,
            "headline": headline,
            "exit": e + 1,
            "share": share if settled else None,
            "cases": cases,
            "probability": probability if settled else None,
            "statement": " ".join([says, *support, scope(rule), *self.cautions]),
            "simulated": rule.simulated,
            "unknown": [cue.id for cue in lacking],
            "settled": settled,
            "outside": bool(beyond) or forbidden,
            "beyond": beyond,
            "notes": [*notes, *self.cautions],
        }
        if isinstance(rule.body, Score):
            return record | {"total": rule.body.totals[e], "threshold": rule.body.threshold}
        return record | {"path": [self._step(*step, lacking) for step in self.paths[e]]}

    def _beyond(self, f: int) -> Beyond:
        wording, cue, _ = self.wording, self.rule.cues[f], self.wording.gettext
        low, high = self._studied.low.item(f), self._studied.high.item(f)
        form = _("{cue} is outside the range of the table's cases, {low} to {high}.")
        if self.rule.source == "model":
            form = _("{cue} is beyond the studied levels, {low} to {high}.")
        note = form.format(
            cue=cue.name, low=wording.speech.number(low), high=wording.amount(cue, high)
        )
        return {"cue": cue.id, "low": low, "high": high, "note": note}

    def _step(self, question: Question, answer: bool, lacking: list[Factor]) -> Step:
        wording, asked = self.wording, {condition.cue for condition in question.conditions}
        missing = [cue for cue in lacking if cue.id in asked]
        finding = wording.question(question, answer, unknown=bool(missing))
        if missing and len(asked) == 1:
            finding = wording.gettext("{cue} is {levels}").format(
                cue=missing[0].name, levels=wording.gettext("unknown")
            )
        return {"question": wording.question(question), "answer": answer, "finding": finding}


def _add_points(
    records: list[Decision], score: Score, cues: tuple[Factor, ...], values: Floats
) -> None:
    for record in records:
        record["points"] = []
    for item in score.items:
        f = [cue.id for cue in cues].index(item.cue)
        cue, column = cues[f], values[:, f]
        points = item_points(item, cue, column).tolist()
        for record, value, earned in zip(records, column.tolist(), points, strict=True):
            given = None if math.isnan(value) else cue.level_of(value)
            record["points"].append({"cue": cue.id, "value": given, "points": earned})


def _support(rule: Rule, share: float | None, cases: int) -> str:
    speech = translator(rule.language)
    _ = speech.gettext
    if share is None:
        return _("No case that it learned from ends here.")
    form = _("That was right for {share} of the {cases} cases that it learned from here.")
    if rule.source == "model":
        form = _("The panel's majority would agree in {share} of the random cases that end here.")
    return form.format(share=speech.percent(share), cases=speech.number(cases))


def _forbidden(rule: Rule, values: Floats) -> Bools:
    """Where the cues that are known show that the study excludes the case."""
    forbidden = np.zeros(len(values), dtype=bool)
    for constraint in ProfileSpace(rule.study).constraints:
        known = ~np.isnan(values[:, list(constraint.factors)]).any(axis=1)
        forbidden[known] |= constraint.holds(values[known])
    return forbidden

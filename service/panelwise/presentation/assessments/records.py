"""Assessments as JSON records and as table columns. Every door goes through `Recorder`."""

import math
import time
from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from panelwise.presentation.assessments.cases import CaseReader
from panelwise.presentation.assessments.groups import beside, no_group
from panelwise.presentation.assessments.patterns import PatternWording
from panelwise.presentation.assessments.protocol import ProtocolWording
from panelwise.presentation.assessments.shapes import (
    FactorRecord,
    FurtherRecord,
    OneAssessment,
    ProtocolRecord,
    Proviso,
    Range,
    Record,
    SettledRecord,
    Share,
    UnknownsRecord,
    is_settled,
)
from panelwise.presentation.assessments.wording import Wording
from panelwise.presentation.kinds.assessment import Columns, Place
from panelwise_analysis.assessing.assessor import Assessments, Assessor
from panelwise_analysis.assessing.contributions import colour, colours
from panelwise_analysis.models.model import Model
from panelwise_design import InputError
from panelwise_design.arrays import Floats
from panelwise_design.phrases import Phrase

CPU_SECONDS = 30
"""For one request. No count of cases could say it: what unknowns cost depends on the model."""
_Records = Iterator[OneAssessment | SettledRecord]


class Recorder:
    """Make one per model and keep it: it holds no case, and threads may share it."""

    def __init__(self, model: Model, assessor: Assessor | None = None):
        self.model, self.study = model, model.study
        self.assessor = assessor or Assessor(model)
        self.reader = CaseReader(model.study)
        self.wording = Wording(self.assessor)
        self.protocol = ProtocolWording(model.study)
        self.patterns = PatternWording(model.study, model.patterns)
        self.display = self.wording.display
        self._factors = [
            (f.id, dict(zip(f.level_values.tolist(), f.levels, strict=True)), f)
            for f in model.study.factors
        ]
        self.further = {own.study.question_id: Recorder(own) for own in model.also}
        self.no_group: list[str] = []
        """The note that the group which was asked for has no figures of its own."""
        self._everyone: Recorder | None = None
        self._of_groups: dict[Assessor, Recorder] = {}

    def for_group(self, name: str | None) -> "Recorder":
        """For one centre or specialty, beside everyone. If the model has none of that name, its
        records are everyone's, and say so."""
        if not name:
            return self
        if (own := self.assessor.of_group(name)) and own not in self._of_groups:
            self._of_groups[own] = Recorder(own.model, own)
        asked = copy(self._of_groups[own] if own else self)
        asked._everyone, asked.no_group = self, [] if own else [no_group(self.model, name)]
        asked.further = {question: one.for_group(name) for question, one in self.further.items()}
        return asked

    def assess(self, case: object) -> Record:
        """The record of one case, as it came in JSON."""
        return next(self.records(self.in_time(self.reader.one(case))))

    def assess_many(self, cases: Sequence[object]) -> Iterator[Record]:
        return self.records(self.in_time(self.reader.many(cases)))

    def in_time(self, values: Floats) -> Assessments:
        """For a request, which nobody can stop once it has begun."""
        deadline = time.thread_time() + CPU_SECONDS

        def check(done: float) -> None:
            if time.thread_time() > deadline:
                raise InputError(
                    Phrase(
                        "this takes more than {seconds} seconds to work out. Send fewer cases or "
                        "fewer unknown factors, or use the command line, which has no such limit.",
                        seconds=CPU_SECONDS,
                    )
                )

        return self.assessor.assess(values, check)

    def records(self, assessed: Assessments) -> Iterator[Record]:
        further = {
            question: own.records(own.assessor.assess(assessed.values))
            for question, own in self.further.items()
        }
        whole = self._everyone._records(self._of_everyone(assessed)) if self._everyone else None
        for found in self._records(assessed, whole):
            record = cast(Record, found)
            also = [{"question": question, **next(own)} for question, own in further.items()]
            if also and not is_settled(record):
                record["also"] = cast(list[FurtherRecord], also)
            yield record

    def _records(self, assessed: Assessments, whole: _Records | None = None) -> _Records:
        """`whole` are everyone's, where a group was asked for."""
        assessed = self.display.as_shown(assessed)
        for n in range(len(assessed)):
            yield self._record(assessed, n, next(whole) if whole else None)

    def _of_everyone(self, assessed: Assessments) -> Assessments:
        if self._everyone and assessed.group:
            return self._everyone.assessor.assess(assessed.values)
        return assessed

    def _result_columns(self, assessed: Assessments) -> Columns:
        columns = self.display.result_columns(assessed)
        if not self._everyone:
            return columns
        whole = self.display.result_columns(self._of_everyone(assessed))
        group = np.full(len(assessed) * self.study.kind.options, assessed.group or "", object)
        return columns | {"group": group} | {f"everyone_{name}": own for name, own in whole.items()}

    def table(self, assessed: Assessments) -> Columns:
        """The columns that follow the case's own. Of a further question, those of its result.

        There is a row for each case, or for each option but the opt-out. NaN is an empty cell.
        """
        protocols, options = self._protocols(assessed), self.study.kind.options
        table = self._result_columns(assessed)
        if self.study.knockouts:
            answers, reasons = np.full((2, len(assessed)), "", dtype=object)
            for n, protocol in protocols.items():
                answers[n], reasons[n] = protocol["answer"] or "", protocol["reason"]
            table |= {"protocol_answer": answers, "protocol_reason": reasons}
        table |= self._explaining(self.display.as_shown(assessed))
        if self.study.opt_out:
            table["opt_out_probability"] = assessed.probability[:, -1].repeat(options)
        table["outside_study"] = assessed.outside.ravel().astype(int)
        table["note"] = self._notes(assessed, protocols).repeat(options)
        for question, own in self.further.items():
            theirs = own.assessor.assess(assessed.values)
            columns = own._result_columns(theirs)
            columns["note"] = own._notes(theirs, own._protocols(theirs))
            table |= {f"{question}_{name}": cells for name, cells in columns.items()}
        return table

    def _explaining(self, assessed: Assessments) -> Columns:
        """Where each answer is explained, its name ends those of its columns."""
        kind, columns = self.study.kind, {}
        endings = [f"@{name}" if name else "" for name in kind.aim_names]
        contribution = assessed.contribution.reshape(-1, len(endings), len(self._factors))
        for f, factor in enumerate(self.study.factors):
            for ending, own in zip(endings, contribution[..., f].T, strict=True):
                columns[f"{factor.id}_contribution{ending}"] = own
                columns[f"{factor.id}_colour{ending}"] = colours(own / self.display.strong)
            if factor.accepts:
                taken_as = np.where(assessed.beyond[..., f], assessed.taken_as[..., f], np.nan)
                columns[f"{factor.id}_taken_as"] = taken_as.ravel()
        baseline = assessed.baseline.reshape(len(assessed), -1)[:, : kind.options * len(endings)]
        own_baselines = zip(endings, baseline.reshape(-1, len(endings)).T, strict=True)
        return columns | {f"baseline{ending}": own for ending, own in own_baselines}

    def _notes(self, assessed: Assessments, protocols: dict[int, ProtocolRecord]) -> NDArray[Any]:
        general = self.no_group + self.wording.model_notes
        kind, patterns = self.patterns.words(assessed.patterns)
        notes = np.array([" ".join(own + general) for own in patterns], dtype=object)[kind]
        special = assessed.outside | np.isnan(assessed.values).any(axis=-1)
        for n in np.unique(np.nonzero(special)[0]).tolist():
            outside, unknowns = self._outside(assessed, n), self._unknowns(assessed, n)[0]
            notes[n] = " ".join([*outside, *patterns[kind[n]], *unknowns, *general])
        for n, protocol in protocols.items():
            rest = "" if protocol["settled"] else notes[n]
            notes[n] = f"{self.protocol.statement(protocol)} {rest}".rstrip()
        return np.asarray(notes)

    def _protocols(self, assessed: Assessments) -> dict[int, ProtocolRecord]:
        bearing = np.flatnonzero(assessed.rulings.bearing.any(axis=1)).tolist()
        return {n: found for n in bearing if (found := self._protocol(assessed, n))}

    def _protocol(self, assessed: Assessments, n: int) -> ProtocolRecord | None:
        if not self.study.knockouts:
            return None
        return self.protocol.record(assessed.rulings, n, assessed.values[n])

    def _settled(self, protocol: ProtocolRecord) -> SettledRecord:
        return {
            "protocol": protocol,
            "probability": None,
            "low": None,
            "high": None,
            "baseline": None,
            "factors": [],
            "outside_study": False,
            "statement": self.protocol.statement(protocol),
            "unknowns": None,
            "simulated": self.model.simulated,
            "source": self.wording.source,
            "notes": [],
        }

    def _record(
        self, assessed: Assessments, n: int, everyone: OneAssessment | SettledRecord | None
    ) -> OneAssessment | SettledRecord:
        protocol = self._protocol(assessed, n)
        if protocol and protocol["settled"]:
            return self._settled(protocol)
        extra: Proviso = {"protocol": protocol} if protocol else {}
        proviso = self.no_group + ([self.protocol.statement(protocol)] if protocol else [])
        if patterns := self.model.patterns and self.patterns.records(assessed.patterns[n]):
            extra["patterns"] = patterns
        about_patterns = [one["words"] for one in extra.get("patterns", [])]
        at = self.display.headline(assessed.probability, n)
        share = self._share(assessed, at)
        own = self.display.own_fields(
            assessed, n, lambda j: share if (n, j) == at else self._share(assessed, (n, j))
        )
        is_outside = any(one["outside_study"] for one in own.get("options", [share]))
        outside = self._outside(assessed, n) if is_outside else []
        about_unknowns, unknowns = self._unknowns(assessed, n)
        record: OneAssessment = {
            **share,
            "outside_study": bool(outside),
            "statement": "",
            "unknowns": unknowns,
            "simulated": self.model.simulated,
            "source": self.wording.source,
            "notes": proviso + outside + about_patterns + about_unknowns + self.wording.model_notes,
            **own,
            **extra,
        }
        if everyone and not is_settled(everyone):
            record["group"] = assessed.group
            record["everyone"] = beside(self.wording, record, everyone)
        record["statement"] = self.wording.statement(record, proviso + outside)
        return record

    def _share(self, assessed: Assessments, at: Place) -> Share:
        # All answers of a choice are about the one profile, and the opt-out has none.
        profile = at if isinstance(at, int) or self.study.option_names else at[0]
        has_profile = isinstance(profile, int) or profile[1] < assessed.values.shape[1]
        share = {
            self.display.figure_name: assessed.probability.item(at),
            "low": None if assessed.low is None else assessed.low.item(at),
            "high": None if assessed.high is None else assessed.high.item(at),
            "baseline": assessed.baseline.item(at),
            "factors": self._factor_records(assessed, at, profile) if has_profile else [],
            "outside_study": has_profile
            and (assessed.forbidden.item(profile) or any(assessed.beyond[profile].tolist())),
        }
        return cast(Share, share)

    def _factor_records(
        self, assessed: Assessments, at: Place, profile: Place
    ) -> list[FactorRecord]:
        records: list[FactorRecord] = []
        values, contributions = (
            assessed.values[profile].tolist(),
            assessed.contribution[at].tolist(),
        )
        strong = self.display.strong
        for (id_, levels, factor), value, own in zip(
            self._factors, values, contributions, strict=True
        ):
            level = levels.get(value)
            record: FactorRecord = {
                "factor": id_,
                "value": level,
                "contribution": own,
                "colour": colour(own / strong),
            }
            if level is None and not math.isnan(value):
                record["value"], f = factor.level_of(value), len(records)
                if assessed.beyond[profile][f]:
                    record["taken_as"] = factor.level_of(assessed.taken_as[profile][f])
            elif level is None and (unknowns := assessed.unknowns):
                low, high, f = unknowns.factor_low[at], unknowns.factor_high[at], len(records)
                record["if_known"] = Range(low=low.item(f), high=high.item(f))
            records.append(record)
        return records

    def _outside(self, assessed: Assessments, n: int) -> list[str]:
        """A sentence for each way in which a case is outside the study."""
        values, taken_as = assessed.values[n], assessed.taken_as[n]
        sentences = [
            self.wording.beyond(place, values.item(place), taken_as.item(place))
            for place in np.flatnonzero(assessed.beyond[n]).tolist()
        ]
        return sentences + ([self.wording.forbidden] if assessed.forbidden[n].any() else [])

    def _unknowns(self, assessed: Assessments, n: int) -> tuple[list[str], UnknownsRecord | None]:
        """What a case's unknown factors could do, in words and as a record."""
        unknowns = assessed.unknowns
        if unknowns is None or (place := unknowns.most_informative.item(n)) < 0:
            return [], None
        j, f = divmod(place, len(self._factors))
        at = self.display.headline(assessed.probability, n)
        reversible = unknowns.reversible.item(n)
        overruled = self.protocol.could_overrule(assessed, n)
        record = UnknownsRecord(
            low=unknowns.low.item(at),
            high=unknowns.high.item(at),
            could_reverse=reversible or overruled,
            most_informative=self.study.factors[f].id,
        )
        if options := self.study.option_names:
            record["most_informative_option"] = options[j]
        if assessed.rulings.bearing[n].any() and record["high"] - record["low"] < 1e-9:
            # All that the unknown factors can do is to settle the case, and that is said already.
            return [], record
        return [self.wording.unknowns(record, place, by_protocol=not reversible)], record

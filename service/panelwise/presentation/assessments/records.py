"""Assessments as JSON records and as table columns. Every door goes through `Recorder`."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from panelwise.presentation.assessments.cases import CaseReader
from panelwise.presentation.assessments.wording import Wording
from panelwise_analysis.assessing.assessor import Assessments, Assessor
from panelwise_analysis.assessing.contributions import colour, colours
from panelwise_analysis.models.model import Model
from panelwise_design import InputError
from panelwise_design.arrays import Floats

CPU_SECONDS = 30
"""For one request. No count of cases could say it: what unknowns cost depends on the model."""

Record = dict[str, Any]
"""In the shape of `shapes.AssessmentRecord`."""


class Recorder:
    """Make one per model and keep it: it holds no case, and threads may share it."""

    def __init__(self, model: Model):
        self.model, self.study = model, model.study
        self.assessor = Assessor(model)
        self.reader = CaseReader(model.study)
        self.wording = Wording(self.assessor)
        self._factors = [
            (f.id, dict(zip(f.level_values.tolist(), f.levels, strict=True)), f)
            for f in model.study.factors
        ]

    def assess(self, case: object) -> Record:
        """The record of one case, as it came in JSON."""
        return self._record(self.in_time(self.reader.one(case)), 0)

    def assess_many(self, cases: Sequence[object]) -> Iterator[Record]:
        return self.records(self.in_time(self.reader.many(cases)))

    def in_time(self, values: Floats) -> Assessments:
        """For a request, which nobody can stop once it has begun."""
        deadline = time.thread_time() + CPU_SECONDS

        def check(done: float) -> None:
            if time.thread_time() > deadline:
                raise InputError(
                    f"this takes more than {CPU_SECONDS} seconds to work out. Send fewer cases or "
                    "fewer unknown factors, or use `panelwise assess`, which has no such limit."
                )

        return self.assessor.assess(values, check)

    def records(self, assessed: Assessments) -> Iterator[Record]:
        return (self._record(assessed, n) for n in range(len(assessed)))

    @property
    def header(self) -> list[str]:
        """The names of `columns`, which follow the case's own."""
        ids = self.study.factor_ids
        return [
            *("probability", "low", "high"),
            *(f"{id_}_{part}" for id_ in ids for part in ("contribution", "colour")),
            "baseline",
            *(["opt_out_probability"] if self.study.opt_out else []),
            *("outside_study", "note"),
        ]

    def columns(self, assessed: Assessments) -> list[NDArray[Any]]:
        """A row for each case, or for each option but the opt-out. NaN is an empty cell."""
        options = len(self.study.option_names)

        def cells(array: Floats | None) -> Floats:
            array = np.full(assessed.probability.shape, np.nan) if array is None else array
            return (array[:, :options] if options else array).ravel()

        columns: list[NDArray[Any]] = [
            cells(array) for array in (assessed.probability, assessed.low, assessed.high)
        ]
        for own in assessed.contribution.reshape(-1, len(self._factors)).T:
            columns += [own, colours(own)]
        columns.append(cells(assessed.baseline))
        if self.study.opt_out:
            columns.append(assessed.probability[:, -1].repeat(options))
        notes = np.array([" ".join(self.wording.model_notes)], dtype=object).repeat(len(assessed))
        special = assessed.outside | np.isnan(assessed.values).any(axis=-1)
        for n in np.unique(np.nonzero(special)[0]).tolist():
            notes[n] = " ".join(self._remarks(assessed, n)[0])
        return [*columns, assessed.outside.ravel().astype(int), notes.repeat(options or 1)]

    def _record(self, assessed: Assessments, n: int) -> Record:
        if self.study.pick_one:
            options = [self._option(assessed, n, j) for j in range(len(self.study.choices))]
            choice = int(assessed.probability[n].argmax())
            outside = bool(assessed.outside[n].any())
            record: Record = options[choice] | {"options": options}
        else:
            choice, outside, record = 1, assessed.outside.item(n), self._numbers(assessed, n)
            record["factors"] = self._factor_records(assessed, n)
        record["statement"] = self.wording.statement(
            choice, record["probability"], record["low"], record["high"], outside
        )
        record["outside_study"], record["simulated"] = outside, self.model.simulated
        if outside or assessed.unknowns is not None:
            record["notes"], record["unknowns"] = self._remarks(assessed, n)
        else:
            record["notes"], record["unknowns"] = [*self.wording.model_notes], None
        return record

    def _option(self, assessed: Assessments, n: int, j: int) -> Record:
        has_profile = j < assessed.values.shape[1]
        return {
            "option": self.study.choices[j],
            **self._numbers(assessed, (n, j)),
            "factors": self._factor_records(assessed, (n, j)) if has_profile else [],
            "outside_study": has_profile and assessed.outside.item(n, j),
        }

    def _numbers(self, assessed: Assessments, at: int | tuple[int, int]) -> Record:
        return {
            "probability": assessed.probability.item(at),
            "low": None if assessed.low is None else assessed.low.item(at),
            "high": None if assessed.high is None else assessed.high.item(at),
            "baseline": assessed.baseline.item(at),
        }

    def _factor_records(self, assessed: Assessments, at: int | tuple[int, int]) -> list[Record]:
        records: list[Record] = []
        values, contributions = assessed.values[at].tolist(), assessed.contribution[at].tolist()
        for (id_, levels, factor), value, own in zip(
            self._factors, values, contributions, strict=True
        ):
            level = levels.get(value)
            record = {"factor": id_, "value": level, "contribution": own, "colour": colour(own)}
            if level is None and value == value:
                record["value"] = factor.level_of(value)
            elif level is None and (unknowns := assessed.unknowns):
                low, high = unknowns.factor_low[at], unknowns.factor_high[at]
                record["if_known"] = {
                    "low": low.item(len(records)),
                    "high": high.item(len(records)),
                }
            records.append(record)
        return records

    def _remarks(self, assessed: Assessments, n: int) -> tuple[list[str], Record | None]:
        """A case's notes, and what its unknown factors could do."""
        notes = [self.wording.outside] if assessed.outside[n].any() else []
        unknowns, record = assessed.unknowns, None
        if unknowns is not None and (place := unknowns.most_informative.item(n)) >= 0:
            j, f = divmod(place, len(self._factors))
            option = j if self.study.pick_one else None
            at = n if option is None else (n, int(assessed.probability[n].argmax()))
            low, high = unknowns.low.item(at), unknowns.high.item(at)
            reversible = unknowns.reversible.item(n)
            record = {
                "low": low,
                "high": high,
                "could_reverse": reversible,
                "most_informative": self._factors[f][0],
            }
            if option is not None:
                record["most_informative_option"] = self.study.choices[option]
            notes.append(self.wording.unknowns(low, high, reversible, f, option))
        return notes + self.wording.model_notes, record

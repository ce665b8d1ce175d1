"""Which stored answers count under a version of the study: those to a valid and complete case."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from sqlalchemy.orm import Session

from panelwise.core.tables.legend import Legend, distinct_texts
from panelwise.core.tables.studies import StudyRow
from panelwise.features.studies.versions import all_versions
from panelwise.features.studies.wording import same_answers, structural_changes
from panelwise_design import ProfileSpace, Study
from panelwise_design.arrays import Bools, Floats, Ints
from panelwise_design.study import MAIN_QUESTION


class Fate(IntEnum):
    """Of an answer. Where several apply, it is the first."""

    COUNTS = 0
    OTHER_QUESTION = 1
    LEVEL_GONE = 2
    FACTOR_MISSING = 3
    FORBIDDEN = 4
    SETTLED = 5
    REPLACED = 6
    """By an answer after feedback. `Reading` looks at scenarios only, and does not tell this."""


def reads_alike(one: Legend, other: Legend) -> bool:
    """Whether two versions differ in wording only."""
    return one.level_ids == other.level_ids and not structural_changes(one.study, other.study)


@dataclass(frozen=True)
class Reading:
    """Reads the showings of every version of a study in the terms of one."""

    legend: Legend
    versions: Mapping[str, Legend]

    @classmethod
    def of(cls, session: Session, row: StudyRow, legend: Legend) -> "Reading":
        return cls(legend, {version.id: version.legend for version in all_versions(session, row)})

    def read(
        self, versions: Sequence[str], scenarios: Sequence[str], question: str = MAIN_QUESTION
    ) -> tuple[Floats, Ints]:
        """Of N showings: the values, with NaN for what has no place here, and each one's `Fate`."""
        study, (ids, version) = self.legend.study, distinct_texts(versions)
        values = np.full((len(scenarios), *study.scenario_shape), np.nan)
        fate = np.zeros(len(scenarios), np.int64)
        for v, own in enumerate(self.versions[id] for id in ids):
            rows = np.flatnonzero(version == v)
            shown = [scenarios[n] for n in rows.tolist()]
            if not same_answers(own.study, study, question):
                fate[rows] = Fate.OTHER_QUESTION
            elif reads_alike(own.asking(question), self.legend):
                values[rows] = self.legend.read(shown)
            else:
                values[rows], fate[rows] = self._amended(own, shown)
        return values, fate

    def _amended(self, own: Legend, scenarios: Sequence[str]) -> tuple[Floats, Ints]:
        study, then, values = self.legend.study, own.read(scenarios), self.legend.read(scenarios)
        known = np.isin(self.legend.factor_ids, own.factor_ids)
        for f, factor in enumerate(study.factors):
            if known[f] and factor.numeric:
                # A number that is no longer a level may still lie between two.
                number = then[..., own.factor_ids.index(self.legend.factor_ids[f])]
                levels = factor.level_values
                between = (levels.min() <= number) & (number <= levels.max())
                valid = between if factor.continuous else np.isin(number, levels)
                values[..., f] = np.where(valid, number, np.nan)
        gone = np.isnan(study.profiles(values)[..., known]).any(axis=(1, 2))
        fate = np.where(gone, Fate.LEVEL_GONE, Fate.COUNTS if known.all() else Fate.FACTOR_MISSING)
        whole = np.flatnonzero(fate == Fate.COUNTS)
        if len(whole):
            # An imported answer may have broken the rules of its own day, and counted.
            now, before = _barred(study, values[whole]), _barred(own.study, then[whole])
            newly = [is_barred & ~was for is_barred, was in zip(now, before, strict=True)]
            fate[whole] = np.select(newly, [Fate.FORBIDDEN, Fate.SETTLED])
        return values, fate


def _barred(study: Study, values: Floats) -> tuple[Bools, Bools]:
    """(N,) whether each scenario is forbidden, and whether it is settled."""
    space = ProfileSpace(study)
    forbidden = space.forbidden(values).reshape(len(values), -1).any(axis=1)
    return np.asarray(forbidden), space.protocol.settles(values)

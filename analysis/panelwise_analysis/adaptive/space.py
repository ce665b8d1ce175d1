"""What choosing needs to know of a study, worked out once per process."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.bayes.candidates import Candidates
from panelwise_analysis.bayes.prior import Prior
from panelwise_analysis.data.cases import random_cases
from panelwise_design import Study, feasibility
from panelwise_design.arrays import Floats, Ints
from panelwise_design.priors import default_prior
from panelwise_design.scenarios import ScenarioSpace

_CASES = 400
_POOL = 1_000


@dataclass(frozen=True)
class DesignSpace:
    """The scenarios that may be shown, and the cases for which the answers should serve."""

    basis: EffectBasis
    prior: Prior
    scenarios: ScenarioSpace
    terms: Candidates
    ward: Floats
    """The values of the ward's cases."""
    cases: Floats
    """(M, R, K) rows of the ward's cases: what the model will be asked about."""
    typical: Floats
    """(M, R, K) the same with every level equally common, as designs have them."""
    candidates: Ints
    """Different scenarios that are fit to be shown: all of them, or at least as many as asked."""
    level_values: Floats
    """(F, L) with NaN past a factor's last level."""

    def check(self, count: int) -> None:
        """Refuse a study that has no such number of scenarios, or none that tell its weights."""
        coding, complete = self.basis.coding, len(self.candidates) < max(_POOL, count)
        feasibility.check_space(coding, self.scenarios, self.candidates, complete=complete)
        feasibility.check_enough(len(self.candidates), count, 1)
        if len(self.candidates) >= 2 * self.basis.width:
            feasibility.check_result(coding, self.scenarios, self.candidates, self.candidates[:0])

    def values(self, levels: Ints) -> Floats:
        table = self.level_values
        return table.take(levels + np.arange(0, table.size, table.shape[1]))

    def rows(self, levels: Ints) -> Floats:
        return self.basis.rows(self.values(levels))

    def answer_rows(self, values: Floats, choice: Ints) -> Floats:
        """`basis.rows`. A graded answer's two need not be picked from those of all its cuts."""
        if not self.basis.cuts:
            return self.basis.rows(values, choice)
        return np.asarray(self._cuts_around[choice] + self.basis.own_rows(values) * [[-1], [1]])

    @cached_property
    def _cuts_around(self) -> Floats:
        """(choices, 2, K) what the cuts add to each answer's rows."""
        every, cuts = np.arange(len(self.basis.study.choices)), self.basis.cut_rows
        return self.basis.family.answer_rows(np.tile(cuts, (len(every), 1, 1)), every)


def design_space(study: Study, scenarios: int = 0) -> DesignSpace:
    return _design_space(study.model_dump_json(), max(_POOL, scenarios))


@lru_cache(maxsize=16)
def _design_space(document: str, pool: int) -> DesignSpace:
    study, rng = Study.model_validate_json(document), np.random.default_rng(0)
    basis = EffectBasis(study)
    space = ScenarioSpace(basis.coding, default_prior(study))
    level_values = np.full((len(study.factors), space.profiles.level_counts.max()), np.nan)
    for row, factor in zip(level_values, study.factors, strict=True):
        row[: len(factor.levels)] = factor.level_values
    ward, prior = random_cases(study, _CASES), Prior(basis)
    terms = Candidates(basis, prior.constants, np.zeros(basis.width))
    typical = basis.rows(study.values(space.profiles.sample_scenarios(_CASES, rng)))
    candidates = space.pool(pool, rng)
    return DesignSpace(
        basis, prior, space, terms, ward, basis.rows(ward), typical, candidates, level_values
    )

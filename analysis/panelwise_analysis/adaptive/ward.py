"""What choosing needs to know of a study, worked out once per process."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.bayes.prior import Prior
from panelwise_design import Study, feasibility
from panelwise_design.arrays import Floats, Ints
from panelwise_design.priors import default_prior
from panelwise_design.scenarios import ScenarioSpace

_CASES = 400
_POOL = 1_000


@dataclass(frozen=True)
class Ward:
    """Levels are (N, J, F) here, with J = 1 in a yes/no study."""

    basis: EffectBasis
    prior: Prior
    space: ScenarioSpace
    cases: Floats
    """(M, R, K) rows of random allowed cases: what the model will be asked about."""
    pool: Ints
    """Different scenarios that are fit to be shown: all of them, or at least as many as asked."""
    level_values: Floats
    """(F, L) with NaN past a factor's last level."""

    def check(self, scenarios: int) -> None:
        """Refuse a study that has no such number of scenarios, or none that tell its weights."""
        coding, complete = self.basis.coding, len(self.pool) < max(_POOL, scenarios)
        feasibility.check_space(coding, self.space, self.pool, complete=complete)
        feasibility.check_enough(len(self.pool), scenarios, 1)
        if len(self.pool) >= 2 * self.basis.width:
            feasibility.check_result(coding, self.space, self.pool, self.pool[:0])

    def values(self, levels: Ints) -> Floats:
        values = self.level_values[np.arange(levels.shape[2]), levels]
        return values if self.basis.study.pick_one else values[:, 0]

    def rows(self, levels: Ints) -> Floats:
        return self.basis.rows(self.values(levels))


def ward_of(study: Study, scenarios: int = 0) -> Ward:
    return _ward(study.model_dump_json(), max(_POOL, scenarios))


@lru_cache(maxsize=16)
def _ward(document: str, pool: int) -> Ward:
    study, rng = Study.model_validate_json(document), np.random.default_rng(0)
    basis = EffectBasis(study)
    space = ScenarioSpace(basis.coding, default_prior(study))
    level_values = np.full((len(study.factors), space.profiles.level_counts.max()), np.nan)
    for row, factor in zip(level_values, study.factors, strict=True):
        row[: len(factor.levels)] = factor.level_values
    cases = basis.rows(study.values(space.profiles.sample_scenarios(_CASES, rng)))
    return Ward(basis, Prior(basis), space, cases, space.pool(pool, rng), level_values)

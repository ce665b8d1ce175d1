"""Cases on which to try a model, and cases as people write them."""

import math

import numpy as np

from panelwise_design import ProfileSpace, Study
from panelwise_design.arrays import Floats
from panelwise_design.study import Level

Profile = dict[str, Level | None]
"""A value for each factor; None is unknown."""


def ward_profiles(study: Study, count: int, rng: np.random.Generator) -> Floats:
    """(count, F) values as common as the frequencies say, and none forbidden or settled."""
    return study.values(ProfileSpace(study).sample(count, rng, ward=True))


def random_cases(study: Study, count: int, seed: int = 0) -> Floats:
    """The ward's cases: (count, F), or (count, J, F) in a pick-one study."""
    rng = np.random.default_rng(seed)
    return study.scenarios(ward_profiles(study, count * study.kind.options, rng))


def profiles_of(study: Study, values: Floats) -> list[Profile]:
    """One case's (F,) or (J, F) values: one profile, or one for each option."""
    return [
        {
            factor.id: None if math.isnan(value) else factor.level_of(value)
            for factor, value in zip(study.factors, row, strict=True)
        }
        for row in values.reshape(-1, len(study.factors)).tolist()
    ]

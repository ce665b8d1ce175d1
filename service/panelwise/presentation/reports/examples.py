"""The case that reports and the assessment page use as an example."""

import numpy as np

from panelwise.presentation.assessments.cases import Case, case_of
from panelwise.presentation.assessments.records import Recorder
from panelwise_design import ProfileSpace

_CANDIDATES = 30
_LEANING = 0.7


def example_case(recorder: Recorder) -> Case:
    """An invented case that the study allows, on which the panel leans one way but is divided."""
    study = recorder.study
    levels = ProfileSpace(study).sample_scenarios(_CANDIDATES, np.random.default_rng(0))
    values = study.values(levels)
    top = recorder.assessor.assess(values).probability.reshape(len(values), -1).max(axis=1)
    low, high, _ = recorder.display.limits or (0, 1, "")
    return case_of(study, values[np.abs((top - low) / (high - low) - _LEANING).argmin()])

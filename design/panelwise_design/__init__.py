"""What to ask: the study, its coding and constraints, and the search for scenarios."""

from panelwise_design.coding import Coding
from panelwise_design.errors import InputError, Problem
from panelwise_design.profiles import ProfileSpace
from panelwise_design.study import Factor, Study
from panelwise_design.validation import parse_study
from panelwise_design.weights import Weights

__all__ = [
    "Coding",
    "Factor",
    "InputError",
    "Problem",
    "ProfileSpace",
    "Study",
    "Weights",
    "parse_study",
]

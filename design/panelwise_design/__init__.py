"""What to ask: the study, its coding and constraints, and the search for scenarios."""

from typing import TYPE_CHECKING

from panelwise_design.coding import Coding
from panelwise_design.errors import InputError, Problem
from panelwise_design.lazy import loaded_on_use
from panelwise_design.profiles import ProfileSpace
from panelwise_design.study import Factor, Study
from panelwise_design.validation import parse_study
from panelwise_design.weights import Weights

_MODULES = {"default_blocks": "varied", "evaluate_design": "evaluation", "make_design": "designs"}

if TYPE_CHECKING:
    from panelwise_design.designs import make_design
    from panelwise_design.evaluation import evaluate_design
    from panelwise_design.varied import default_blocks
else:
    # Reading a study does not wait for the search.
    __getattr__ = loaded_on_use(__name__, _MODULES)


__all__ = [
    "Coding",
    "Factor",
    "InputError",
    "Problem",
    "ProfileSpace",
    "Study",
    "Weights",
    "default_blocks",
    "evaluate_design",
    "make_design",
    "parse_study",
]

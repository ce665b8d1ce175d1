"""What to ask: the study, its coding and constraints, and the search for scenarios."""

from importlib import import_module
from typing import TYPE_CHECKING

from panelwise_design.coding import Coding
from panelwise_design.errors import InputError, Problem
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

    def __getattr__(name: str) -> object:
        """Loaded on first use, so that reading a study does not wait for the search."""
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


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

"""What the answers say: fits, diagnostics, assessment, rules and planning."""

from importlib import import_module
from typing import TYPE_CHECKING

_MODULES = {
    "Answers": "answers",
    "Assessor": "assessor",
    "FitOptions": "options",
    "Model": "model",
    "fit": "fitting",
    "import_model": "imported",
    "plan": "planning",
}

if TYPE_CHECKING:
    from panelwise_analysis.answers import Answers
    from panelwise_analysis.assessor import Assessor
    from panelwise_analysis.fitting import fit
    from panelwise_analysis.imported import import_model
    from panelwise_analysis.model import Model
    from panelwise_analysis.options import FitOptions
    from panelwise_analysis.planning import plan
else:

    def __getattr__(name: str) -> object:
        """Loaded on first use, so that assessing a case does not wait for the estimators."""
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


__all__ = ["Answers", "Assessor", "FitOptions", "Model", "fit", "import_model", "plan"]

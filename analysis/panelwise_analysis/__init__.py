"""What the answers say: fits, diagnostics, assessment, rules and planning."""

from importlib import import_module
from typing import TYPE_CHECKING

_MODULES = {
    "Answers": "data.answers",
    "Assessor": "assessing.assessor",
    "FitOptions": "models.options",
    "Model": "models.model",
    "fit": "fitting.entry",
    "import_model": "fitting.imported",
    "plan": "planning.sizes",
}

if TYPE_CHECKING:
    from panelwise_analysis.assessing.assessor import Assessor
    from panelwise_analysis.data.answers import Answers
    from panelwise_analysis.fitting.entry import fit
    from panelwise_analysis.fitting.imported import import_model
    from panelwise_analysis.models.model import Model
    from panelwise_analysis.models.options import FitOptions
    from panelwise_analysis.planning.sizes import plan
else:

    def __getattr__(name: str) -> object:
        """Loaded on first use, so that assessing a case does not wait for the estimators."""
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


__all__ = ["Answers", "Assessor", "FitOptions", "Model", "fit", "import_model", "plan"]

"""What the answers say: fits, diagnostics, assessment, rules and planning."""

from typing import TYPE_CHECKING

from panelwise_design.lazy import loaded_on_use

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
    # Assessing a case does not wait for the estimators.
    __getattr__ = loaded_on_use(__name__, _MODULES)


__all__ = ["Answers", "Assessor", "FitOptions", "Model", "fit", "import_model", "plan"]

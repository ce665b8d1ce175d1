"""The panel itself: how far its experts agree, how each differs, and who answered carelessly."""

from typing import TYPE_CHECKING

from panelwise_design.lazy import loaded_on_use

_MODULES = {"diagnose_panel": "diagnosis", "own_weights": "own"}

if TYPE_CHECKING:
    from panelwise_analysis.panel.diagnosis import diagnose_panel
    from panelwise_analysis.panel.own import own_weights
else:
    # Reading a saved report does not wait for the estimators.
    __getattr__ = loaded_on_use(__name__, _MODULES)

__all__ = ["diagnose_panel", "own_weights"]

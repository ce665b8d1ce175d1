"""The panel itself: how far its experts agree, how each differs, and who answered carelessly."""

from panelwise_analysis.panel.diagnosis import diagnose_panel
from panelwise_analysis.panel.own import own_weights
from panelwise_analysis.panel.report import OwnWeights, PanelReport

__all__ = ["OwnWeights", "PanelReport", "diagnose_panel", "own_weights"]

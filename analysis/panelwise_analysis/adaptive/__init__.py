"""The adaptive design: each expert's next scenario is chosen from all answers so far."""

from panelwise_analysis.adaptive.belief import UNANSWERED, Belief, History
from panelwise_analysis.adaptive.chooser import AdaptiveDesign, choose_next, learn, start_adaptive

__all__ = [
    "UNANSWERED",
    "AdaptiveDesign",
    "Belief",
    "History",
    "choose_next",
    "learn",
    "start_adaptive",
]

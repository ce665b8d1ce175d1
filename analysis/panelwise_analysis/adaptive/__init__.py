"""The adaptive design: each expert's next scenario is chosen from all answers so far."""

from panelwise_analysis.adaptive.chooser import (
    UNANSWERED,
    AdaptiveDesign,
    History,
    choose_next,
    start_adaptive,
)

__all__ = ["UNANSWERED", "AdaptiveDesign", "History", "choose_next", "start_adaptive"]

"""How many experts and scenarios a study needs."""

from panelwise_analysis.planning.sizes import plan, present_precision

__all__ = ["plan", "present_precision"]

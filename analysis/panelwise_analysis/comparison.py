"""`compare_models`, under the name that docs/methods/models.md gives it."""

from panelwise_analysis.fitting.comparison import compare_models

__all__ = ["compare_models"]

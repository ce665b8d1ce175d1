"""`suggest_terms`, under the name that docs/methods/models.md gives it."""

from panelwise_analysis.fitting.suggestions import suggest_terms

__all__ = ["suggest_terms"]

"""`Recorder`, under the name that docs/library.md gives it."""

from panelwise.presentation.assessments.records import Recorder

__all__ = ["Recorder"]

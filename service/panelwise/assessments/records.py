"""`Recorder`, under the name that docs/automate/library.md gives it."""

from panelwise.presentation.assessments.records import Recorder

__all__ = ["Recorder"]

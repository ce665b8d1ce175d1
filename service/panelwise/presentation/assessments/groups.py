"""What an assessment for one centre or specialty says of the panel as a whole."""

from typing import Any, cast

from panelwise.presentation.assessments.shapes import EveryoneRecord, OneAssessment
from panelwise.presentation.assessments.wording import Wording
from panelwise.presentation.language import translator
from panelwise_analysis.models.model import Model
from panelwise_analysis.models.notes import Note

_FIGURES = ("answer", "option", "probability", "median", "low", "high")


def no_group(model: Model, name: str) -> str:
    """For one that was asked for, and that the model has no figures of."""
    note = Note.of("no_group" if model.groups else "no_group.at_all", group=name)
    return translator(model.study.language).note(note)


def beside(wording: Wording, own: OneAssessment, everyone: OneAssessment) -> EveryoneRecord:
    """Everyone's figures, which lead with the same answer as the group's `own` do."""
    display = wording.display
    found = _figures(dict(display.explained(everyone))[display.subject(own)])
    for name, value in everyone.items():
        if name in ("answers", "options"):
            found[name] = [_figures(one) for one in cast(list[object], value)]
        elif name in ("range", "appropriateness"):
            found[name] = value
    return cast(EveryoneRecord, found)


def _figures(share: Any) -> dict[str, object]:
    return {name: share[name] for name in _FIGURES if name in share}

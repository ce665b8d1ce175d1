"""Whether the scenarios that an expert was asked depend on who the expert is."""

from panelwise_analysis.data.choices import Choices


def is_adaptive(choices: Choices) -> bool:
    return choices.marked_adaptive

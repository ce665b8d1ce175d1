"""A scenario that an expert cannot judge makes way for another."""

from collections.abc import Callable

from panelwise.features.survey.choosing import Chooser
from panelwise.features.survey.steps import Step, Steps
from panelwise_design.reasons import Reason


def most_substitutes(scenarios: int) -> int:
    """For one expert in one round, so that a survey always ends."""
    return max(3, scenarios // 3)


def set_aside(
    steps: Steps, step: Step, reason: Reason, chooser: Callable[[], Chooser] | None
) -> None:
    """What is asked again has no substitute: a repeat, or without `chooser` a feedback round."""
    said_before, place = step.cannot_judge, step.position
    step = steps.change(steps.withdraw_answers(step), cannot_judge=reason)
    if said_before or chooser is None:
        return
    choosing, replaced = chooser(), -min(0, steps.all[0].position)
    scenarios = choosing.design.settings.scenarios
    if place >= scenarios or replaced >= most_substitutes(scenarios):
        return
    if chosen := choosing.substitute():
        steps.change(step, position=-1 - replaced)
        steps.add(place, chosen, adaptive=not choosing.design.fixed)

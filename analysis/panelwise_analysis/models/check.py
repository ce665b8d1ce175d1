"""Whether a model predicts answers that it did not see as well as it claims, as it is saved."""

from typing import Literal

from panelwise_analysis.models.parts import ModelPart

Verdict = Literal["passed", "limited", "failed"]


class Claim(ModelPart):
    """What the predictions would reach if they were right, and what they did reach."""

    claimed: float
    reached: float
    low: float
    high: float
    """The 95% interval of `reached` on these scenarios. It counts experts, or groups."""


class Miss(ModelPart):
    """The kind of case on which the predictions were most clearly off."""

    when: str
    """In the language of `forbid`."""
    choice: str | None = None
    """In a choice: the answer whose share was off. Of graded answers: such as "≥ 3", unless
    the share is that from `kind.middle` up."""
    n: int
    predicted: float
    observed: float
    """The share of yes; in a pick-one study, how often such an option was picked."""


class Check(ModelPart):
    verdict: Verdict
    """`limited`: nothing was found, but the scenarios were too few to speak for new cases."""
    log_loss: Claim
    hit_rate: Claim
    overconfident: bool
    """The log-loss is clearly worse than claimed."""
    miss: Miss | None = None
    few_scenarios: bool
    """The experts who were left out had answered the same few scenarios as the others."""

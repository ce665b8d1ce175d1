"""How a rule is made."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from panelwise_analysis.models.parts import Options
from panelwise_design.parts import Name

Method = Literal["fft", "zigzag", "maxval", "score", "tree", "evolved"]
METHODS: tuple[Method, ...] = get_args(Method)
FOR_MANY_CLASSES: tuple[Method, ...] = ("tree", "evolved")

DEEPEST = 40
"""Questions on one path through a tree."""


class RuleOptions(Options):
    method: Method = "fft"
    answer: Name | None = None
    """Of a choice: the answer to set against all the others. Without one, the rule gives the
    answer that most experts would, which only `tree` and `evolved` can. Of a scale or a
    number: the lowest that counts as yes, which by default is the scale's `yes_from`."""
    max_cues: int | None = Field(default=None, ge=1, le=DEEPEST)
    """Questions in a row (`fft` and `tree`: 4; `zigzag` and `maxval`: all), features of a
    `score` (10), or conditions in one `evolved` rule (3)."""
    max_points: int = Field(default=3, ge=1, le=20)
    """A `score` gives points from minus this to this."""
    criterion: Literal["entropy", "cart"] = "entropy"
    sensitivity_weight: float | None = Field(default=None, gt=0, lt=1)
    """Maximise w × sensitivity + (1 − w) × specificity."""
    costs: dict[str, Annotated[float, Field(ge=0, le=100)]] = {}
    """For `fft`: the percentage points of the goal that looking a cue up in every case costs."""
    seed: int = Field(default=0, ge=0, lt=2**32)

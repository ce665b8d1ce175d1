"""An assessment as JSON. These types check the code that builds one, and describe it in OpenAPI."""

from typing import Annotated, Literal, NotRequired

from pydantic import ConfigDict, Field, with_config
from typing_extensions import TypedDict

from panelwise_analysis.assessing.contributions import Colour

Source = Literal["panel", "imported", "updated"]
documented = with_config(ConfigDict(use_attribute_docstrings=True))


class Range(TypedDict):
    low: float
    high: float


@documented
class FactorRecord(TypedDict):
    factor: str
    value: int | float | str | None
    """null: unknown."""
    contribution: float
    """In log-odds, against the factor's average level."""
    colour: Colour
    taken_as: NotRequired[int | float | str]
    """Only on a value beyond the studied levels: the end level that was assessed in its place."""
    if_known: NotRequired[Range]
    """Only on an unknown factor: where the probability could lie once it is known."""


@documented
class UnknownsRecord(TypedDict):
    low: float
    """The lowest probability over all the ways to fill in the unknown factors."""
    high: float
    could_reverse: bool
    """Whether the unknown factors together could make another answer the most common one."""
    most_informative: str
    """The unknown factor that could move a probability furthest."""
    most_informative_option: NotRequired[str]
    """Pick-one: whose factor that is."""


@documented
class Share(TypedDict):
    probability: Annotated[float, Field(ge=0, le=1)]
    """The share of experts who would say yes, or would pick `option`."""
    low: float | None
    """The 95% interval. null if the model has no covariance; `notes` then says so."""
    high: float | None
    baseline: float
    """With the contributions, this sums to the log-odds of yes, or to the option's utility."""
    factors: list[FactorRecord]
    """Empty for the opt-out."""
    outside_study: bool
    """A value is beyond the studied levels, or the study forbids the combination."""
    option: NotRequired[str]
    """Pick-one: the option that these fields describe."""


@documented
class AssessmentRecord(Share):
    """In a pick-one study it describes the option that most would pick."""

    statement: str
    unknowns: UnknownsRecord | None
    simulated: bool
    """The model was fitted on simulated answers."""
    source: Source
    """The model is this panel's, was imported, or was updated with real decisions."""
    notes: list[str]
    """What to know beside the statement, in the study's language."""
    options: NotRequired[list[Share]]
    """Pick-one: every option in the study's order, then the opt-out."""

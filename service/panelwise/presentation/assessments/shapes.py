"""An assessment as JSON, for OpenAPI. `records` writes the same as plain dicts, for speed."""

from pydantic import BaseModel, ConfigDict, Field

from panelwise_analysis.assessing.contributions import Colour


class Shape(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


class Range(Shape):
    low: float
    high: float


class FactorRecord(Shape):
    factor: str
    value: int | float | str | None
    """null: unknown."""
    contribution: float
    """In log-odds, against the factor's average level."""
    colour: Colour
    if_known: Range | None = None
    """Only on an unknown factor: where the probability could lie once it is known."""


class UnknownsRecord(Shape):
    low: float
    """The lowest probability over all the ways to fill in the unknown factors."""
    high: float
    could_reverse: bool
    """Whether the unknown factors together could make another answer the most common one."""
    most_informative: str
    """The unknown factor that could move a probability furthest."""
    most_informative_option: str | None = None
    """Pick-one: whose factor that is."""


class OptionRecord(Shape):
    option: str
    probability: float = Field(ge=0, le=1)
    low: float | None
    high: float | None
    baseline: float
    """With the contributions, this sums to the option's utility."""
    factors: list[FactorRecord]
    """Empty for the opt-out."""
    outside_study: bool


class AssessmentRecord(Shape):
    probability: float = Field(ge=0, le=1)
    """The share of experts like this panel who would say yes, or would pick `option`."""
    low: float | None
    """The 95% interval. null if the model has no covariance; `notes` then says so."""
    high: float | None
    statement: str
    baseline: float
    """Yes/no: with the contributions, this sums to the log-odds of `probability`."""
    factors: list[FactorRecord]
    outside_study: bool
    """The study's constraints exclude this case, so no expert saw one like it."""
    unknowns: UnknownsRecord | None
    simulated: bool
    """The model was fitted on simulated answers."""
    notes: list[str]
    """What to know beside the statement, in the study's language."""
    option: str | None = None
    """Pick-one: the option that most would pick, which the fields above describe."""
    options: list[OptionRecord] | None = None
    """Pick-one: every option in the study's order, then the opt-out."""

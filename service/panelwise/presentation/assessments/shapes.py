"""An assessment as JSON. These types check the code that builds one, and describe it in OpenAPI."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field, with_config
from typing_extensions import TypedDict

from panelwise_analysis.assessing.contributions import Colour
from panelwise_analysis.assessing.patterns import Bearing
from panelwise_analysis.models.patterns import PatternKind

Source = Literal["panel", "imported", "updated"]
_documented = with_config(use_attribute_docstrings=True)
"""Not for a record that others inherit from: pydantic would drop the docstrings of its fields."""


class Range(TypedDict):
    low: float
    high: float


@_documented
class FactorRecord(TypedDict):
    factor: str
    value: int | float | str | None
    """null: unknown."""
    contribution: float
    """In log-odds, against the factor's average level."""
    colour: Colour
    taken_as: NotRequired[int | float | str]
    """Only beyond the studied levels: the level that was assessed."""
    if_known: NotRequired[Range]
    """Only if unknown: where the probability could lie once it is known."""


@_documented
class UnknownsRecord(TypedDict):
    low: float
    """The lowest probability over all the ways to fill in the unknown factors."""
    high: float
    could_reverse: bool
    """The unknown factors could make another answer the most common."""
    most_informative: str
    """The unknown factor that could move a probability furthest."""
    most_informative_option: NotRequired[str]
    """Pick-one: whose factor that is."""


class Share(TypedDict):
    probability: Annotated[
        float,
        Field(
            ge=0,
            le=1,
            description="The share who would say yes, or pick `option`.",
        ),
    ]
    low: Annotated[
        float | None,
        Field(description="The 95% interval. null if the model has no covariance."),
    ]
    high: float | None
    baseline: Annotated[
        float,
        Field(description="Plus the contributions: the log-odds of yes, or the utility."),
    ]
    factors: Annotated[list[FactorRecord], Field(description="Empty for the opt-out.")]
    outside_study: Annotated[
        bool,
        Field(description="A value is beyond the levels, or the combination forbidden."),
    ]
    option: NotRequired[
        Annotated[str, Field(description="Pick-one: the option that these fields describe.")]
    ]


@_documented
class KnockoutRecord(TypedDict):
    when: str
    words: str
    """`when`, in the study's language."""
    answer: str
    reason: str
    unknown: list[str]
    """Its factors that the case lacks."""


@_documented
class ProtocolRecord(TypedDict):
    settled: bool
    """False: only knowing more could settle the case, which has a share."""
    answer: str | None
    """null if not settled, or if it hangs on an unknown factor."""
    reason: str
    knockouts: list[KnockoutRecord]
    """Those that hold, or else could."""


@_documented
class PatternRecord(TypedDict):
    kind: PatternKind
    when: str
    """As in the model's `patterns`, which has its size and the answers behind it."""
    probability: float
    """That it is real."""
    applies: Bearing
    """`partly`: a number lies between levels. `possibly`: a condition of a veto is unknown."""
    words: str
    """In the study's language. `notes` has them too."""
    option: NotRequired[str]
    """Pick-one: the option that meets it."""


class Proviso(TypedDict):
    protocol: NotRequired[
        Annotated[ProtocolRecord, Field(description="Only where a knockout could settle the case.")]
    ]
    patterns: NotRequired[
        Annotated[list[PatternRecord], Field(description="Only where one bears on the case.")]
    ]


class _Said(TypedDict):
    statement: str
    simulated: Annotated[bool, Field(description="The model was fitted on simulated answers.")]
    source: Annotated[
        Source,
        Field(description="Whose model it is. `updated`: with real decisions."),
    ]
    notes: Annotated[
        list[str], Field(description="What to know beside the statement, in the study's language.")
    ]


class OneAssessment(Share, _Said, Proviso):
    """For one question. In a pick-one study it describes the option that most would pick."""

    unknowns: UnknownsRecord | None
    options: NotRequired[
        Annotated[
            list[Share],
            Field(description="Pick-one: every option in the study's order, then the opt-out."),
        ]
    ]


class FurtherRecord(OneAssessment):
    question: Annotated[str, Field(description="Its id.")]


class AssessmentRecord(OneAssessment):
    also: NotRequired[
        Annotated[list[FurtherRecord], Field(description="Each further question that has a model.")]
    ]


class KindFields(TypedDict, total=False):
    """The fields of an `AssessmentRecord` that only some kinds of answer have."""

    option: str
    options: list[Share]


class SettledRecord(_Said):
    """A case that a knockout settles. The model has no part in it, so there are no figures."""

    protocol: ProtocolRecord
    probability: None
    low: None
    high: None
    baseline: None
    factors: Annotated[list[FactorRecord], Field(max_length=0)]
    outside_study: bool
    unknowns: None


Record = AssessmentRecord | SettledRecord

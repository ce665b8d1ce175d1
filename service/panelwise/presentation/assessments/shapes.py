"""An assessment as JSON. These types check the code that builds one, and describe it in OpenAPI."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field, with_config
from typing_extensions import TypedDict, TypeIs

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
    """Against the factor's average level: in log-odds, or in the unit of a number."""
    colour: Colour
    taken_as: NotRequired[int | float | str]
    """Only beyond the studied levels: the level that was assessed."""
    if_known: NotRequired[Range]
    """Only if unknown: where the probability, or the median, could lie once it is known."""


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
    probability: NotRequired[
        Annotated[
            float,
            Field(
                ge=0,
                le=1,
                description="The share who would say yes, pick `option`, give `answer`, or give "
                "`at_least` or higher. Absent where a number is asked.",
            ),
        ]
    ]
    median: NotRequired[
        Annotated[float, Field(description="Where a number is asked, in place of `probability`.")]
    ]
    low: Annotated[
        float | None,
        Field(description="The 95% interval. null if the model has no covariance."),
    ]
    high: float | None
    baseline: Annotated[
        float,
        Field(description="Plus the contributions: the log-odds, the utility or the median."),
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
class AnswerShare(TypedDict):
    answer: str
    probability: float
    low: float | None
    high: float | None
    baseline: NotRequired[float]
    """Only in a choice, as are `factors`: of this answer's log-odds against all the others."""
    factors: NotRequired[list[FactorRecord]]
    outside_study: NotRequired[bool]


@_documented
class AppropriatenessRecord(TypedDict):
    verdict: str
    """`inappropriate`, `uncertain` or `appropriate`: by the median, unless experts disagree."""
    median: int
    disagreement: bool
    """A third of the experts or more rate 1 to 3, and a third or more 7 to 9."""
    lowest_third: float
    """The share who rate 1 to 3."""
    highest_third: float
    confidence: float | None
    """That the verdict holds for all such experts. null if the model has no covariance."""


class KindFields(TypedDict, total=False):
    """The fields of an assessment that only some kinds of answer have."""

    options: Annotated[
        list[Share],
        Field(description="Pick-one: every option in the study's order, then the opt-out."),
    ]
    answer: Annotated[str, Field(description="Choice: the answer that most would give.")]
    at_least: Annotated[str, Field(description="Scale: `yes_from`, or else the middle answer.")]
    answers: Annotated[list[AnswerShare], Field(description="Choice and scale: every answer.")]
    appropriateness: Annotated[
        AppropriatenessRecord | None,
        Field(description="1 to 9: the RAND/UCLA verdict. null while a factor is unknown."),
    ]
    range: Annotated[Range, Field(description="Number: where the middle 80% of experts lie.")]
    unit: str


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


class Figure(TypedDict):
    answer: NotRequired[str]
    option: NotRequired[str]
    probability: NotRequired[float]
    median: NotRequired[float]
    low: float | None
    high: float | None


class EveryoneRecord(Figure):
    """Of the panel as a whole. Its leading figure is for the same answer as the group's."""

    answers: NotRequired[list[Figure]]
    options: NotRequired[list[Figure]]
    range: NotRequired[Range]
    appropriateness: NotRequired[AppropriatenessRecord | None]


class Proviso(TypedDict, total=False):
    group: Annotated[
        str | None,
        Field(
            description="Only where a group was asked for: whose figures these are. null: "
            "everyone's, because the model has none for that group."
        ),
    ]
    everyone: Annotated[EveryoneRecord, Field(description="Only where a group was asked for.")]
    protocol: Annotated[
        ProtocolRecord, Field(description="Only where a knockout could settle the case.")
    ]
    patterns: Annotated[list[PatternRecord], Field(description="Only where one bears on the case.")]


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


class OneAssessment(Share, _Said, Proviso, KindFields):
    """For one question. Of several options or answers, it describes the likeliest."""

    unknowns: UnknownsRecord | None


class FurtherRecord(OneAssessment):
    question: Annotated[str, Field(description="Its id.")]


class AssessmentRecord(OneAssessment):
    also: NotRequired[
        Annotated[list[FurtherRecord], Field(description="Each further question that has a model.")]
    ]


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


def is_settled(record: OneAssessment | SettledRecord) -> TypeIs[SettledRecord]:
    return record["baseline"] is None

"""The study: a decision, its factors and their levels. `parse_study` makes a checked one."""

from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator

from panelwise_design import limits
from panelwise_design.about import AboutQuestion
from panelwise_design.arrays import Floats, Ints
from panelwise_design.doors import aside
from panelwise_design.errors import InputError, not_among
from panelwise_design.kinds import AnswerKind, kind_of_options, kind_of_response
from panelwise_design.levels import read_frequencies, read_levels
from panelwise_design.parts import Name, StudyPart, Text, level_name
from panelwise_design.record import Feed, Patients
from panelwise_design.response import Question, Response

MAIN_QUESTION = "answer"
"""The id of a study's own `question`. A question is named as its column in a table is."""
Level = int | float | Name
CodingName = Literal["levels", "steps", "linear", "quadratic", "log"]
Direction = Literal["raises", "lowers", "unknown"]
_FAR = {"linear": 1e5, "log": 1e5, "quadratic": 250}
"""So many times their range from zero, levels leave a covariance about four good digits."""
_Entry = TypeVar("_Entry", bound=np.generic)


class Factor(StudyPart):
    id: Name
    levels: tuple[Level, ...] = Field(min_length=2, max_length=limits.LEVELS)
    label: Text = ""
    unit: Text = ""
    help: Text = ""
    section: Text = ""
    coding: CodingName = "levels"
    origin: float | None = Field(
        default=None, gt=-1e15, lt=1e15, exclude_if=lambda origin: origin is None
    )
    """See `measured_from`."""
    direction: Direction = "unknown"
    accepts: tuple[float, float] | None = None
    frequencies: tuple[float, ...] | None = None
    sacred: bool = False
    feed: Feed | None = None
    formerly: tuple[tuple[Name, Name], ...] = Field(default=(), max_length=10 * limits.LEVELS)
    """Pairs of a level's former name and its present one."""

    @field_validator("levels", mode="before")
    @classmethod
    def _all_numbers_or_all_text(cls, levels: Any) -> Any:
        if not isinstance(levels, list | tuple):
            return levels
        if any(level is None or isinstance(level, list | dict) for level in levels):
            raise ValueError(
                "each level must be a number or a text. Put quotes around a level that is "
                "called null or holds a colon."
            )
        read = read_levels(levels)
        if not all(isinstance(level, str) or abs(level) < 1e15 for level in read):
            raise ValueError("a numeric level must be finite and below 1e15. Change the unit.")
        return read

    @field_validator("frequencies", mode="before")
    @classmethod
    def _counts_shares_or_percentages(cls, written: Any) -> Any:
        return read_frequencies(written) if isinstance(written, list | tuple) else written

    @property
    def name(self) -> str:
        """What people read."""
        return self.label or self.id

    @property
    def cited(self) -> str:
        """For a message about a file or a formula, where the factor goes by its id."""
        return self.label + aside(self.id) if self.label else self.id

    @property
    def sign(self) -> int:
        """1 where later levels are declared to raise the chance, −1 to lower it, and else 0."""
        return {"raises": 1, "lowers": -1, "unknown": 0}[self.direction]

    @property
    def numeric(self) -> bool:
        return not isinstance(self.levels[0], str)

    @property
    def continuous(self) -> bool:
        """Whether the coding is a function of the number itself and not of the level."""
        return self.coding in ("linear", "quadratic", "log")

    @property
    def measured_from(self) -> float:
        """What a continuous coding subtracts from each value, or under `log` divides it by.

        It is 0, for nothing, unless the levels are so far from zero that their columns could not
        be told from the constant's, as with years and their squares. Then it is the lowest level.
        """
        if not (self.continuous and self.numeric):
            return 0.0
        if self.origin is not None:
            return self.origin
        values = self.level_values
        far = np.abs(values).min() > _FAR[self.coding] * np.ptp(values)
        return float(values.min()) if far else 0.0

    @property
    def level_names(self) -> tuple[str, ...]:
        return tuple(map(level_name, self.levels))

    @property
    def level_values(self) -> Floats:
        """(L,) each level in the `values` form."""
        return np.array(self.levels if self.numeric else range(len(self.levels)), dtype=float)

    @property
    def uneven(self) -> bool:
        """Whether some levels are more common on the ward than others."""
        return len(set(self.frequencies or ())) > 1

    @property
    def commonness(self) -> Floats:
        """(L,) each level's frequency over that of the most common one."""
        frequencies = np.array(self.frequencies or [1.0] * len(self.levels))
        return np.asarray(frequencies / frequencies.max())

    def with_levels(self, positions: Ints) -> "Factor":
        """With these of its levels only. A single level has no weight, whatever the coding."""
        if len(positions) == len(self.levels):
            return self
        changes = {
            "levels": tuple(self.levels[p] for p in positions),
            "frequencies": self.frequencies and tuple(self.frequencies[p] for p in positions),
            "coding": self.coding if len(positions) > 1 else "levels",
            "origin": self.measured_from if self.continuous else None,
        }
        return self.model_copy(update=changes)

    def level_of(self, value: float) -> Level:
        """One known entry of `values`, as users write it."""
        if not self.numeric:
            return self.levels[int(value)]
        return int(value) if float(value).is_integer() else float(value)


class Knockout(StudyPart):
    """Cases that a protocol settles. `when` is in the language of `forbid`."""

    when: Text = Field(min_length=1)
    answer: Name
    reason: Text = ""


class Study(StudyPart):
    id: Name
    title: Name
    question: Text = Field(min_length=1)
    introduction: Text = ""
    context: Text = ""
    vignette: Text = ""
    consent: Text = ""
    positive: Name = "Yes"
    negative: Name = "No"
    language: str = Field(default="en", pattern="^[a-z]{2,3}$")
    response: Response | None = None
    also: tuple[Question, ...] = Field(default=(), max_length=limits.QUESTIONS)
    question_id: Name = MAIN_QUESTION
    """Another one only in a study that `asking` made."""
    options: int | tuple[Name, ...] | None = None
    opt_out: Name | None = None
    factors: tuple[Factor, ...] = Field(min_length=1, max_length=limits.FACTORS)
    interactions: tuple[tuple[Name, Name], ...] = ()
    forbid: tuple[Text, ...] = Field(default=(), max_length=limits.CONSTRAINTS)
    knockouts: tuple[Knockout, ...] = Field(default=(), max_length=limits.KNOCKOUTS)
    nests: dict[Name, tuple[Name, ...]] = Field(default_factory=dict)
    nest_factor: Name | None = None
    patients: Patients | None = None
    about_experts: tuple[AboutQuestion, ...] = Field(default=(), max_length=limits.ABOUT_QUESTIONS)

    @field_validator("forbid", mode="before")
    @classmethod
    def _one_rule_needs_no_list(cls, forbid: Any) -> Any:
        return [forbid] if isinstance(forbid, str) else forbid

    @field_validator("knockouts", mode="before")
    @classmethod
    def _one_knockout_needs_no_list(cls, knockouts: Any) -> Any:
        return [knockouts] if isinstance(knockouts, dict) else knockouts

    @property
    def kind(self) -> AnswerKind:
        """The kind of answer that is asked for."""
        if self.options is None:
            return kind_of_response(self.response, self.negative, self.positive)
        return kind_of_options(self.options, self.opt_out)

    @property
    def question_ids(self) -> tuple[str, ...]:
        return (self.question_id, *(further.id for further in self.also))

    def asking(self, question_id: str) -> "Study":
        """The study that is analysed for one of its questions.

        Directions are about the main question, so a further one has none. Knockouts still say
        which cases nobody was asked about, but do not answer it.
        """
        if question_id == self.question_id:
            return self
        for further in self.also:
            if further.id == question_id:
                unsigned = {"direction": "unknown", "sacred": False}
                factors = tuple(factor.model_copy(update=unsigned) for factor in self.factors)
                own = {key: value for key, value in further if key != "id"}
                changes = {"question_id": question_id, "also": (), "factors": factors}
                return self.model_copy(update=own | changes)
        message = not_among(question_id, "a question of this study", self.question_ids)
        raise InputError(message, "question")

    @property
    def option_names(self) -> tuple[str, ...]:
        """The J options that have a profile. Unnamed ones are `1`, `2`, …"""
        return self.kind.option_names

    @property
    def choices(self) -> tuple[str, ...]:
        """What can be answered, in the order in which answers are numbered."""
        return self.kind.choices

    @property
    def decided(self) -> "Study":
        """As knockouts, assessments and real decisions have it: without grades of certainty."""
        return self.model_copy(update={"response": None}) if self.kind.decided_in_two else self

    def choice_named(self, name: str) -> int | None:
        """A position in `decided.choices`, named as experts read it or else as tables do."""
        return self.decided.kind.named(name)

    @property
    def factor_ids(self) -> tuple[str, ...]:
        return tuple(factor.id for factor in self.factors)

    @property
    def factor_names(self) -> dict[str, str]:
        """What people read, by each factor's id."""
        return {factor.id: factor.name for factor in self.factors}

    @property
    def scenario_shape(self) -> tuple[int, ...]:
        """At the libraries' edge: (F,) where a scenario is one profile, and otherwise (J, F)."""
        options = self.kind.options
        return (options, len(self.factors)) if options > 1 else (len(self.factors),)

    def profiles(self, scenarios: NDArray[_Entry]) -> NDArray[_Entry]:
        """(N, J, F) of N scenarios, whether or not they have an axis for the options."""
        return scenarios.reshape(-1, self.kind.options, len(self.factors))

    def scenarios(self, profiles: NDArray[_Entry]) -> NDArray[_Entry]:
        """The reverse of `profiles`: (N, *scenario_shape)."""
        return profiles.reshape(-1, *self.scenario_shape)

    def values(self, levels: Ints) -> Floats:
        """(..., F) level positions in the `values` form."""
        columns = [factor.level_values[levels[..., f]] for f, factor in enumerate(self.factors)]
        return np.stack(columns, axis=-1)

    def levels(self, values: Floats) -> Ints:
        """The reverse of `values`, for (..., F) profiles that hold levels only."""
        matches = (values[..., f, None] == x.level_values for f, x in enumerate(self.factors))
        return np.stack([match.argmax(axis=-1) for match in matches], axis=-1)

    def document(self) -> dict[str, Any]:
        """The study as it is written in a file, without the keys that have their default."""
        return self.model_dump(mode="json", exclude_defaults=True)

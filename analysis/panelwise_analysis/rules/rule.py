"""The saved form of every rule: the contents of `rule.json`.

A rule is a tree or a score. A fast-and-frugal tree is a tree with an exit at every question, and
a rule set is such a tree whose questions have several conditions.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Literal

from pydantic import Field, ValidationInfo, field_validator

from panelwise_analysis.models.notes import Note
from panelwise_analysis.models.parts import ModelPart
from panelwise_analysis.rules.options import Method, RuleOptions
from panelwise_design import Factor, Study
from panelwise_design.parts import Name, Text
from panelwise_design.renaming import Renames
from panelwise_design.response import Response
from panelwise_design.study import Knockout

FORMAT = 2

Count = Annotated[int, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]


class Condition(ModelPart):
    cue: str
    test: Literal["<", ">=", "in"]
    threshold: float | None = None
    levels: tuple[str, ...] = ()
    if_unknown: bool = False
    """Whether the condition counts as met when the cue is unknown."""


class Exit(ModelPart):
    kind: Literal["exit"] = "exit"
    decision: str
    counts: tuple[Count, ...] = ()
    """The cases of each class that end here, of those that the rule learned from."""
    held_out: tuple[Count, ...] | None = None
    """The same of the held-out cases, where one set was held out."""
    probability: Share | None = None
    """Of the positive class: the panel's mean over the cases here, or a score's estimate."""


class Question(ModelPart):
    kind: Literal["question"] = "question"
    conditions: tuple[Condition, ...] = Field(min_length=1)
    """The answer is yes when all of them are met."""
    yes: "Node"
    no: "Node"
    gain: float | None = None
    """The entropy in bits that the answer removes from the cases that reach the question."""


Node = Annotated[Question | Exit, Field(discriminator="kind")]


class Item(ModelPart):
    """One cue of a score."""

    cue: str
    cuts: tuple[float, ...] = ()
    """Where each band of a numeric cue starts, after the first."""
    points: tuple[int, ...] = Field(min_length=2)
    """For each band, or each level."""
    if_unknown: int


class Score(ModelPart):
    kind: Literal["score"] = "score"
    items: tuple[Item, ...]
    threshold: int
    """The lowest total that is decided as positive."""
    exits: tuple[Exit, ...]
    """One for each of `totals`."""

    @property
    def totals(self) -> range:
        lowest = sum(min(item.points) for item in self.items)
        return range(lowest, sum(max(item.points) for item in self.items) + 1)


Body = Annotated[Question | Exit | Score, Field(discriminator="kind")]


class Rate(ModelPart):
    """`count` of `of`, with Wilson's 95% interval."""

    count: int
    of: int
    estimate: float
    low: float
    high: float


class Performance(ModelPart):
    """A figure is None where it has no cases, or needs two classes."""

    confusion: tuple[tuple[Count, ...], ...]
    """[true class][decided class]"""
    accuracy: Rate
    """Against a model: the agreement with the panel's majority."""
    balanced_accuracy: float | None
    recall: tuple[Rate | None, ...]
    precision: tuple[Rate | None, ...]
    sensitivity: Rate | None = None
    specificity: Rate | None = None
    ppv: Rate | None = None
    npv: Rate | None = None
    cues_used: float
    """The mean number of cues looked up for a case."""
    auc: float | None = None
    """Of a score."""

    @field_validator("balanced_accuracy")
    @classmethod
    def _needs_every_class(cls, mean: float | None, info: ValidationInfo) -> float | None:
        """Here, so that it also holds for saved rules, which had the mean of the other classes."""
        return mean if all(map(any, info.data.get("confusion", ()))) else None


class Loss(ModelPart):
    """What a rule loses against the panel, on held-out cases."""

    clear_cases: Share
    """The share of cases in which at least 80% of the panel would give the same advice."""
    agreement_when_clear: Rate | None
    experts_with_rule: Share
    """The share of experts who would advise as the rule does."""
    experts_with_majority: Share
    """The most that any rule could reach."""


class Alternative(ModelPart):
    """A tree on the frontier between sensitivity and specificity."""

    sensitivity_weight: float | None
    body: Body
    training: Performance
    held_out: Performance


class Rule(ModelPart):
    format: int = FORMAT
    method: Method | Literal["hand"]
    title: Text = ""
    question: Text = ""
    """What the panel was asked."""
    outcome: Text = ""
    """The name of a table's outcome column."""
    language: str = "en"
    source: Literal["model", "table"]
    simulated: bool = False
    imported: bool = False
    """The model's weights were imported, and not fitted to the study's own answers."""
    real_decisions: int = 0
    """Those that the model was updated with."""
    notes: tuple[Note, ...] = ()
    classes: tuple[Name, ...] = Field(min_length=2)
    """Of two classes the second is the positive one."""
    cues: tuple[Factor, ...]
    """Those that the rule asks for. A table's numeric cue has the ends of its range as levels."""
    forbid: tuple[Text, ...] = ()
    """Those of the study's constraints that need only these cues."""
    knockouts: tuple[Knockout, ...] = ()
    """The study's. They come before `body`, and their factors are among the cues."""
    response: Response | None = None
    """The study's, where it has answers that a knockout may give and the classes do not name."""
    body: Body
    splitting_profile: tuple[int, ...] | None = None
    training: Performance
    held_out: Performance | None = None
    held_out_by: Literal["cross-validation", "test cases", "random cases"] | None = None
    loss: Loss | None = None
    frontier: tuple[Alternative, ...] = ()
    frontier_cues: tuple[Factor, ...] = ()
    options: RuleOptions | None = None

    @property
    def study(self) -> Study:
        """The cues as a study, for all that reads or checks a case."""
        return Study.model_construct(
            id="rule",
            title=self.title,
            question="",
            language=self.language,
            negative=self.classes[0],
            positive=self.classes[-1],
            response=self.response,
            factors=self.cues,
            forbid=self.forbid,
            knockouts=self.knockouts,
        )


def nodes(node: Question | Exit) -> Iterator[Question | Exit]:
    """Every node of a tree: a question, then all under its yes, then all under its no."""
    yield node
    if isinstance(node, Question):
        yield from nodes(node.yes)
        yield from nodes(node.no)


def exits(body: Body) -> tuple[Exit, ...]:
    if isinstance(body, Score):
        return body.exits
    return tuple(node for node in nodes(body) if isinstance(node, Exit))


def cue_uses(body: Body) -> tuple[Condition | Item, ...]:
    if isinstance(body, Score):
        return body.items
    return tuple(c for node in nodes(body) if isinstance(node, Question) for c in node.conditions)


def renamed(body: Body, classes: Mapping[str, str], levels: Renames) -> Body:
    """With a new name for each class, and for some levels."""
    if isinstance(body, Exit):
        return body.model_copy(update={"decision": classes[body.decision]})
    if isinstance(body, Score):
        ends = tuple(renamed(end, classes, levels) for end in body.exits)
        return body.model_copy(update={"exits": ends})
    conditions = tuple(
        c.model_copy(update={"levels": tuple(levels.get(c.cue, {}).get(n, n) for n in c.levels)})
        for c in body.conditions
    )
    sides = {side: renamed(getattr(body, side), classes, levels) for side in ("yes", "no")}
    return body.model_copy(update={"conditions": conditions, **sides})


def chain(steps: Sequence[tuple[tuple[Condition, ...], str]], otherwise: str) -> Question | Exit:
    """The tree that gives the decision of the first step whose conditions are met."""
    node: Question | Exit = Exit(decision=otherwise)
    for conditions, decision in reversed(steps):
        node = Question(conditions=conditions, yes=Exit(decision=decision), no=node)
    return node


def splitting_profile(body: Body, classes: tuple[str, ...]) -> tuple[int, ...] | None:
    """Martignon et al.'s profile of a fast-and-frugal tree; None for any other rule.

    Write a case as a 1 for each answer that points to the positive class, else a 0. It is decided
    as negative exactly if that is lexicographically lower than the profile.
    """
    profile: list[int] = []
    while len(classes) == 2 and isinstance(body, Question) and len(body.conditions) == 1:
        ends = [node.decision for node in (body.yes, body.no) if isinstance(node, Exit)]
        if len(ends) != 1:
            return (*profile, 1) if len(set(ends)) == 2 else None
        profile.append(int(ends[0] == classes[0]))
        body = body.no if isinstance(body.yes, Exit) else body.yes
    return None

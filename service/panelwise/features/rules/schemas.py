from datetime import datetime
from typing import Literal

from pydantic import Field

from panelwise.core.jobs.kinds import Inputs
from panelwise.core.jobs.service import view_once_done
from panelwise.core.schemas import Body, View, example
from panelwise.presentation.rules.records import Decision
from panelwise_analysis.models.notes import Note
from panelwise_analysis.rules.comparison import ComparisonOptions, MethodComparison
from panelwise_analysis.rules.options import RuleOptions
from panelwise_analysis.rules.rule import Condition, Node, Rule
from panelwise_design import Factor
from panelwise_design.parts import Name


class OfModel(Body):
    model: Name | None = Field(default=None, description="In a study. Default: the published one.")


class NewRule(OfModel, RuleOptions):
    model_config = example(method="fft", max_cues=4)


class HandTree(OfModel):
    model_config = example(
        title="Fever alone",
        tree={
            "kind": "question",
            "conditions": [{"cue": "fever", "test": "in", "levels": ["Yes"]}],
            "yes": {"kind": "exit", "decision": "Admit"},
            "no": {"kind": "exit", "decision": "Send home"},
        },
    )

    tree: Node | None = Field(default=None, description="Default: the tree that asks nothing.")
    title: Name | None = None
    answer: Name | None = Field(default=None, description="As for a rule that is searched for.")


class TreeEdit(HandTree):
    model_config = example(action="ask", place="", cue="fever")

    action: Literal["count", "ask", "prune", "label"] = "count"
    place: str = Field(default="", description="The answers that lead to a node: `yn` is yes, no.")
    cue: Name | None = Field(default=None, description="To `ask` its question of highest gain.")
    condition: Condition | None = Field(default=None, description="To `ask` exactly this.")
    decision: Name | None = Field(default=None, description="To `label` a leaf.")


class Decisions(View):
    decisions: list[Decision]


class NewCaseTable(Body):
    outcome: Name
    positive: Name | None = None
    title: Name | None = None
    ignore: tuple[Name, ...] = ()
    categorical: tuple[Name, ...] = ()
    keep: tuple[Name, ...] = ()


class TableDescription(View):
    outcome: str
    classes: tuple[str, ...]
    counts: tuple[int, ...]
    cues: tuple[Factor, ...]
    notes: tuple[Note, ...]


class CaseTableView(TableDescription):
    id: str
    title: str
    created_at: datetime


class NewComparison(Body, ComparisonOptions):
    model_config = example(splits=50)


class RuleInputs(Inputs):
    kind = "rule"

    options: RuleOptions


class RuleComparisonInputs(Inputs):
    kind = "rule comparison"

    options: ComparisonOptions


RuleView = view_once_done(Rule, words=(list[str] | None, None))
MethodComparisonView = view_once_done(MethodComparison)

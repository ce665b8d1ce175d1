"""The cases on which a person builds a tree, and the edits to it."""

from dataclasses import dataclass

from panelwise.features.rules.schemas import TreeEdit
from panelwise_analysis.models.model import Model
from panelwise_analysis.rules import by_hand
from panelwise_analysis.rules.cases import LabelledCases
from panelwise_analysis.rules.mimicking import of_panel
from panelwise_analysis.rules.options import RuleOptions
from panelwise_analysis.rules.rule import Rule


@dataclass(frozen=True)
class Workbench:
    cases: LabelledCases
    title: str
    test: LabelledCases | None = None
    model: Model | None = None
    model_id: str | None = None
    outcome: str = ""
    answer: str | None = None
    """As in `RuleOptions`."""

    def rule(self, tree: by_hand.Tree | None, title: str | None = None) -> Rule:
        tree = tree or by_hand.stump(self.cases)
        rule = by_hand.rule_by_hand(tree, self.cases, title or self.title, self.test)
        options = RuleOptions(answer=self.answer) if self.answer else None
        rule = rule.model_copy(update={"outcome": self.outcome, "options": options})
        return rule if self.model is None else of_panel(rule, self.model, self.test or self.cases)

    def edited(self, edit: TreeEdit) -> Rule:
        cases = self.cases
        tree = by_hand.check_tree(edit.tree or by_hand.stump(cases), cases)
        if edit.action == "prune":
            tree = by_hand.prune(tree, edit.place, cases)
        elif edit.action == "label":
            tree = by_hand.label(tree, edit.place, edit.decision or "")
        elif edit.action == "ask":
            here = by_hand.reaching(tree, edit.place, cases)
            condition = edit.condition or by_hand.best_condition(edit.cue or "", here)
            tree = by_hand.ask(tree, edit.place, condition, cases)
        return self.rule(tree, edit.title)

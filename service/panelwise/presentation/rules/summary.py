"""A rule, and a comparison of methods, as blocks of text."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from panelwise.presentation.reports.content import Block, Paragraph, Table
from panelwise.presentation.reports.words import number, percent
from panelwise.presentation.rules import views
from panelwise.presentation.rules.totals import chance_heading, total_rows
from panelwise.presentation.rules.words import Wording, method_name, scope, words
from panelwise_analysis.rules.rule import Question, Rule, Score, nodes

if TYPE_CHECKING:
    from panelwise_analysis.rules.comparison import MethodComparison


def rule_blocks(rule: Rule) -> Iterator[Block]:
    title = f"{method_name(rule.method)} for {rule.title}"
    yield Table(title, [""], [[line] for line in words(rule)])
    if rule.splitting_profile:
        yield Paragraph(f"Splitting profile: {rule.splitting_profile}")
    if isinstance(rule.body, Score):
        totals = [(row.total, row.probability, row.decision) for row in total_rows(rule)]
        yield Table(
            "What a total means", ["Total", chance_heading(rule), "Decision"], totals, (0, 1)
        )
    elif rule.method == "tree":
        asked = [node for node in nodes(rule.body) if isinstance(node, Question)]
        gains = [(Wording.of(rule).question(q), number(q.gain, 3)) for q in asked]
        yield Table("What each question tells", ["Question", "Gain (bits)"], gains, (1,))
    yield Table(
        "The cases that it learned from, by exit and true class",
        ["Total" if isinstance(rule.body, Score) else "Last answer", "Decision", *rule.classes],
        [(row.way, row.decision, *map(str, row.counts)) for row in views.exit_rows(rule)],
        range(2, 2 + len(rule.classes)),
    )
    yield Table(views.basis(rule), ["Figure", "Value", "Interval"], views.figures(rule), (1, 2))
    if rule.frontier[1:]:
        trees = [
            (
                f"{tree.sensitivity_weight or 'default'}",
                *(percent(r.estimate if r else None, 1) for r in reversed(tree.held_out.recall)),
                number(tree.held_out.cues_used, 1),
            )
            for tree in rule.frontier
        ]
        columns = ["--sensitivity-weight", "Sensitivity", "Specificity", "Cues used"]
        yield Table("Other trees to choose from, on held-out cases", columns, trees, (1, 2, 3))
    yield Paragraph(" ".join([*views.loss(rule), scope(rule)]))


def comparison_table(found: "MethodComparison") -> Table:
    rows = []
    for r in found.results:
        rates = r.balanced_accuracy, r.se, r.accuracy, r.sensitivity, r.specificity
        figures = percent(r.share), *(percent(rate, 1) for rate in rates), number(r.cues_used, 1)
        rows.append((method_name(r.method), *figures))
    columns = ["Method", "Trained on", "Balanced accuracy", "Standard error", "Accuracy"]
    columns += ["Sensitivity", "Specificity", "Cues used"]
    note = (
        f"Means on the cases not trained on, over {found.options.splits} splits. The standard "
        "error is the luck of the splits alone: another table would differ by more."
    )
    return Table("All figures", columns, rows, range(1, 8), note)

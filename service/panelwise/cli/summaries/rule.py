"""A rule and its figures, for a person at the terminal."""

from panelwise.cli.common.printing import percent, print_table, say
from panelwise.presentation.rules import views
from panelwise.presentation.rules.totals import chance_heading, total_rows
from panelwise.presentation.rules.words import Wording, method_name, scope, words
from panelwise_analysis.rules.rule import Question, Rule, Score, nodes


def print_rule(rule: Rule) -> None:
    say(f"{method_name(rule.method)} for {rule.title}")
    say()
    for line in words(rule):
        say(line)
    say()
    if rule.splitting_profile:
        say(f"Splitting profile: {rule.splitting_profile}")
        say()
    if isinstance(rule.body, Score):
        totals = ((row.total, row.probability, row.decision) for row in total_rows(rule))
        print_table(["total", chance_heading(rule), "decision"], totals)
    elif rule.method == "tree":
        asked = [node for node in nodes(rule.body) if isinstance(node, Question)]
        wording = Wording.of(rule)
        print_table(
            ["question", "gain (bits)"], ((wording.question(q), f"{q.gain:.3f}") for q in asked)
        )
    say("The cases that it learned from, by exit and true class:")
    rows = ((row.way, row.decision, *row.counts) for row in views.exit_rows(rule))
    print_table(
        ["total" if isinstance(rule.body, Score) else "last answer", "decision", *rule.classes],
        rows,
    )
    say(views.basis(rule))
    print_table(
        ["figure", "value", "interval"], ((f.name, f.value, f.note) for f in views.figures(rule))
    )
    if rule.frontier[1:]:
        say("Trees along the frontier, on held-out cases. Choose one with --sensitivity-weight.")
        print_table(
            ["weight", "sensitivity", "specificity", "cues used"],
            (
                (
                    tree.sensitivity_weight or "default",
                    *(percent(r.estimate if r else None) for r in reversed(tree.held_out.recall)),
                    f"{tree.held_out.cues_used:.1f}",
                )
                for tree in rule.frontier
            ),
        )
    say(" ".join([*views.loss(rule), scope(rule)]))

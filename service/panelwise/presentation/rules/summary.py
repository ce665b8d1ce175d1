"""A rule, and a comparison of methods, as blocks of text."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from panelwise.presentation.reports.content import MISSING, Block, Paragraph, Table
from panelwise.presentation.reports.words import number, percent
from panelwise.presentation.rules import views
from panelwise.presentation.rules.totals import chance_heading, total_rows
from panelwise.presentation.rules.words import Wording, asked, method_name, scope, words
from panelwise_analysis.rules.rule import Question, Rule, Score, nodes

if TYPE_CHECKING:
    from panelwise_analysis.rules.comparison import MethodComparison


def rule_blocks(rule: Rule) -> Iterator[Block]:
    wording, language = Wording.of(rule), rule.language
    _, speech = wording.gettext, wording.speech
    name = method_name(rule.method, language)
    title = _("{method} for {title}").format(method=name, title=rule.title)
    yield Table(title, [""], [[line] for line in (asked(rule), *words(rule)) if line])
    if rule.splitting_profile:
        yield Paragraph(_("Splitting profile") + f": {rule.splitting_profile}")
    if isinstance(rule.body, Score):
        totals = [(t.total, t.probability, speech.answer(t.decision)) for t in total_rows(rule)]
        columns = [_("Total"), chance_heading(rule), _("Decision")]
        yield Table(_("What a total means"), columns, totals, (0, 1))
    elif rule.method == "tree":
        questions = [node for node in nodes(rule.body) if isinstance(node, Question)]
        gains = [(wording.question(q), number(q.gain, 3, language)) for q in questions]
        yield Table(_("What each question tells"), [_("Question"), _("Gain (bits)")], gains, (1,))
    way = _("Total") if isinstance(rule.body, Score) else _("Last answer")
    yield Table(
        _("The cases that it learned from, by exit and true class"),
        [way, _("Decision"), *map(speech.answer, rule.classes)],
        [(row.way, row.decision, *map(str, row.counts)) for row in views.exit_rows(rule)],
        range(2, 2 + len(rule.classes)),
    )
    columns = [_("Figure"), _("Value"), _("Interval")]
    yield Table(views.basis(rule), columns, views.figures(rule), (1, 2))
    if rule.frontier[1:]:
        trees = [
            (
                speech.number(own) if (own := tree.sensitivity_weight) else _("default"),
                *(
                    speech.percent(r.estimate, 1) if r else MISSING
                    for r in reversed(tree.held_out.recall)
                ),
                speech.number(tree.held_out.cues_used, 1),
            )
            for tree in rule.frontier
        ]
        columns = [_("Sensitivity weight"), _("Sensitivity"), _("Specificity"), _("Cues used")]
        yield Table(_("Other trees to choose from, on held-out cases"), columns, trees, (1, 2, 3))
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

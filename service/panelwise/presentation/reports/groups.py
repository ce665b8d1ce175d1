"""Whether groups of experts decide alike."""

from panelwise.presentation.kinds import display_of
from panelwise.presentation.reports import words
from panelwise.presentation.reports.content import Table
from panelwise.presentation.reports.words import interval, number, p_value, percent
from panelwise_analysis.models.model import Importance
from panelwise_analysis.transfer.groups import GroupComparison
from panelwise_design import Study


def verdict_table(found: GroupComparison) -> Table:
    title = "The groups differ"
    note = "A gap as large would seldom arise if the experts were dealt into groups at random."
    if found.p > 0.05:
        title = "No difference between the groups is shown"
        note = (
            "Dealing the experts into groups at random gives gaps as large. With few experts a "
            "real difference can go unseen."
        )
    tests = {
        "In any way": found.p,
        "In leniency": found.leniency_p,
        "In their weights": found.weights_p,
    }
    rows = ((name, words.p_statement(p), "") for name, p in tests.items() if p is not None)
    return Table.of_statistics(title, *rows, note=note)


def groups_table(study: Study, found: GroupComparison) -> Table:
    display, groups = display_of(study), found.groups
    own = {f"“{display.yes}” over all cases": [percent(g.yes_share) for g in groups]}
    own |= {f"“{name}”": [percent(g.shares[name]) for g in groups] for name in groups[0].shares}
    own["Mean answer"] = [display.amount(g.mean_answer) for g in groups]
    columns = ["Group", "Experts", "Answers", *own]
    rows = [
        [g.name, str(g.experts), str(g.answers), *cells]
        for g, *cells in zip(groups, *own.values(), strict=True)
    ]
    left_out = words.counted(found.left_out, "expert")
    note = f"Left out: {left_out} without a group, or in a group of fewer than five."
    numeric = range(1, len(columns))
    return Table("The groups", columns, rows, numeric, note * bool(found.left_out)).filled()


def importance_table(study: Study, found: GroupComparison) -> Table:
    # A factor of which the knockouts leave one level has no weight to test.
    tests = dict.fromkeys(study.factor_ids, "–")
    tests |= {test.name: p_value(test.p) for test in found.differences}

    def cell(own: Importance) -> str:
        ends = "" if own.low is None else f" ({percent(own.low)} to {percent(own.high)})"
        return percent(own.share) + ends

    rows = [
        [factor.name, *(cell(g.importance[f]) for g in found.groups), tests[factor.id]]
        for f, factor in enumerate(study.factors)
    ]
    columns = ["Factor", *(group.name for group in found.groups), "Adjusted p"]
    return Table(
        "Importance by group", columns, rows, range(1, len(columns)), "With 95% intervals."
    )


def weights_table(study: Study, found: GroupComparison) -> Table:
    names, rows = words.term_names(study), []
    for own in zip(*(group.weights for group in found.groups), strict=True):
        digits = words.decimals(own[0].estimate, own[0].se) - 1
        cells = (f"{number(w.estimate, digits)} ({interval(w.low, w.high, digits)})" for w in own)
        rows.append([names[own[0].term], *cells])
    note = (
        "The weights of each group’s typical expert in log-odds, with 95% intervals. Each "
        "group’s are drawn slightly towards everyone’s."
    )
    columns = ["Term", *(group.name for group in found.groups)]
    return Table("Weights by group", columns, rows, range(1, len(columns)), note)

"""What is found about a panel: its agreement, and each expert beside the others."""

from collections.abc import Callable

from panelwise.presentation.kinds import display_of
from panelwise.presentation.language import translator
from panelwise.presentation.reports import words
from panelwise.presentation.reports.content import MISSING, Table
from panelwise.presentation.reports.words import interval, number, percent
from panelwise_analysis.panel.report import Agreement, ExpertDiagnosis, OwnWeights, PanelReport
from panelwise_design import Study


def agreement_table(found: Agreement) -> Table:
    shared = words.counted(found.scenarios, "scenario")
    scale = "0 is chance and 1 is full agreement"
    if found.low is not None:
        scale += f". 95% interval {interval(found.low, found.high)}"
    observed = f"How often two experts gave the same answer, over {shared} that they shared"
    expected = "By the model. The shared scenarios can be harder or easier than a random case"
    return Table.of_statistics(
        "Agreement",
        ("On the scenarios", percent(found.observed), observed),
        ("Krippendorff's α", number(found.alpha), scale),
        ("On a random case", percent(found.expected), expected),
    )


def experts_table(study: Study, report: PanelReport, name: Callable[[str], str] = str) -> Table:
    """`name` gives an expert's name for their id."""
    columns = ["Expert", "Answers", display_of(study).accepted]
    columns += ["Leniency (95% interval)", "Consistency (usual)", "Repeats the same"]
    columns += ["Median time", "Influence"]
    rows = [[name(e.expert) + " (flagged)" * bool(e.flags), *_figures(e)] for e in report.experts]
    does = display_of(study).accepts
    note = (
        f"Leniency: how much more readily than the others this expert {does}, in log-odds. "
        "Consistency: the share of their answers that follow the others' weights, beside what is "
        "usual for these scenarios. Influence: how far a case's percentage moves, on average, "
        "without this expert."
    )
    return Table("Each expert", columns, rows, range(1, 8), note)


def _figures(e: ExpertDiagnosis) -> list[str]:
    leniency = consistency = MISSING
    if e.leniency is not None:
        leniency = translator().number(e.leniency, 1, signed=True)
        leniency += f" ({interval(e.leniency_low, e.leniency_high, 1)})"
    if e.consistency is not None:
        consistency = f"{percent(e.consistency)} ({percent(e.expected_consistency)})"
    repeats = f"{e.repeats_same} of {e.repeats}" if e.repeats else MISSING
    time = MISSING if e.median_seconds is None else f"{number(e.median_seconds, 0)} s"
    influence = words.points(e.influence)
    return [str(e.answers), percent(e.yes_share), leniency, consistency, repeats, time, influence]


def own_table(study: Study, own: OwnWeights) -> Table:
    names, rows = words.term_names(study), []
    for w in own.weights:
        digits = words.decimals(w.own, w.low, w.high)
        figures = number(w.own, digits), interval(w.low, w.high, digits), number(w.panel, digits)
        rows.append((names[w.term], *figures))
    note = f"From {words.counted(own.answers, 'answer')}, so drawn towards the panel's weights."
    columns = ["Term", "Own", "95% interval", "Panel"]
    return Table("One expert's weights", columns, rows, (1, 2, 3), note)

"""What is found about a panel: its agreement, and each expert beside the others."""

from collections.abc import Callable, Sequence

from panelwise.presentation.kinds import display_of
from panelwise.presentation.kinds.display import Display
from panelwise.presentation.language import translator
from panelwise.presentation.reports import words
from panelwise.presentation.reports.content import MISSING, Table
from panelwise.presentation.reports.words import interval, number, percent
from panelwise_analysis.panel.report import Agreement, ExpertDiagnosis, OwnWeights, PanelReport
from panelwise_design import Study


def agreement_table(study: Study, found: Agreement) -> Table:
    display, shared = display_of(study), words.counted(found.scenarios, "scenario")
    scale = "0 is chance and 1 is full agreement"
    if found.low is not None:
        scale += f". 95% interval {interval(found.low, found.high)}"
    observed = f"How often two experts {display.same_answer}, over {shared} that they shared"
    expected = "By the model. The shared scenarios can be harder or easier than a random case"
    rows = [
        ("On the scenarios", percent(found.observed), observed),
        (display.alpha, number(found.alpha), scale),
        ("On a random case", percent(found.expected), expected),
    ]
    if found.distance is not None:
        apart = "How far two experts' answers to those scenarios were apart, on average"
        rows.append(("Apart", display.amount(found.distance), apart))
    return Table.of_statistics("Agreement", *rows)


def experts_table(study: Study, report: PanelReport, name: Callable[[str], str] = str) -> Table:
    """`name` gives an expert's name for their id."""
    display, experts = display_of(study), report.experts
    own = {"Answers": [str(e.answers) for e in experts]}
    own |= _leanings(experts) if study.kind.aim_names[1:] else _leniency(display, experts)
    columns = [
        "Expert",
        *own,
        "Consistency (usual)",
        "Repeats the same",
        "Median time",
        "Influence",
    ]
    rows = [
        [name(e.expert) + " (flagged)" * bool(e.flags), *cells, *_figures(e)]
        for e, *cells in zip(experts, *own.values(), strict=True)
    ]
    note = display.tendency
    note += (
        " Consistency: the share of their answers that follow the others' weights, beside what is "
        "usual for these scenarios. Influence: how far a case's percentage moves, on average, "
        "without this expert."
    )
    return Table("Each expert", columns, rows, range(1, len(columns)), note)


def _leniency(display: Display, experts: Sequence[ExpertDiagnosis]) -> dict[str, list[str]]:
    columns = {display.accepted: [percent(e.yes_share) for e in experts]}
    if display.study.decided.kind.graded:
        amount = display.amount
        columns = {
            "Mean answer (others)": [
                f"{amount(e.mean_answer)} ({amount(e.others_mean_answer)})" for e in experts
            ],
            "Spread (usual)": [
                f"{amount(e.answer_sd)} ({amount(e.others_answer_sd)})" for e in experts
            ],
        }
    columns["Leniency (95% interval)"] = [
        MISSING
        if e.leniency is None
        else f"{translator().number(e.leniency, 1, signed=True)} "
        f"({interval(e.leniency_low, e.leniency_high, 1)})"
        for e in experts
    ]
    return columns


def _leanings(experts: Sequence[ExpertDiagnosis]) -> dict[str, list[str]]:
    """None in a panel of fewer than three."""
    return {
        f"{own[0].answer} (others)": [
            f"{percent(e.share)} ({percent(e.others_share)})" for e in own
        ]
        for own in zip(*(e.leanings for e in experts), strict=False)
    }


def _figures(e: ExpertDiagnosis) -> list[str]:
    consistency = MISSING
    if e.consistency is not None:
        consistency = f"{percent(e.consistency)} ({percent(e.expected_consistency)})"
    repeats = f"{e.repeats_same} of {e.repeats}" if e.repeats else MISSING
    time = MISSING if e.median_seconds is None else f"{number(e.median_seconds, 0)} s"
    return [consistency, repeats, time, words.points(e.influence)]


def own_table(study: Study, own: OwnWeights) -> Table:
    names, rows = words.term_names(study), []
    for w in own.weights:
        digits = words.decimals(w.own, w.low, w.high)
        figures = number(w.own, digits), interval(w.low, w.high, digits), number(w.panel, digits)
        rows.append((names[w.term], *figures))
    note = f"From {words.counted(own.answers, 'answer')}, so drawn towards the panel's weights."
    columns = ["Term", "Own", "95% interval", "Panel"]
    return Table("One expert's weights", columns, rows, (1, 2, 3), note)

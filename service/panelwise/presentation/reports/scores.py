"""How a model does on another panel's answers, or on real decisions."""

from collections.abc import Callable
from functools import partial

from panelwise.presentation.kinds import display_of
from panelwise.presentation.reports.content import MISSING, Table
from panelwise.presentation.reports.words import (
    counted,
    decimals,
    number,
    percent,
    points,
    term_names,
)
from panelwise_analysis.fitting.scores import Scores, Statistic
from panelwise_analysis.transfer.change import ModelChange
from panelwise_analysis.transfer.drift import Drift
from panelwise_analysis.transfer.other_panel import PanelScore
from panelwise_design import Study

_Form = Callable[[float | None], str]


def _span(figure: Statistic, form: _Form = percent) -> str:
    return "" if figure.low is None else f"{form(figure.low)} to {form(figure.high)}"


def _row(name: str, figure: Statistic, form: _Form, says: str) -> tuple[str, str, str]:
    return name, form(figure.value), f"{_span(figure, form) or 'Too few for an interval'}. {says}"


def score_tables(study: Study, found: Scores) -> tuple[Table, Table, Table]:
    """How well it predicts, how well it is calibrated, and the calibration in bins."""
    fine = partial(number, digits=3)
    brier = f"Lower is better; knowing only the overall share gives {fine(found.reference_brier)}."
    log_loss = f"Lower is better; guessing gives {number(found.null_log_loss)}."
    predicts = [
        _row("Brier score", found.brier, fine, brier),
        _row("AUC", found.auc, number, "How well it ranks: 0.5 is chance, 1 is perfect.")
        if found.auc
        else ("AUC", MISSING, "It needs both answers to have been given."),
        _row("Accuracy", found.accuracy, percent, "How often the likeliest answer was given."),
        _row("Log-loss", found.log_loss, number, log_loss),
    ]
    calibrated = []
    if share := found.observed_share:
        expected = f"The model expected {percent(found.predicted_share)}."
        calibrated.append(_row(f"Chose “{display_of(study).yes}”", share, percent, expected))
    if slope := found.calibration_slope:
        calibrated.append(
            _row("Slope", slope, number, "1 is right; below 1 the model is too sure.")
        )
    bins = [
        (percent(b.predicted), percent(b.observed.value), _span(b.observed) or MISSING, str(b.n))
        for b in found.calibration
    ]
    meaning = (
        "Where the model gave 70%, were about 70% answered that way? A model can rank well and "
        "still be too high or too low throughout."
    )
    columns = ["Predicted", "Observed", "95% interval", "Count"]
    return (
        Table.of_statistics("How well it predicts", *predicts, note="With 95% intervals."),
        Table.of_statistics("Calibration", *calibrated, note=meaning),
        Table("Predicted against observed", columns, bins, range(4)),
    )


def about_panel_scores(found: PanelScore) -> str:
    text = (
        f"Scored on {counted(found.scores.n, 'answer')} of {counted(found.experts, 'expert')}. "
        "The intervals count experts or their groups, not answers."
    )
    if found.settled:
        text += (
            f" Left out because a protocol settles the case: {counted(found.settled, 'answer')}."
        )
    return text + found.adjusted * (
        " This survey was adaptive: it gave lenient experts worse cases. The figures allow for "
        "that. They estimate how the model would do if these scenarios were put to any of the "
        "experts."
    )


def about_drift(drift: Drift) -> str:
    if not drift.signal:
        text = f"No drift signal in the {counted(drift.n, 'decision')} under this model."
        if drift.leaning:
            return f"{text} They do lean away from it, though not yet beyond doubt."
        return text + " It takes about a hundred to notice even a large drift." * (drift.n < 100)
    changed = f"Decisions changed after about the first {drift.change_after} of the {drift.n}. "
    departed = "They depart from the model by more than chance explains. "
    advice = "Look at the calibration, and consider an update or a new survey."
    return f"Drift. {changed * drift.changed}{departed * drift.miscalibrated}{advice}"


def change_tables(study: Study, change: ModelChange) -> tuple[Table, Table, Table]:
    """What an update does to random cases, to the importances and to the weights."""
    display = display_of(study)
    erring = display.erring.rstrip(",")
    figures = [
        ("Average change", points(change.mean_shift), f"In a random case's {erring}."),
        ("Largest change", points(change.largest_shift), "Among a thousand random cases."),
    ]
    if not display.limits:
        reversed_ = percent(change.reversed_share, 1)
        figures.append(("Majority reversed", reversed_, "Another answer now comes first."))
    moved = Table.of_statistics("What the update changes", *figures)
    factors, terms, weights = study.factor_names, term_names(study), []
    shares = [
        (factors.get(r.name, r.name), percent(r.before, 1), percent(r.after, 1))
        for r in change.importance
    ]
    for r in change.weights:
        digits = decimals(r.before, r.after)
        weights.append(
            (terms.get(r.name, r.name), number(r.before, digits), number(r.after, digits))
        )
    return (
        moved,
        Table("Importance", ["Factor", "Before", "After"], shares, (1, 2)),
        Table("Weights", ["Term", "Before", "After"], weights, (1, 2)),
    )

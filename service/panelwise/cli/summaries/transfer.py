"""What the commands on panels, groups and decisions print alike."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from panelwise.cli.common.paths import save
from panelwise.cli.common.printing import number, percent, print_table, say

if TYPE_CHECKING:
    from pydantic import BaseModel

    from panelwise_analysis.data.cases import Profile
    from panelwise_analysis.transfer.scores import Scores, Statistic
    from panelwise_design import Study


def save_result(path: Path, result: "BaseModel") -> None:
    from panelwise.files.models import write_json

    save(path, write_json(result.model_dump(mode="json")))


def print_case(study: "Study", profiles: list["Profile"]) -> None:
    print_table(
        ["factor", *(study.option_names or ["value"])],
        ((factor.name, *(profile[factor.id] for profile in profiles)) for factor in study.factors),
    )


def print_scores(study: "Study", scores: "Scores") -> None:
    def cells(figure: "Statistic", text: Callable[[float | None], str]) -> list[str]:
        return [text(figure.value), text(figure.low), text(figure.high)]

    rows = [
        ("Brier score", scores.brier, number, f"overall share: {number(scores.reference_brier)}"),
        ("Log-loss", scores.log_loss, number, f"guessing: {number(scores.null_log_loss)}"),
        ("AUC", scores.auc, number, "guessing: 0.5"),
        ("Accuracy", scores.accuracy, percent, ""),
        (
            f"Chose '{study.positive}'",
            scores.observed_share,
            percent,
            f"model: {percent(scores.predicted_share)}",
        ),
        ("Calibration slope", scores.calibration_slope, number, "right: 1"),
    ]
    say()
    print_table(
        ["", "value", "low", "high", "compare with"],
        ((name, *cells(figure, text), other) for name, figure, text, other in rows if figure),
    )
    print_table(
        ["predicted", "observed", "low", "high", "count"],
        ((percent(b.predicted), *cells(b.observed, percent), b.n) for b in scores.calibration),
    )

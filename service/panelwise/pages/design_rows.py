"""The rows of the Design page's tables."""

from dataclasses import dataclass
from math import sqrt

from panelwise.core.database.paging import Window
from panelwise.presentation.reports.words import level_text, term_labels
from panelwise_design import Study
from panelwise_design.designs import Design
from panelwise_design.evaluation import DesignReport
from panelwise_design.study import Factor


@dataclass(frozen=True)
class ScenarioRow:
    number: int
    block: int
    profiles: list[list[str]]
    """For each option, each factor's level."""


def _level_texts(factor: Factor) -> list[str]:
    return [level_text(factor, level) for level in factor.levels]


def scenario_rows(study: Study, design: Design, window: Window) -> list[ScenarioRow]:
    texts = [_level_texts(factor) for factor in study.factors]
    levels = design.levels.reshape(len(design.block), -1, len(study.factors))
    return [
        ScenarioRow(
            n + 1,
            int(design.block[n]) + 1,
            [[texts[f][level] for f, level in enumerate(profile)] for profile in levels[n]],
        )
        for n in range(len(levels))[window.offset : window.offset + window.limit]
    ]


def level_rows(study: Study, report: DesignReport) -> list[tuple[str, list[tuple[str, int]]]]:
    """For each factor, how often each level is shown."""
    counts = iter(report.level_counts)
    return [
        (factor.name, [(text, next(counts).count) for text in _level_texts(factor)])
        for factor in study.factors
    ]


def precision_rows(study: Study, report: DesignReport, experts: int) -> list[tuple[str, float]]:
    """For each weight, half the width of its 95% interval if the experts judge alike."""
    labels = term_labels(study)
    return [
        (": ".join(filter(None, labels[error.term])), 1.96 * error.se / sqrt(experts))
        for error in report.standard_errors
    ]

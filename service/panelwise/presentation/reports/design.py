"""A design's scenarios, and what it promises."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from panelwise.presentation.reports.content import Table
from panelwise.presentation.reports.words import decimals, level_text, number, term_names
from panelwise_design import Study
from panelwise_design.designs import Design
from panelwise_design.evaluation import DesignReport
from panelwise_design.study import Factor

PRIORS = {
    "zero": "with all weights assumed to be zero",
    "directions": "under a modest prior from the declared directions",
    "point": "under assumed weights",
    "bayesian": "under a Bayesian prior on the weights",
}


@dataclass(frozen=True)
class ScenarioRow:
    number: int
    block: int | None
    """None for a scenario that every block has."""
    profiles: list[list[str]]
    """For each option, each factor's level."""


def _level_texts(factor: Factor) -> list[str]:
    return [level_text(factor, level) for level in factor.levels]


def listed_rows(design: Design) -> list[int]:
    """The rows to show a reader: the core once, and then the others."""
    core = design.in_core()
    return [*np.flatnonzero(core & (design.block == 0)).tolist(), *np.flatnonzero(~core).tolist()]


def scenario_rows(study: Study, design: Design, rows: list[int]) -> list[ScenarioRow]:
    texts, core = [_level_texts(factor) for factor in study.factors], design.in_core()
    levels = design.levels.reshape(len(design.block), -1, len(study.factors))
    return [
        ScenarioRow(
            n + 1,
            None if core[n] else int(design.block[n]) + 1,
            [[texts[f][level] for f, level in enumerate(profile)] for profile in levels[n]],
        )
        for n in rows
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
    labels = term_names(study)
    return [
        (labels[error.term], 1.96 * error.se / sqrt(experts)) for error in report.standard_errors
    ]


def design_tables(study: Study, reports: dict[str, DesignReport]) -> list[Table]:
    """The first design's level counts, and the errors of each under its heading."""
    counts = [
        (name, ", ".join(f"{level}: {count}" for level, count in own))
        for name, own in level_rows(study, next(iter(reports.values())))
    ]
    names, errors = term_names(study), []
    for own in zip(*(report.standard_errors for report in reports.values()), strict=True):
        figures = own[0].prior, *(error.se for error in own)
        errors.append([names[own[0].term], *(number(x, decimals(x)) for x in figures)])
    note = "For one expert. Divide by the square root of the experts."
    return [
        Table("How often each level is shown", ["Factor", "Times"], counts),
        Table("Expected standard errors", ["Term", "Prior", *reports], errors, (1, 2, 3), note),
    ]


def headline(report: DesignReport, core: int = 0) -> str:
    blocks = f" in {report.blocks} blocks" if report.blocks > 1 else ""
    if core:
        blocks += f", which have {core} in common"
    return (
        f"{report.scenarios} scenarios{blocks}. D-error for one expert: {report.d_error:.4g}, "
        f"{PRIORS[report.prior]}. Largest correlation: {report.largest_correlation:.2f}."
    )

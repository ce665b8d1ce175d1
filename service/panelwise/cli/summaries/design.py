"""A design's report, for people."""

from itertools import groupby

from panelwise.cli.common.printing import number, print_table, say
from panelwise_design.evaluation import DesignReport

PRIORS = {
    "zero": "all weights zero",
    "directions": "a modest prior from the study's directions",
    "point": "the given weights",
    "bayesian": "the given weights and their standard errors",
}


def headline(report: DesignReport) -> str:
    blocks = f" in {report.blocks} blocks" if report.blocks > 1 else ""
    return (
        f"{report.scenarios} scenarios{blocks}. D-error for one expert: {report.d_error:.4g}, "
        f"under {PRIORS[report.prior]}. Largest correlation: {report.largest_correlation:.2f}."
    )


def print_level_counts(report: DesignReport) -> None:
    print_table(
        ["factor", "times that each level is shown"],
        (
            (factor, ", ".join(f"{level.level}: {level.count}" for level in levels))
            for factor, levels in groupby(report.level_counts, key=lambda level: level.factor)
        ),
    )


def print_errors(**reports: DesignReport) -> None:
    say("Expected standard errors for one expert. Divide by the square root of the experts.")
    by_term = zip(*(report.standard_errors for report in reports.values()), strict=True)
    print_table(
        ["term", "prior", *reports],
        ((own[0].term, number(own[0].prior), *(number(e.se) for e in own)) for own in by_term),
    )

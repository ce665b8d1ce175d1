"""The charts of a comparison of groups and of a model's scores."""

from panelwise.presentation.charts.drawing import Drawing
from panelwise.presentation.charts.intervals import Estimate, shares_by_row_chart
from panelwise.presentation.charts.shares import shares_chart
from panelwise_analysis.fitting.scores import Scores
from panelwise_analysis.transfer.groups import GroupComparison
from panelwise_design import Study
from panelwise_design.protocol import asked_factors

_WIDTH = 420


def calibration_chart(scores: Scores) -> Drawing:
    points = [(row.predicted, row.observed.value, row.n) for row in scores.calibration]
    return shares_chart(points, _WIDTH, joined=True)


def importance_charts(study: Study, comparison: GroupComparison) -> list[tuple[int, Drawing]]:
    """For each factor its position and a row for each group, all on one scale, largest first."""
    groups, charts = comparison.groups, []
    highest = max(row.high or 0.01 for group in groups for row in group.importance)
    for f, factor in enumerate(asked_factors(study)):
        if len(factor.levels) == 1:
            continue
        own = ((group.name, group.importance[f]) for group in groups)
        rows = [Estimate(name, row.share, row.low, row.high) for name, row in own]
        charts.append(
            (f, shares_by_row_chart(f"Importance of {factor.name}", rows, highest, _WIDTH))
        )
    return sorted(charts, key=lambda pair: -sum(g.importance[pair[0]].share for g in groups))

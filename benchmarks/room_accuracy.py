"""What keeping a belief between steps costs in accuracy: `python -m benchmarks.room_accuracy`."""

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.room import KINDS
from benchmarks.tables import print_header, print_row
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.models.families import family_of
from panelwise_analysis.simulation import simulate_panel
from tests.analysis.adaptive_surveys import adaptive_survey

EXPERTS, SCENARIOS = 150, 15


def information(panel, values, weights):
    rows = panel.coding.contrasts(values)
    utility = np.matvec(rows, weights)
    weighted = family_of(panel.coding.study).weighted_contrasts(rows, utility)
    return np.einsum("nrk,nrl->kl", weighted, rows, optimize=True)


def error(panel, values, expert):
    """The standard error that these scenarios leave in new cases, by the true weights.

    It has none of the luck of the answers, which would hide a small difference.
    """
    cases = random_cases(panel.coding.study, 2000, 1)
    matters = information(panel, cases, panel.weights.mean(axis=0))
    known = information(panel, values, panel.weights[expert])
    return np.sqrt(np.trace(np.linalg.solve(known, matters)))


if __name__ == "__main__":
    print_header("Answer", "A kept belief", "Random scenarios")
    with threadpool_limits(1):
        for kind, trial in KINDS.items():
            panel = simulate_panel(*trial._setting, EXPERTS)
            afresh, kept = (adaptive_survey(panel, SCENARIOS, afresh=a) for a in (True, False))
            least = error(panel, afresh.values, afresh.expert)
            others = kept.values, random_cases(trial.study, len(kept))
            print_row(kind, *(f"{error(panel, own, kept.expert) / least:.3f}" for own in others))

"""The default fit of a large panel: `python -m benchmarks.large_fit EXPERTS...`."""

import os
import sys
from functools import partial

from threadpoolctl import threadpool_limits

from benchmarks.named_studies import named_study
from benchmarks.processes import peak_megabytes
from benchmarks.tables import print_header, print_row
from benchmarks.timing import timed
from panelwise_analysis import fit
from panelwise_analysis.simulation import simulate_panel
from panelwise_design import make_design


def main(*sizes):
    study, weights = named_study("nec")
    design = make_design(study, 35, blocks=15, core=7)
    print_header("Experts", "Iterations", "Largest R-hat", "CPU s", "Peak MB")
    for experts in map(int, sizes):
        panel = simulate_panel(study, weights, experts)
        answers = panel.answer(study.values(design.levels), block=design.block)
        model, (seconds,) = timed(partial(fit, study, answers))
        run, peak = model.bayes, peak_megabytes(os.getpid())
        print_row(f"{experts:,}", run.iterations, run.r_hat, f"{seconds:.0f}", f"{peak:,.0f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])

"""D-errors, CPU time and memory of the design search: `python -m benchmarks.design`.

pyoptex runs beside it if `--peer` names a Python that has it; by default, this one if it does.
D-errors are computed by the tests' textbook formula, on draws that the search never saw.
"""

import argparse
import importlib.util
import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.tables import print_header, print_row
from panelwise_design import ProfileSpace, Weights
from panelwise_design.designs import make_design
from panelwise_design.priors import default_prior
from tests.design.naive import d_error, grid_study, mixed_study
from tests.support import ROOT, load_study, load_weights

REFERENCE = [
    ("nec-levels", 35, None),
    ("nec-levels", 35, "nec-levels-prior"),
    ("nec-levels", 35, "nec-levels-bayes"),
    ("triage", 24, None),
    ("triage", 24, "triage-bayes"),
]
NOT_TUNED_ON = [
    ([2] * 15, 22),
    ([2, 2, 3, 3, 4, 5], 20),
    ([5] * 6, 40),
    ([2, 3, 4] * 6, 60),
]
# Linux's own count of the peak, since a child's `ru_maxrss` starts at its parent's.
ALONE = """
from panelwise_design.designs import make_design
from tests.design.naive import grid_study
from tests.support import load_study
from benchmarks.design import spread_prior
{}
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def spread_prior(study, se=0.2):
    estimate = default_prior(study).estimate
    return Weights(estimate, np.full_like(estimate, se))


def ours(study, scenarios, prior, seeds):
    """The D-error for each seed, and the mean CPU time."""
    start = time.process_time()
    designs = [make_design(study, scenarios, prior=prior, seed=seed) for seed in range(seeds)]
    seconds = (time.process_time() - start) / seeds
    prior = prior or default_prior(study)
    return np.array([d_error(study, design.levels, prior) for design in designs]), seconds


def process(command, given=""):
    """A process's output, and its CPU time from start to end."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    done = subprocess.run(
        command, input=given, capture_output=True, text=True, check=True, cwd=ROOT, env=one_thread
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return done.stdout, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def alone(code):
    """CPU seconds and peak megabytes of a new process."""
    peak, seconds = process([sys.executable, "-c", ALONE.format(code)])
    return seconds, int(peak) / 1024


def reference(seeds):
    print_header("Study", "Scenarios", "Prior", "Mean", f"Worst of {seeds} seeds", "Search")
    for name, scenarios, prior in REFERENCE:
        study = load_study(name)
        errors, seconds = ours(study, scenarios, prior and load_weights(prior, study), seeds)
        figures = f"{errors.mean():.4f}", f"{errors.max():.4f}", f"{seconds:.2f} s"
        print_row(f"`{name}`", scenarios, f"`{prior}`" if prior else "none", *figures)


def beside_pyoptex(python):
    print_header(
        "Levels",
        "Scenarios",
        "D-error",
        "pyoptex's",
        "Search",
        "pyoptex's",
        "New process",
        "pyoptex's",
    )
    nec = [len(factor.levels) for factor in load_study("nec-levels").factors]
    for counts, scenarios in [(nec, 35), *NOT_TUNED_ON]:
        study = grid_study(counts)
        errors, seconds = ours(study, scenarios, None, 1)
        whole, _ = alone(f"make_design(grid_study({counts}), {scenarios})")
        task = json.dumps({"levels": counts, "runs": scenarios, "seed": 0})
        reply, peer_whole = process([python, Path(__file__).with_name("design_pyoptex.py")], task)
        peer = json.loads(reply)
        shape = " ".join(f"{n}^{counts.count(n)}" for n in sorted(set(counts)))
        both = f"{errors[0]:.4f}", f"{d_error(study, np.array(peer['rows'])):.4f}"
        times = (f"{t:.2f} s" for t in (seconds, peer["seconds"], whole, peer_whole))
        print_row(shape + (" (NEC)" if counts is nec else ""), scenarios, *both, *times)


def other_studies():
    print_header("Study", "Scenarios", "D-error", "Best of 100 random designs", "Search")
    named = grid_study([3, 3, 2, 4, 5], direction="lowers", options=["A", "B", "C"], opt_out="No")
    pairs = grid_study([3] * 9, direction="raises", options=2)
    rules = [f"f{f} == 0 and f{f + 1} == 2" for f in range(11)]
    for label, study, scenarios, prior in [
        ("Five codings, grams squared, three interactions", mixed_study(), 30, None),
        ("Three named options and an opt-out, Bayesian", named, 20, spread_prior(named)),
        ("Pairs on 3^9, Bayesian", pairs, 36, spread_prior(pairs)),
        ("3^12", grid_study([3] * 12, direction="raises"), 40, None),
        ("3^12 and 11 rules", grid_study([3] * 12, direction="raises", forbid=rules), 40, None),
    ]:
        errors, seconds = ours(study, scenarios, prior, 1)
        space, rng = ProfileSpace(study), np.random.default_rng(0)
        chance = min(
            d_error(
                study, space.sample_scenarios(scenarios, rng), prior or default_prior(study), 200
            )
            for _ in range(100)
        )
        print_row(label, scenarios, f"{errors[0]:.4g}", f"{chance:.4g}", f"{seconds:.2f} s")


def large():
    print_header("40 factors of 3 levels, 200 scenarios", "New process", "Peak memory")
    for label, study, prior in [
        ("No prior", "grid_study([3] * 40)", "None"),
        ("Bayesian prior", "grid_study([3] * 40, direction='raises')", "spread_prior(study)"),
        ("Three options", "grid_study([3] * 40, direction='raises', options=3)", "None"),
    ]:
        seconds, megabytes = alone(f"study = {study}; make_design(study, 200, prior={prior})")
        print_row(label, f"{seconds:.1f} s", f"{megabytes:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--peer", default=importlib.util.find_spec("pyoptex") and sys.executable)
    arguments = parser.parse_args()
    reference(arguments.seeds)
    if arguments.peer:
        beside_pyoptex(arguments.peer)
    else:
        print("\npyoptex was not run: install it, or give --peer.")
    other_studies()
    large()


if __name__ == "__main__":
    main()

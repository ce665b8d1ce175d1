"""The CPU time and memory of assessing NEC cases: `python -m benchmarks.assessment`."""

import time
import tracemalloc

import numpy as np
import orjson
from threadpoolctl import threadpool_limits

from panelwise.assessments.cases import case_of
from panelwise.assessments.records import Recorder
from panelwise_analysis.cases import random_cases
from panelwise_analysis.fitting import fit
from panelwise_analysis.options import FitOptions
from panelwise_analysis.simulation import simulate_panel
from tests.analysis.made_models import nec


def seconds(work, repeats=1):
    """The least of three runs."""
    runs = []
    for _ in range(3):
        start = time.process_time()
        for _ in range(repeats):
            work()
        runs.append((time.process_time() - start) / repeats)
    return min(runs)


def row(name, model):
    recorder, cases = Recorder(model), random_cases(model.study, 100_000)
    assess = recorder.assessor.assess
    gaps = np.where(np.random.default_rng(0).random(cases.shape) < 0.1, np.nan, cases)[:10_000]
    known = case_of(model.study, cases[0])
    one, blank = orjson.dumps(known), orjson.dumps(dict.fromkeys(known))
    tracemalloc.start()
    assess(cases)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    cells = [
        name,
        f"{1e6 * seconds(lambda: orjson.dumps(recorder.assess(orjson.loads(one))), 2000):.0f} µs",
        f"{1e3 * seconds(lambda: orjson.dumps(recorder.assess(orjson.loads(blank))), 20):.1f} ms",
        f"{seconds(lambda: assess(cases)):.2f} s",
        f"{peak / 1e6:.0f} MB",
        f"{seconds(lambda: assess(gaps)):.2f} s",
    ]
    print(f"| {' | '.join(cells)} |")


def main():
    study, weights = nec()
    answers = simulate_panel(study, weights, 15, scale=1.12).answer(random_cases(study, 60))
    print(
        "| Model | One case, JSON to JSON | One case, all unknown | 100,000 cases | Their memory "
        "| 10,000 cases, a tenth of cells unknown |\n|---|---|---|---|---|---|"
    )
    for estimator in ("ml", "bayes"):
        model = fit(study, answers, FitOptions(estimator=estimator))
        draws = f", {len(model.draws.share)} draws" if model.draws else ""
        row(f"`{estimator}`{draws}", model)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()

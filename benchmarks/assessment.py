"""The CPU time and memory of assessing cases: `python -m benchmarks.assessment`."""

import tracemalloc

import numpy as np
import orjson
from threadpoolctl import threadpool_limits

from benchmarks.accuracy_graded import RESPONSES, GradedTrial
from benchmarks.tables import print_table
from benchmarks.timing import timed
from panelwise.presentation.assessments.cases import case_of
from panelwise.presentation.assessments.records import Recorder
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.fitting.entry import fit
from panelwise_analysis.models.options import FitOptions
from panelwise_analysis.simulation import simulate_panel
from tests.analysis.made_models import nec
from tests.support import load_study, load_weights

TRIAGE = load_study("triage"), np.full(11, 0.5)


def seconds(work, repeats=1):
    """The lesser of two runs. The clock is read once for all repeats, since one may take 50 µs."""

    def run():
        for _ in range(repeats):
            work()

    return min(timed(run, 2)[1]) / repeats


def row(name, model):
    recorder, cases = Recorder(model), random_cases(model.study, 100_000)
    assess = recorder.assessor.assess
    holed = np.where(np.random.default_rng(0).random(cases.shape) < 0.1, np.nan, cases)[:10_000]

    def served(values, repeats):
        body = orjson.dumps(case_of(model.study, values))
        return seconds(lambda: orjson.dumps(recorder.assess(orjson.loads(body))), repeats)

    tracemalloc.start()
    assess(cases)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return (
        name + (f", {len(model.draws.share)} draws" if model.draws else ""),
        f"{1e6 * served(cases[0], 2000):.0f} µs",
        f"{1e3 * served(cases[0] * np.nan, 10):.0f} ms",
        f"{seconds(lambda: assess(cases)):.2f} s",
        f"{peak / 1e6:.0f} MB",
        f"{seconds(lambda: assess(holed)):.2f} s",
    )


def fitted(study, weights, estimator):
    answers = simulate_panel(study, weights, 15).answer(random_cases(study, 60))
    return fit(study, answers, FitOptions(estimator=estimator))


def default_models():
    """One for each kind of answer but yes or no."""
    for kind in RESPONSES:
        trial = GradedTrial("add up", 0, kind=kind)
        yield f"nec, {kind}", fit(trial.study, trial.fixed)
    lst = load_study("lst-choice")
    yield "lst, choice", fitted(lst, load_weights("lst-choice-weights", lst), "bayes")
    yield "triage, pick-one", fitted(*TRIAGE, "bayes")


def rows():
    yield row("nec, `ml`", fitted(*nec(), "ml"))
    yield row("triage, pick-one, `ml`", fitted(*TRIAGE, "ml"))
    yield row("nec, `bayes`", fitted(*nec(), "bayes"))
    for name, model in default_models():
        yield row(f"{name}, `bayes`", model)


def main():
    header = ["Model", "One case, JSON to JSON", "One case, all unknown", "100,000 cases"]
    print_table([*header, "Their memory", "10,000 cases, a tenth of cells unknown"], rows())


if __name__ == "__main__":
    with threadpool_limits(1):
        main()

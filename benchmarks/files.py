"""`panelwise assess` on 100,000 cases, and the part of it that reads and writes them."""

import os
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.assessment import default_models
from benchmarks.doors_inputs import table_of_cases
from benchmarks.processes import run_command
from benchmarks.tables import print_table
from panelwise.files.assessed import write_results
from panelwise.files.cases import read_cases
from panelwise.files.factors import level_columns
from panelwise.files.models import write_model
from panelwise.files.tables import read_table
from panelwise.files.writing import write_columns
from panelwise.presentation.assessments.records import Recorder
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.fitting.entry import fit
from panelwise_analysis.simulation import simulate_panel
from panelwise_design import ProfileSpace
from tests.support import load_study, load_weights

CASES = 100_000


def cases_file(study, count, ending=".csv"):
    """An id, two numbers between levels, and twelve factors at their levels."""
    rng = np.random.default_rng(1)
    values = study.values(ProfileSpace(study).sample(count, rng))
    values[:, 1] = rng.uniform(24, 30, count).round(1)
    values[:, 2] = rng.integers(500, 1500, count)
    columns = [np.arange(count), *level_columns(study, values)]
    return write_columns(["id", *study.factor_ids], columns, ending)


def command(label, *words):
    seconds, cpu, megabytes = run_command(*words)
    return label, f"{seconds:.2f}", f"{cpu:.2f}", f"{megabytes:.0f}"


def other_kinds(saved, many, out):
    """Each on 100,000 cases of its own study, from CSV to CSV."""
    for kind, model in default_models():
        saved.write_bytes(write_model(model))
        many.write_bytes(table_of_cases(model.study, random_cases(model.study, CASES)))
        yield command(f"{kind}, CSV to CSV", "assess", saved, many, "-o", out)


def steps(model, data):
    recorder = Recorder(model)
    read_table(b"a\n1")
    start = time.process_time()
    cases = read_cases(model.study, read_table(data))
    yield "Read and match", f"{time.process_time() - start:.2f}"
    columns = recorder.table(recorder.assessor.assess(cases.values))
    start = time.process_time()
    list(write_results(cases.table, cases.rows, columns, ".csv"))
    yield "Write CSV", f"{time.process_time() - start:.2f}"


def main():
    study = load_study("nec")
    scenarios = study.values(ProfileSpace(study).sample(60, np.random.default_rng(0)))
    model = fit(
        study, simulate_panel(study, load_weights("nec-weights", study), 15).answer(scenarios)
    )
    data = cases_file(study, CASES)
    with tempfile.TemporaryDirectory() as name:
        saved, one, many, out = (Path(name, f) for f in ("m.json", "1.csv", "n.csv", "out.csv"))
        saved.write_bytes(write_model(model))
        one.write_bytes(cases_file(study, 1))
        many.write_bytes(data)
        (book := many.with_suffix(".xlsx")).write_bytes(cases_file(study, CASES, ".xlsx"))
        rows = [
            command("`--help`", "--help"),
            command("`assess`, one case", "assess", saved, one),
            command(f"`assess`, {CASES:,} cases to CSV", "assess", saved, many, "-o", out),
            command("The same to JSON", "assess", saved, many, "-o", out.with_suffix(".json")),
            command("From xlsx to xlsx", "assess", saved, book, "-o", out.with_suffix(".xlsx")),
            *other_kinds(saved, many, out),
        ]
    print(f"Estimator: {model.estimator}. Load average: {os.getloadavg()[0]:.1f}.")
    print_table(["Command", "Seconds", "CPU seconds", "Peak MB"], rows)
    print_table([f"{CASES:,} cases", "CPU seconds"], steps(model, data))


if __name__ == "__main__":
    main()

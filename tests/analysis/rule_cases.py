"""Small made-up tables for the tests of rules."""

import numpy as np

from panelwise.files.outcomes import read_case_table
from panelwise.files.tables import read_table
from panelwise_analysis.fitting.imported import import_model
from panelwise_analysis.rules.cases import LabelledCases
from panelwise_design import Factor
from tests.support import SHARED_DATA, load_study, load_weights, shared_data


def published_nec():
    study = load_study("nec")
    return import_model(study, load_weights("nec-weights", study))


def number_cases(values, outcome, classes=("no", "yes")):
    cues = tuple(Factor(id=f"x{f}", levels=(-1e6, 1e6)) for f in range(values.shape[1]))
    return LabelledCases(cues, classes, values.astype(float), np.asarray(outcome, dtype=np.int64))


def ward_csv(count=120, seed=0):
    """Simulated patients with numeric and text cues, blanks, and columns that are no cues."""
    rng = np.random.default_rng(seed)
    lines = ["patient id,name,age,crp,fever,ward,admitted"]
    for n in range(count):
        age, crp = int(rng.integers(20, 95)), round(float(rng.gamma(2, 20)), 1)
        fever, ward = rng.choice(["no", "yes"]), rng.choice(["A", "B", "C"])
        admitted = (age - 60) / 10 + crp / 30 + 2 * (fever == "yes") + rng.logistic() > 2.5
        cells = [
            1000 + 7 * n,
            f"Simulated patient {n}",
            age,
            "" if n % 9 == 0 else crp,
            fever,
            ward,
        ]
        lines.append(",".join(map(str, [*cells, "yes" if admitted else "no"])))
    return "\n".join(lines).encode()


def ward_cases(count=120, seed=0):
    return read_case_table(read_table(ward_csv(count, seed)), "admitted", "yes").cases


def shared_table(name, positive="yes"):
    shared_data(name)
    table = read_table((SHARED_DATA / name / "data.csv").read_bytes())
    return read_case_table(table, "outcome", positive)

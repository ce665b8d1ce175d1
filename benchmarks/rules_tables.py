"""The tables and stored splits of benchmarks/rules.py, and FFTrees' results on them."""

import csv
import subprocess
from pathlib import Path

import numpy as np

from tests.support import shared_data

SPLITS = 20
MOST_ROWS = 1000
TUNED_ON = ("heart", "breastcancer", "pima", "hepatitis", "fertility", "green_mehr")
FROM_FFTREES = {
    "blood": ("donation.crit", "1"),
    "creditapproval": ("crit", "TRUE"),
    "contraceptive": ("cont.crit", "TRUE"),
    "titanic": ("survived", "1"),
    "voting": ("party.crit", "TRUE"),
}
UNTOUCHED = ("wdbc", "diabetes", "wine", "iris", "anes96", "fair", *FROM_FFTREES)


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def run_r(rscript, verb, folder, name):
    script = Path(__file__).with_name("rules_fftrees.R")
    subprocess.run([rscript, script, verb, folder, name], check=True, stdout=subprocess.DEVNULL)


def _source(name, folder, rscript):
    """Rows of cues, and whether each is positive."""
    if name in TUNED_ON:
        rows = shared_data(name)[0]
        # `one_of` is known only where the published tree asks for it.
        dropped = ("split", "outcome", "one_of")
        cues = [{k: v for k, v in row.items() if k not in dropped} for row in rows]
        return cues, [row["outcome"] == "yes" for row in rows]
    if name in FROM_FFTREES:
        run_r(rscript, "export", folder, name)
        rows, (outcome, positive) = read_csv(folder / f"{name}.source.csv"), FROM_FFTREES[name]
        return rows, [row.pop(outcome) in (positive, "TRUE") for row in rows]
    if name in ("anes96", "fair"):
        from statsmodels import datasets

        frame = getattr(datasets, name).load_pandas().data
        positive = frame.pop("vote" if name == "anes96" else "affairs") > 0
        return frame.to_dict("records"), positive.tolist()
    from sklearn import datasets

    x, y = getattr(datasets, f"load_{name.replace('wdbc', 'breast_cancer')}")(return_X_y=True)
    positive = y > np.median(y) if name == "diabetes" else y == (name != "wdbc")
    return [{f"x{f}": value for f, value in enumerate(row)} for row in x.tolist()], positive


def stored(name, folder, rscript):
    """Write a table, and give its (SPLITS, N) training halves, stratified by outcome."""
    table, splits = folder / f"{name}.csv", folder / f"{name}.splits.csv"
    if not splits.exists():
        rng = np.random.default_rng(1)
        rows, positive = _source(name, folder, rscript)
        kept = np.sort(rng.permutation(len(rows))[:MOST_ROWS])
        with table.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, [*rows[0], "outcome"])
            writer.writeheader()
            writer.writerows(rows[n] | {"outcome": "yes" if positive[n] else "no"} for n in kept)
        outcome = np.array(positive)[kept]
        train = np.zeros((SPLITS, len(kept)), dtype=int)
        for half in train:
            for members in (np.flatnonzero(outcome), np.flatnonzero(~outcome)):
                half[rng.permutation(members)[: (len(members) + 1) // 2]] = 1
        np.savetxt(splits, train, fmt="%d", delimiter=",")
    return np.loadtxt(splits, delimiter=",") == 1


def ifan(name, folder, rscript):
    """(SPLITS, 2) FFTrees' balanced accuracy on the other half, and its CPU seconds."""
    results = folder / f"{name}.ifan.csv"
    if not results.exists():
        run_r(rscript, "fit", folder, name)
    return np.loadtxt(results, delimiter=",", skiprows=1)

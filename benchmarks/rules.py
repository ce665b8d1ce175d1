"""Bedside rules beside FFTrees, logistic regression and CART, and against the NEC panel.

    python -m benchmarks.rules --rscript PATH/Rscript --folder SCRATCH

R needs the package FFTrees. The folder keeps the splits and R's results, so R runs only once.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from benchmarks.rules_tables import SPLITS, TUNED_ON, UNTOUCHED, ifan, stored
from benchmarks.tables import print_table
from panelwise.files.outcomes import read_case_table
from panelwise.files.tables import read_table
from panelwise_analysis.fitting.imported import import_model
from panelwise_analysis.rules.baselines import cart, logistic
from panelwise_analysis.rules.comparison import training_part
from panelwise_analysis.rules.making import rule_from_cases
from panelwise_analysis.rules.methods import learn
from panelwise_analysis.rules.mimicking import rule_from_model
from panelwise_analysis.rules.options import METHODS, RuleOptions
from panelwise_analysis.rules.performance import Predictions, auc, performance, predict
from tests.support import SHARED_DATA, load_study, load_weights


def read(path, positive="yes"):
    return read_case_table(read_table(path.read_bytes()), "outcome", positive).cases


def balanced(scores, test):
    trial = Predictions(test.outcome, scores.argmax(axis=1), np.zeros(len(test)), None)
    return performance([trial], len(test.classes)).balanced_accuracy


def on_split(cases, train):
    training, test = cases.subset(train), cases.subset(~train)
    found = {"cart": balanced(cart(training, test.values), test)}
    for method in METHODS if len(cases.classes) == 2 else ("tree", "evolved"):
        start = time.process_time()
        body = learn(training, RuleOptions(method=method))
        found[f"{method} seconds"] = time.process_time() - start
        # On all cases, as the other programs are judged.
        figures = performance([predict(body, test)], len(cases.classes))
        found[method], found[f"{method} auc"] = figures.balanced_accuracy, figures.auc
    if len(cases.classes) == 2:
        odds = logistic(training, test.values)
        found["logistic auc"] = auc(test.outcome, odds[:, 1] / odds.sum(axis=1))
    return found


def over_splits(cases, splits):
    results = [on_split(cases, train) for train in splits]
    return {key: np.array([result[key] for result in results]) for key in results[0]}


def rows_with_means(results, cells):
    """Each table, and after each group of tables their mean for every split."""
    for label, group in (("tuned on", TUNED_ON), ("not tuned on", UNTOUCHED)):
        yield from ([name, *cells(results[name])] for name in group)
        keys = [key for key, values in results[group[0]].items() if values[0] is not None]
        mean = {key: np.mean([results[name][key] for name in group], axis=0) for key in keys}
        yield [f"**{cell}**" for cell in (f"mean, {label}", *cells(mean))]


def lead(ours, theirs, scale=100, digits=1):
    gap = scale * (ours - theirs)
    return f"{gap.mean():+.{digits}f} ± {gap.std(ddof=1) / np.sqrt(len(gap)):.{digits}f}"


def points(shares):
    return f"{100 * shares.mean():.1f}"


def fft_cells(r):
    ours, theirs = r["fft seconds"].mean(), r["ifan seconds"].mean()
    times = f"{1000 * ours:.0f}", f"{1000 * theirs:.0f}", f"{theirs / ours:.0f}"
    return points(r["fft"]), points(r["ifan"]), lead(r["fft"], r["ifan"]), *times


def other_cells(r):
    ours, full = r["score auc"], r["logistic auc"]
    areas = f"{ours.mean():.3f}", f"{full.mean():.3f}", lead(ours, full, 1, 3)
    return *areas, *(points(r[method]) for method in (*METHODS[1:], "cart"))


def two_classes(folder, rscript):
    results = {}
    for name in TUNED_ON + UNTOUCHED:
        splits = stored(name, folder, rscript)
        theirs = dict(zip(("ifan", "ifan seconds"), ifan(name, folder, rscript).T, strict=True))
        results[name] = over_splits(read(folder / f"{name}.csv"), splits) | theirs
    header = ["Table", "`fft`", "`ifan`", "Lead", "`fft` ms", "`ifan` ms", "Times as fast"]
    print_table(header, rows_with_means(results, fft_cells))
    header = [
        "Table",
        "`score` AUC",
        "Logistic AUC",
        "Gap",
        *(f"`{m}`" for m in METHODS[1:]),
        "CART",
    ]
    print_table(header, rows_with_means(results, other_cells))


def thyroid():
    cases, rng = read(SHARED_DATA / "thyroid/data.csv", None), np.random.default_rng(1)
    found = over_splits(cases, [training_part(cases, 0.5, rng) for _ in range(5 * SPLITS)])
    start = time.process_time()
    rule_from_cases(cases, RuleOptions(method="evolved"))
    header = ["`evolved`", "`tree`", "CART", "Lead", "One fit (s)", "With cross-validation (s)"]
    row = [points(found[name]) for name in ("evolved", "tree", "cart")]
    times = f"{found['evolved seconds'].mean():.2f}", f"{time.process_time() - start:.1f}"
    print_table(header, [[*row, lead(found["evolved"], found["cart"]), *times]])


def nec():
    study, rows = load_study("nec"), []
    model = import_model(study, load_weights("nec-weights", study))
    for method in METHODS:
        start = time.process_time()
        rule = rule_from_model(model, RuleOptions(method=method))
        found, loss = rule.held_out, rule.loss
        rates = found.accuracy, found.sensitivity, found.specificity, loss.agreement_when_clear
        shares = [f"{100 * rate.estimate:.1f}" for rate in rates]
        seconds = f"{time.process_time() - start:.2f}"
        rows.append([f"`{method}`", *shares, f"{found.cues_used:.1f}", seconds])
    header = ["Rule", "Agreement", "Sensitivity", "Specificity", "In clear cases", "Cues used", "s"]
    print_table(header, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--folder", type=Path, required=True)
    args = parser.parse_args()
    args.folder.mkdir(exist_ok=True)
    two_classes(args.folder, args.rscript)
    thyroid()
    nec()

"""The mixed and nested logits side by side with lme4, ordinal, xlogit and mlogit.

`python -m benchmarks.models [constant|graded|panel|nested|clusters ...] [--rscript PATH] [--quick]`

Needs `xlogit` (the `benchmarks` extra), and R with lme4, ordinal and mlogit. `--quick` leaves out
lme4 on 300 experts, which takes minutes.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.tables import print_table
from benchmarks.timing import timed

PANEL_MEAN, PANEL_SD = np.array([1.0, -0.8, 0.6, -0.5, 0.4, 0.3]), 0.5
DRAWS = 500


def median_time(work, repeats=5):
    result, seconds = timed(work, repeats)
    return result, float(np.median(seconds))


def in_r(rscript, model, study, answers):
    from panelwise_design import Coding

    x = Coding(study).matrix(answers.values)
    if study.kind.graded:
        x = x[:, 1, len(study.kind.constants) :]
    options = x.shape[1] if study.option_names else 1
    answer, option = np.indices((len(x), options)).reshape(2, -1)
    chosen = answers.choice[answer] == option if study.option_names else answers.choice
    table = np.column_stack(
        [answer, option, answers.expert[answer], chosen, x.reshape(len(answer), -1)]
    )
    header = ["answer", "option", "expert", "chosen", *(f"x{k}" for k in range(x.shape[-1]))]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        np.savetxt(path, table, "%.12g", ",", header=",".join(header), comments="")
        command = [rscript, Path(__file__).with_name("models_peers.R"), model, path]
        lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    seconds, log_likelihood, *estimates = (float(line.split(",")[1]) for line in lines.split())
    return seconds, log_likelihood, np.array(estimates)


def against_r(label, kind, peer, study, answers, rscript):
    from tests.analysis.answer_sets import column, fitted

    model, ours = median_time(lambda: fitted(study, answers, kind))
    theirs, log_likelihood, estimates = in_r(rscript, peer, study, answers)
    gap = np.abs(column(model.weights + model.differences) - estimates).max()
    ahead = model.fit.log_likelihood - log_likelihood
    print(f"{label}: {log_likelihood:.6f} at {estimates.round(6).tolist()}", file=sys.stderr)
    return (
        label,
        f"{ours:.3f}",
        f"{theirs:.2f}",
        f"{theirs / ours:.0f}",
        f"{ahead:+.0e}",
        f"{gap:.0e}",
    )


def r_header(peer):
    figures = ["Times faster", "Log-likelihood above the peer's", "Largest gap in an estimate"]
    return ["Answers", "Panelwise (s)", f"{peer} (s)", *figures]


def constant(arguments):
    from tests.analysis.nec_panels import nec_answers, nec_study

    rows = (
        against_r(
            f"{experts} × 35",
            "mixed",
            "glmer",
            nec_study(),
            nec_answers(experts),
            arguments.rscript,
        )
        for experts in ([15] if arguments.quick else [15, 300])
    )
    print_table(r_header("`glmer`"), rows)


def graded(arguments):
    from tests.analysis.answer_sets import public_set

    rows = (
        against_r(name, "mixed", "clmm", *public_set(name)[:2], arguments.rscript)
        for name in ("verbagg_graded", "gambles_graded")
    )
    print_table(r_header("`clmm`"), rows)


def nested(arguments):
    from tests.analysis.known_panels import known_panel

    panel = known_panel("nested", 60)
    row = against_r("60 × 24", "nested", "mlogit", panel.study, panel.answers, arguments.rscript)
    print_table(r_header("`mlogit`"), [row])


def panel_data():
    """300 experts, each with 12 sets of their own, of 3 options with 6 random weights."""
    rng = np.random.default_rng(0)
    x = rng.integers(3, size=(300, 12, 3, 6)).astype(float)
    utilities = np.einsum("etjk,ek->etj", x, rng.normal(PANEL_MEAN, PANEL_SD, (300, 6)))
    choice = (utilities + rng.gumbel(size=utilities.shape)).argmax(axis=-1)
    return x.reshape(-1, 3, 6), choice.ravel(), np.repeat(np.arange(300), 12)


def panel_by_panelwise(x, choice, expert, draws=DRAWS):
    from tests.analysis.answer_sets import column, fitted, make_answers, numeric_study

    study, answers = numeric_study(6, options=3), make_answers(x, choice, expert)
    model = fitted(study, answers, "mixed", draws=draws)
    return model.fit.log_likelihood, column(model.weights + model.differences)


def panel_by_xlogit(x, choice, expert):
    from xlogit import MixedLogit

    answer, option = np.indices(x.shape[:2]).reshape(2, -1)
    model, names = MixedLogit(), list("abcdef")
    model.fit(
        x.reshape(-1, 6),
        choice[answer] == option,
        names,
        alts=option,
        ids=answer,
        panels=expert[answer],
        randvars=dict.fromkeys(names, "n"),
        n_draws=DRAWS,
        verbose=0,
    )
    return model.loglikelihood, np.append(model.coeff_[:6], np.abs(model.coeff_[6:]))


def run_alone(name):
    """In a process of its own, for its peak memory. The first run also pays for the imports."""
    data, work = panel_data(), {"Panelwise": panel_by_panelwise, "xlogit": panel_by_xlogit}[name]
    work(*data)
    first = time.process_time()
    (log_likelihood, estimates), seconds = median_time(lambda: work(*data), repeats=3)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps([seconds, first, megabytes, log_likelihood, estimates.tolist()]))


def panel(arguments):
    results = {
        name: subprocess.check_output([sys.executable, "-m", "benchmarks.models", "--alone", name])
        for name in ("Panelwise", "xlogit")
    }
    limit, best = panel_by_panelwise(*panel_data(), draws=8000)
    rows = []
    for name, output in results.items():
        seconds, first, megabytes, log_likelihood, estimates = json.loads(output)
        figures = f"{log_likelihood - limit:+.2f}", f"{np.abs(estimates - best).max():.3f}"
        rows.append([name, f"{seconds:.2f}", f"{first:.2f}", f"{megabytes:.0f}", *figures])
    against = ["Log-likelihood against 8,000 draws", "Largest gap in an estimate"]
    print_table(["", "Fit (s)", "With start-up (s)", "Peak memory (MB)", *against], rows)


def clusters(arguments):
    from panelwise_analysis.data.cases import random_cases
    from tests.analysis.answer_sets import fitted
    from tests.analysis.nec_panels import nec_answers, nec_panel, nec_study

    def own_scenarios(experts, each):
        values = random_cases(nec_study(), experts * each)
        return nec_panel(experts).answer_rows(np.arange(len(values)) // each, values)

    panels = {
        "15 × 35, one design": nec_answers(15),
        "1,000 × 35, one design": nec_answers(1000),
        "1,000 × 35, all different": own_scenarios(1000, 35),
        "15 × 1,000, all different": own_scenarios(15, 1000),
    }
    rows = (
        [label, f"{median_time(lambda given=answers: fitted(nec_study(), given), 3)[1]:.2f}"]
        for label, answers in panels.items()
    )
    print_table(["Answers", "Whole `ml` fit (s)"], rows)


def main():
    parts = {part.__name__: part for part in (constant, graded, panel, nested, clusters)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--alone", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    with threadpool_limits(1):
        if arguments.alone:
            return run_alone(arguments.alone)
        for name in arguments.parts or parts:
            parts[name](arguments)
    return None


if __name__ == "__main__":
    main()

"""How often 95% intervals hold the truth, and tests and suggestions err, on simulated panels.

`python -m benchmarks.models_coverage [logit|kinds|classes|suggestions ...]`
"""

import sys
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.tables import print_table
from panelwise_analysis.assessing.assessor import Assessor
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.fitting.entry import checked_choices, maximise_likelihood
from panelwise_analysis.fitting.suggestions import suggest_terms
from panelwise_analysis.models.options import FitOptions
from panelwise_analysis.simulation import SimulatedPanel
from panelwise_design import Coding, InputError
from tests.analysis.answer_sets import answers_from, column, fitted, utilities_of
from tests.analysis.known_panels import known_panel
from tests.analysis.nec_panels import (
    nec_answers,
    nec_panel,
    nec_scenarios,
    nec_study,
    population_weights,
)

PANELS = 300
EVERYONE = 20_000


def hospital_answers(seed, grouped):
    """60 experts in 8 hospitals, each of which has weights of its own."""
    hospital = np.arange(60) % 8
    own = nec_panel(60, 2 * seed + 1).weights + hospital_offsets(8, 2 * seed + 2)[hospital]
    answers = SimulatedPanel(Coding(nec_study()), own).answer(nec_scenarios(), seed=seed)
    return replace(answers, groups=tuple(map(str, hospital))) if grouped else answers


def hospital_offsets(count, seed):
    return nec_panel(count, seed).weights - nec_panel(1, leniency_sd=0, weight_sd=0).weights


def logit_row(label, everyone, make_answers):
    study, cases = nec_study(), random_cases(nec_study(), 200, seed=1)
    weights, shares = population_weights(everyone, nec_scenarios()), everyone.share(cases)
    figures = []
    for seed in range(1, PANELS + 1):
        model = fitted(study, make_answers(seed))
        assessed, rows = Assessor(model).assess(cases), model.weights
        tests = [row.test.p for row in model.linearity if row.test]
        figures.append(
            [
                np.mean((column(rows, "low") <= weights) & (weights <= column(rows, "high"))),
                np.mean(np.abs(column(rows) - weights) < 1.96 * column(rows, "se_classical")),
                np.mean((assessed.low <= shares) & (shares <= assessed.high)),
                model.fit.expected_error,
                np.abs(assessed.probability - shares).mean(),
                np.mean(np.less(tests, 0.05)),
                model.estimator == "firth",
            ]
        )
    return [label, *np.mean(figures, axis=0)]


def logit_rows():
    spreads = {
        "alike": {"leniency_sd": 0, "weight_sd": 0},
        "who differ": {},
        "who differ widely": {"leniency_sd": 1.5, "weight_sd": 0.5},
    }
    panels = [(15, name) for name in spreads] + [(n, "who differ") for n in (3, 5, 60)]
    for experts, name in panels:
        yield logit_row(
            f"{experts} experts {name}",
            nec_panel(EVERYONE, **spreads[name]),
            lambda seed, n=experts, spread=spreads[name]: nec_answers(n, seed, **spread),
        )
    everyone = nec_panel(EVERYONE)
    everyone = replace(everyone, weights=everyone.weights + hospital_offsets(EVERYONE, 1))
    for grouped in (False, True):
        label = f"60 in 8 hospitals, clustered by {'hospital' if grouped else 'expert'}"
        yield logit_row(label, everyone, lambda seed, g=grouped: hospital_answers(seed, g))


def logit():
    covered = ["Weights covered", "With classical errors", "Cases covered"]
    errors = ["Expected error", "True error", "Linearity rejected", "Firth needed"]
    print_table(["Panel", *covered, *errors], logit_rows())


def estimated(panel, kind, **options):
    """The tables alone: the held-out refits of a whole fit would take most of the time."""
    choices = checked_choices(panel.study, panel.answers)
    return maximise_likelihood(choices, FitOptions(model=kind, **options))


def kind_row(name, experts, panels=100):
    weights, own, failed = [], [], 0
    for seed in range(panels):
        panel = known_panel(name, experts, seed)
        try:
            options = {"classes": 2} if name == "latent" else {}
            model = estimated(panel, panel.kind, **options)
        except InputError:
            failed += 1
            continue
        for row in model.weights + model.differences:
            plain = row.term in Coding(panel.study).terms
            (weights if plain else own).append(row.low <= panel.truth[row.term] <= row.high)
    return [name, str(experts), np.mean(weights), np.mean(own) if own else "", failed / panels]


def kinds():
    names = ["mixed, yes/no", "mixed, pick-one", "nested", "nested by factor", "regret", "taboo"]
    rows = (kind_row(name, n) for name in [*names, "taboo, yes/no", "latent"] for n in (15, 60))
    print_table(["Model", "Experts", "Weights covered", "Own parameters covered", "Refused"], rows)


def classes():
    def row(name, experts):
        panels = (known_panel(name, experts, seed) for seed in range(40))
        found = np.array([len(estimated(p, "latent").classes) for p in panels])
        return [name, str(experts), np.mean(found == 1), np.mean(found == 2), np.mean(found > 2)]

    rows = (row(name, n) for name in ("regret", "latent", "mixed, yes/no") for n in (15, 60))
    print_table(["Answers from", "Experts", "One class", "Two", "More"], rows)


def suggestion_row(experts, blocks, size, panels=60):
    """With an interaction of `size` log-odds between girls and each step of lung function."""
    study, pair = nec_study(), ("sex", "lung_function")
    values = nec_scenarios() if blocks == 1 else random_cases(study, 35 * blocks)
    first, second = (study.factor_ids.index(id_) for id_ in pair)
    extra = size * (values[:, first] - 0.5) * (values[:, second] - 1)
    own = (np.arange(experts)[:, None] % blocks * 35 + np.arange(35)).reshape(experts, 35)
    figures = []
    for seed in range(panels):
        odds = utilities_of(Coding(study).matrix(values), nec_panel(experts, seed).weights) + extra
        odds = np.take_along_axis(odds, own, axis=1)
        answers = answers_from(values[own.ravel()], odds, np.random.default_rng([seed, 2]))
        found = suggest_terms(study, answers).suggestions
        right = [bool(size) and s.change.factors == pair for s in found]
        rival = any(change.factors == pair for s in found for change in s.rivals)
        figures.append([any(right), any(right) or rival, not all(right)])
    right, named, wrong = np.mean(figures, axis=0)
    return [
        f"{experts}",
        f"{len(values)}",
        f"{size:g}",
        *([right, named] if size else ["", ""]),
        wrong,
    ]


def suggestions():
    rows = (
        suggestion_row(experts, blocks, size)
        for experts, blocks in [(15, 1), (60, 1), (60, 6)]
        for size in (0, 1.5)
    )
    found = ["Suggested", "Suggested or a rival", "Any false suggestion"]
    print_table(["Experts", "Scenarios", "Interaction", *found], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (logit, kinds, classes, suggestions)}
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name]()

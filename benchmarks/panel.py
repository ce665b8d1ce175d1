"""False alarms, power and coverage of the panel's diagnostics and of transfer, by simulation.

`python -m benchmarks.panel [flags|groups|designs|intervals|scores|drift|updating|speed ...]`
"""

import sys
import time
from dataclasses import replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.tables import print_table
from panelwise_analysis.assessing.assessor import Assessor
from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.estimators.logit import logistic_line
from panelwise_analysis.fitting.entry import fit
from panelwise_analysis.fitting.scores import Outcomes, score_outcomes
from panelwise_analysis.models.effects import average_row
from panelwise_analysis.models.importance import importance
from panelwise_analysis.models.options import FitOptions
from panelwise_analysis.models.population import Population
from panelwise_analysis.numerics.logistic import expit, logit
from panelwise_analysis.panel.diagnosis import diagnose_panel
from panelwise_analysis.panel.own import own_weights
from panelwise_analysis.panel.random_intercept import RandomInterceptLogit
from panelwise_analysis.simulation import simulate_panel
from panelwise_analysis.transfer.drift import drift
from panelwise_analysis.transfer.group_fit import GroupFit
from panelwise_analysis.transfer.groups import compare_groups
from panelwise_analysis.transfer.other_panel import score_model
from panelwise_analysis.transfer.permutation import permutation_tests
from panelwise_analysis.transfer.updating import update_model
from tests.analysis.made_models import nec, plain
from tests.analysis.made_panels import answered, two_groups
from tests.support import load_study

STUDY, WEIGHTS = nec()
TRIAGE = load_study("triage")
TRIAGE_WEIGHTS = np.array([0.8, 1.7, 0.5, 1.0, 0.3, 0.6, 0.2, 0.4, 0.7, 0.3, -0.4])
CARELESS = {"unrelated", "contrary", "same_answer"}


def flag_rates(study, weights, experts, each, panels=100, design="fixed", **kind):
    model, honest, caught = plain(study, weights), [], []
    for seed in range(panels):
        rng = np.random.default_rng(seed)
        panel = simulate_panel(study, weights, experts, scale=1.12, seed=seed, **kind)
        answers = answered(panel, each, seed, design)
        pace = rng.normal(np.log(15), 0.4, experts)[answers.expert]
        answers = replace(answers, seconds=np.exp(rng.normal(pace, 0.6)))
        for expert in diagnose_panel(study, answers, model).experts:
            codes = {flag.code for flag in expert.flags}
            honest.append([bool(codes & CARELESS), "fast" in codes, "influential" in codes])
        own, choices = answers.choice[:each], len(study.choices)
        habits = rng.integers(choices, size=each), np.zeros(each, int), choices - 1 - own
        found = []
        for habit in (*habits, np.where(np.arange(each) < each // 2, own, 0)):
            spoilt = replace(answers, choice=np.r_[habit, answers.choice[each:]])
            first = diagnose_panel(study, spoilt, model).experts[0]
            found.append(any(flag.code in CARELESS for flag in first.flags))
        caught.append(found)
    return *np.mean(honest, axis=0), *np.mean(caught, axis=0)


def flags():
    settings = {
        "15 × 35": (STUDY, WEIGHTS, 15, 35, {}),
        "15 × 17": (STUDY, WEIGHTS, 15, 17, {}),
        "15 × 35, efficient": (STUDY, WEIGHTS, 15, 35, {"design": "efficient", "panels": 40}),
        "15 × 35, adaptive": (STUDY, WEIGHTS, 15, 35, {"design": "adaptive", "panels": 20}),
        "15 × 17, adaptive": (STUDY, WEIGHTS, 15, 17, {"design": "adaptive", "panels": 20}),
        "5 × 35": (STUDY, WEIGHTS, 5, 35, {}),
        "60 × 35": (STUDY, WEIGHTS, 60, 35, {"panels": 40}),
        "15 × 35, 15% yes": (STUDY, WEIGHTS, 15, 35, {"constant": -2.8}),
        "15 × 35, twice the spread": (
            STUDY,
            WEIGHTS,
            15,
            35,
            {"leniency_sd": 1.4, "weight_sd": 0.5},
        ),
        "Pick one of three, 15 × 24": (TRIAGE, TRIAGE_WEIGHTS, 15, 24, {}),
    }
    header = ["Panel", "False: careless", "False: fast", "Influential"]
    header += [
        "Caught: random",
        "Caught: one answer",
        "Caught: reversed",
        "Caught: gives up halfway",
    ]
    print_table(header, ((name, *flag_rates(*s[:4], **s[4])) for name, s in settings.items()))


def groups():
    def rejected(sizes, each, panels, **second):
        tests = []
        for seed in range(panels):
            answers = two_groups(STUDY, WEIGHTS, sizes, each, seed, **second)
            group = np.unique(answers.groups, return_inverse=True)[1]
            found = permutation_tests(
                RandomInterceptLogit(EffectBasis(STUDY), answers), group, seed
            )
            tests.append([found.overall, found.leniency, found.weights, found.blocks.min()])
        return np.mean(np.array(tests) <= 0.05, axis=0)

    deaf = np.where(np.isin(np.arange(22), [19, 20]), 0, WEIGHTS)
    settings = {
        "Alike, 5 + 5 × 35": ((5, 5), 35, 1000, {}),
        "Alike, 5 + 10 × 12": ((5, 10), 12, 1000, {}),
        "Alike, 25 + 5 × 35": ((25, 5), 35, 1000, {}),
        "Twice the spread in the small group, 25 + 5 × 35": (
            (25, 5),
            35,
            1000,
            {"leniency_sd": 1.4, "weight_sd": 0.5},
        ),
        "Leniency 1 apart, 8 + 8 × 35": ((8, 8), 35, 200, {"constant": 1.13}),
        "One ignores the parents, 8 + 8 × 35": ((8, 8), 35, 200, {"other": deaf, "constant": 0.13}),
        "The same, 20 + 20 × 35": ((20, 20), 35, 200, {"other": deaf, "constant": 0.13}),
    }
    rows = ((name, *rejected(*s[:3], **s[3])) for name, s in settings.items())
    print_table(["Groups", "Overall", "Leniency", "Weights", "Any one term"], rows)


def designs(panels=50, size=12, each=25):
    """Size and coverage under both designs, with groups that differ in leniency and that do not."""
    basis, cases = EffectBasis(STUDY), random_cases(STUDY, 200, 10**6)
    elsewhere = answered(simulate_panel(STUDY, WEIGHTS, 20, scale=1.12, seed=10**5), 50, 10**5)
    model = fit(STUDY, elsewhere, FitOptions())
    population = Population.from_model(model)

    def groups_of(gap, count, seed):
        a, b = (
            simulate_panel(STUDY, WEIGHTS, count, scale=1.12, constant=c, seed=2 * seed + g)
            for g, c in enumerate((0.13, 0.13 + gap))
        )
        return a, replace(a, weights=np.vstack([a.weights, b.weights]))

    def one(design, gap, seed, first, both):
        panel = groups_of(gap, size, seed)[1]
        answers = replace(answered(panel, each, seed, design), groups=("a",) * size + ("b",) * size)
        found = compare_groups(STUDY, answers, seed=seed)
        own = GroupFit(RandomInterceptLogit(basis, answers), answers.subset(answers.expert < size))
        experts = diagnose_panel(STUDY, answers, model).experts
        leniency = panel.weights @ average_row(panel.coding)
        mine = own_weights(STUDY, answers, model, answers.expert_ids[0]).weights
        scores = score_model(model, answers).scores
        q, p = both.share(answers.values), population.predict(answers.values)[:, 1]

        def within(figures, truth):
            return np.mean(
                [f.low <= t <= f.high for f, t in zip(figures, np.r_[truth], strict=True)]
            )

        (low, high), shares = own.intervals(cases)[1:, :, 1], first.share(cases)
        ends = np.array([[e.leniency_low, e.leniency_high] for e in experts]).T + leniency.mean()
        return {
            "Rejects: overall": found.p <= 0.05,
            "Rejects: leniency": found.leniency_p <= 0.05,
            "Rejects: weights": found.weights_p <= 0.05,
            "Rejects: any one factor": min(row.p for row in found.differences[1:]) <= 0.05,
            "Covers: a group's weights": within(
                found.groups[0].weights, first.weights.mean(axis=0)
            ),
            "Covers: a group's shares": np.mean((low <= shares) & (shares <= high)),
            "Covers: an expert's leniency": np.mean((ends[0] <= leniency) & (leniency <= ends[1])),
            "Covers: an expert's weights": within(mine, panel.weights[0]),
            "Covers: accuracy": within([scores.accuracy], np.where(p > 0.5, q, 1 - q).mean()),
            "Covers: Brier score": within([scores.brier], np.mean(q - 2 * q * p + p**2)),
            "Covers: log-loss": within([scores.log_loss], -np.mean(np.log(1 - p) + q * logit(p))),
            "Covers: share of yes": within([scores.observed_share], q.mean()),
            "Covers: slope": within([scores.calibration_slope], logistic_line(logit(p), q)[1]),
            "Honest experts flagged": np.mean([bool(expert.flags) for expert in experts]),
        }

    columns = {}
    for design in ("fixed", "adaptive"):
        for gap in (0, 1.5):
            truth = groups_of(gap, 1000, 10**6)
            runs = [one(design, gap, seed, *truth) for seed in range(panels)]
            name = f"{design.title()}, {f'{gap} apart' if gap else 'alike'}"
            columns[name] = np.mean([list(run.values()) for run in runs], axis=0)
    print_table(["", *columns], zip(runs[0], *columns.values(), strict=True))


def intervals():
    cases = random_cases(STUDY, 200, 10**6)
    everyone = simulate_panel(STUDY, WEIGHTS, 5000, scale=1.12, seed=10**6)
    shares, truth = (
        everyone.share(cases),
        np.array([row.share for row in plain(STUDY, WEIGHTS).importance]),
    )

    def covered(make, panels):
        hits = []
        for seed in range(panels):
            model, (least, most) = make(seed)
            low, high = np.array([[row.low, row.high] for row in importance(model)]).T
            on_cases = (least <= shares) & (shares <= most)
            hits.append([on_cases.mean(), np.mean((low <= truth) & (truth <= high))])
        return np.mean(hits, axis=0)

    def fitted(estimator, seed):
        answers = answered(simulate_panel(STUDY, WEIGHTS, 15, scale=1.12, seed=seed), 50, seed)
        model = fit(STUDY, answers, FitOptions(estimator=estimator))
        assessed = Assessor(model).assess(cases)
        return model, (assessed.low, assessed.high)

    def group(size, seed):
        answers, basis = two_groups(STUDY, WEIGHTS, (size, size), 50, seed), EffectBasis(STUDY)
        own = GroupFit(RandomInterceptLogit(basis, answers), answers.subset(answers.expert < size))
        return own.as_model(), own.intervals(cases)[1:, :, 1]

    rows = {
        "`ml`, 15 × 50": (partial(fitted, "ml"), 100),
        "The default, 15 × 50": (partial(fitted, "auto"), 20),
        "A group of 5 × 50": (partial(group, 5), 100),
        "A group of 15 × 50": (partial(group, 15), 100),
    }
    print_table(["Model", "Cases", "Importance"], ((k, *covered(*v)) for k, v in rows.items()))


def scores():
    def figures(panel, expert, seed, unit):
        cases = random_cases(STUDY, len(expert), seed)
        choice = panel.choose(expert, cases, np.random.default_rng([seed, 2]))
        found = score_outcomes(STUDY, model.predict(cases), Outcomes(np.eye(2)[choice], unit))
        return found.accuracy, found.brier, found.log_loss, found.auc, found.calibration_slope

    model, many = Population.from_model(plain(STUDY, WEIGHTS)), np.arange(400_000)
    everyone = simulate_panel(STUDY, WEIGHTS, 8000, scale=1.12, seed=10**6)
    truth = [figure.value for figure in figures(everyone, many % 8000, 10**6, many)]

    def covered(experts, each):
        expert, hits = np.arange(experts).repeat(each), []
        for seed in range(500):
            panel = simulate_panel(STUDY, WEIGHTS, experts, scale=1.12, seed=seed)
            found = zip(figures(panel, expert, seed, expert), truth, strict=True)
            hits.append([f.low <= true <= f.high if f else np.nan for f, true in found])
        return np.nanmean(hits, axis=0)

    sizes = {"20 decisions": (20, 1), "50 decisions": (50, 1), "300 decisions": (300, 1)}
    sizes |= {"5 experts × 35": (5, 35), "15 experts × 35": (15, 35)}
    rows = ((name, *covered(*size)) for name, size in sizes.items())
    print_table(["Scored on", "Accuracy", "Brier", "Log-loss", "AUC", "Slope"], rows)


def drifting():
    model = Population.from_model(plain(STUDY, WEIGHTS))

    def signalled(shift, slope=1.0, start=0, runs=100, every=100):
        found = []
        for seed in range(runs):
            shares = model.predict(random_cases(STUDY, 500, seed))
            true = logit(shares[:, 1])
            true[start:] = slope * true[start:] + shift
            choice = (np.random.default_rng([seed, 2]).random(500) < expit(true)).astype(int)
            looks = [drift(shares[:n], choice[:n]) for n in range(every, 501, every)]
            ever = np.maximum.accumulate([[d.miscalibrated, d.changed, d.signal] for d in looks])
            found.append([*ever[-1], ever[100 // every - 1, 2]])
        return np.mean(found, axis=0)

    settings = {
        "Follow the model": (0, 1, 0, 200, 20),
        "Log-odds 1 higher throughout": (1,),
        "Half as predictable throughout": (0, 0.5),
        "Log-odds 1.5 lower after 250": (-1.5, 1, 250),
    }
    rows = ((name, *signalled(*setting)) for name, setting in settings.items())
    print_table(["Decisions", "Miscalibrated", "Changed", "Either, by 500", "Either, by 100"], rows)


def updating():
    cases, errors = random_cases(STUDY, 1000, 10**6), []
    ward = simulate_panel(STUDY, WEIGHTS, 2000, scale=1.12, constant=-0.87, seed=10**6)
    truth = ward.share(cases)
    for seed in range(10):
        panel = simulate_panel(STUDY, WEIGHTS, 15, scale=1.12, seed=seed)
        model = fit(STUDY, answered(panel, 35, seed), FitOptions())
        real = random_cases(STUDY, 300, seed + 1000)
        choice = ward.choose(np.arange(300), real, np.random.default_rng(seed))
        models = [
            update_model(model, real[:n], choice[:n], weight) if n else model
            for weight in (1, 3)
            for n in (0, 20, 100, 300)
        ]
        shares = [Population.from_model(each).predict(cases)[:, 1] for each in models]
        errors.append(np.abs(shares - truth).mean(axis=1).reshape(2, 4))
    rows = zip("13", 100 * np.mean(errors, axis=0), strict=True)
    header = ["Weight", "No decisions", "20", "100", "300"]
    print_table(header, ((weight, *(f"{error:.1f}" for error in row)) for weight, row in rows))


def speed():
    def row(experts):
        answers = two_groups(STUDY, WEIGHTS, (experts // 2, experts // 2), 35, 0)
        model, cells = plain(STUDY, WEIGHTS), [f"{experts} × 35"]
        for work in (
            lambda: diagnose_panel(STUDY, answers, model),
            lambda: own_weights(STUDY, answers, model, answers.expert_ids[0]),
            lambda: compare_groups(STUDY, answers),
        ):
            work()
            start = time.process_time()
            work()
            cells.append(f"{1e3 * (time.process_time() - start):.0f} ms")
        return cells

    print_table(["Panel", "Diagnosis", "Own weights", "Two groups"], map(row, (16, 60, 1000)))


PARTS = {"flags": flags, "groups": groups, "designs": designs, "scores": scores, "drift": drifting}
PARTS |= {"intervals": intervals, "updating": updating, "speed": speed}

if __name__ == "__main__":
    with threadpool_limits(1):
        for part in sys.argv[1:] or PARTS:
            PARTS[part]()

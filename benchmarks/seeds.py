"""How far the seed moves an interval's end: `python -m benchmarks.seeds [PANELS [NAME...]]`."""

import sys
from functools import partial
from itertools import combinations

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.accuracy_graded import GradedTrial
from benchmarks.named_studies import named_study
from benchmarks.tables import print_header, print_row
from benchmarks.timing import timed
from panelwise_analysis import Assessor, FitOptions, fit
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.models.effects import level_effects
from panelwise_analysis.simulation import simulate_panel
from panelwise_analysis.transfer.updating import update_model
from panelwise_design import Coding, make_design
from tests.analysis.adaptive_surveys import adaptive_survey
from tests.analysis.known_panels import known_panel

SEEDS, CASES, EXPERTS = 3, 500, 15


def survey(name, design, each, declared, panel, decisions=0, **options):
    """How to fit one simulated panel's answers with a seed, and all such experts."""
    study, weights = named_study(name)
    factors = []
    for f, factor in enumerate(study.factors):
        direction = factor.direction if declared else "unknown"
        if declared and name == "triage":  # Its file has no directions, so the true ones are given.
            effects = level_effects(Coding(study), weights.estimate, f)[0]
            direction = "raises" if effects[-1] > effects[0] else "lowers"
        factors.append(factor.model_copy(update={"direction": direction, "sacred": False}))
    study = study.model_copy(update={"factors": tuple(factors)})
    experts, everyone = (
        simulate_panel(study, weights, count, constant=0.0, seed=panel) for count in (EXPERTS, 2000)
    )
    if design == "adaptive":
        answers = adaptive_survey(experts, each, panel)
    else:
        made = make_design(study, each, blocks=-(-35 // each))
        answers = experts.answer(study.values(made.levels), block=made.block, seed=panel)
    real = random_cases(study, decisions or 1, panel + 1)
    stricter = simulate_panel(study, weights, len(real), constant=-1.0, seed=panel + 1)
    choice = stricter.choose(np.arange(len(real)), real, np.random.default_rng(panel))

    def fitted(seed):
        found = fit(study, answers, FitOptions(**options, seed=seed))
        return update_model(found, real, choice) if decisions else found

    return fitted, everyone


def graded(kind, design, panel):
    trial = GradedTrial("add up", panel, kind=kind)
    answers = getattr(trial, design)
    return lambda seed: fit(trial.study, answers, FitOptions(seed=seed)), None


def known(name, panel):
    made = known_panel(name, 30, panel)
    return lambda seed: fit(made.study, made.answers, FitOptions(model=made.kind, seed=seed)), None


def settings():
    sizes = [("nec", "fixed", 35), ("nec", "adaptive", 35), ("nec", "fixed", 12)]
    sizes += [("nec", "adaptive", 12), ("lst", "adaptive", 35), ("triage", "adaptive", 12)]
    for name, design, each in sizes:
        for declared in (True, False):
            label = f"{name}, {design}, 15 × {each}, {'declared' if declared else 'unknown'}"
            yield label, partial(survey, name, design, each, declared)
    for design in ("adaptive", "fixed"):
        yield f"certainty, {design}, 15 × 35", partial(graded, "certainty", design)
    nec = partial(survey, "nec", "fixed", 35, True)
    yield "nec, fixed, updated with 50 decisions", partial(nec, decisions=50)
    yield "nec, fixed, `mixed`", partial(nec, model="mixed")
    yield (
        "lst, fixed, `mixed`, updated",
        partial(survey, "lst", "fixed", 35, True, model="mixed", decisions=50),
    )
    yield "nec, fixed, `latent`, two classes", partial(nec, model="latent", classes=2)
    yield "triage, fixed, `mixed`", partial(survey, "triage", "fixed", 12, True, model="mixed")
    for name in ("latent", "nested"):
        yield f"{name}, 30 experts", partial(known, name)


def ends(model, cases, method):
    draws = model.draws.model_copy(update={"ends": method})
    found = Assessor(model.model_copy(update={"draws": draws})).assess(cases)
    return np.array([found.low, found.high])


def row(make, panels):
    shifts, covered, seconds = {"moments": [], "percentiles": []}, {}, []
    for panel in range(panels):
        fitted, everyone = make(panel)
        models, times = zip(*(timed(partial(fitted, seed)) for seed in range(SEEDS)), strict=True)
        cases, seconds = random_cases(models[0].study, CASES, 10**6), [*seconds, *times]
        truth = None if everyone is None else everyone.share(cases)
        for method, moved in shifts.items():
            found = [ends(model, cases, method) for model in models]
            moved += [
                np.abs(a - b).reshape(2, CASES, -1).max(axis=(0, 2))
                for a, b in combinations(found, 2)
            ]
            if truth is not None:
                covered.setdefault(method, []).extend((a <= truth) & (truth <= b) for a, b in found)
    return (
        *(f"{100 * np.quantile(shifts['moments'], q):.1f}" for q in (0.99, 1)),
        f"{100 * np.quantile(shifts['percentiles'], 0.99):.1f}",
        " / ".join(f"{np.mean(own):.1%}" for own in covered.values()),
        f"{np.mean(seconds):.1f} s",
    )


def main(panels="2", *names):
    header = "99% of cases", "Worst case", "99%, by percentiles", "Coverage / by percentiles", "Fit"
    print_header("Answers", *header)
    for label, make in settings():
        if not names or any(name in label for name in names):
            print_row(label, *row(make, int(panels)))


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])

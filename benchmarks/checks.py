"""How often the check before publishing fails.

`python -m benchmarks.checks default|ml`
"""

import sys
from collections import Counter

from threadpoolctl import threadpool_limits

from benchmarks.experts import draw_experts
from benchmarks.named_studies import named_study
from benchmarks.tables import print_header, print_row
from panelwise_analysis import FitOptions, fit
from panelwise_design import default_blocks, make_design

STUDIES, SCENARIOS = ("nec", "lst"), 35


def experts_of(name, structure, seed, count):
    study, weights = named_study(name)
    return draw_experts(study, weights.estimate, structure, seed, count)


def fitted(name, structure, seed, estimator="auto", experts=15, each=SCENARIOS):
    panel = experts_of(name, structure, seed, experts)
    study = panel.coding.study
    blocks, core = default_blocks(study, each)
    made = make_design(study, each, blocks=blocks, core=core, seed=seed)
    answers = panel.answer(study.values(made.levels), block=made.block, seed=seed)
    return fit(study, answers, FitOptions(estimator=estimator, seed=seed))


def verdicts(rows):
    print_header("Experts", "Fit", "Panels", "Failed", "Too sure", "Off on a kind of case")
    for structure, panels, options in rows:
        counts = Counter()
        for name in STUDIES:
            for seed in range(panels):
                check = fitted(name, structure, seed, **options).fit.held_out.check
                counts.update(
                    failed=int(check.verdict == "failed"),
                    sure=int(check.overconfident),
                    off=int(check.miss is not None),
                )
        print_row(structure, options, len(STUDIES) * panels, *counts.values())


def default():
    verdicts([("add up", 10, {}), ("vetoes", 6, {})])


def ml():
    by_ml = {"estimator": "ml"}
    verdicts(
        [
            ("add up", 10, by_ml | {"experts": 300}),
            ("add up", 10, by_ml | {"each": 10}),
            ("vetoes", 12, by_ml),
            ("vetoes", 6, by_ml | {"experts": 60}),
        ]
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        parts = {"default": default, "ml": ml}
        parts[sys.argv[1]]()

"""What a fixed design gains by starting from a pilot: `python -m benchmarks.next_design`.

A simulated pilot answers the NEC study. Both next designs are judged under the true weights.
"""

import numpy as np

from panelwise_analysis.adaptive.design_prior import learnt_weights
from panelwise_analysis.simulation import simulate_panel
from panelwise_design import Weights
from panelwise_design.designs import make_design
from panelwise_design.evaluation import evaluate_design
from tests.support import load_study, load_weights

SCENARIOS, SEEDS = 35, 5


def main() -> None:
    study = load_study("nec")
    truth = load_weights("nec-weights", study)
    first = [make_design(study, SCENARIOS, seed=seed) for seed in range(SEEDS)]
    for experts in (2, 5, 15):
        ratios = []
        for seed, design in enumerate(first):
            panel = simulate_panel(study, truth, experts, seed=seed)
            learnt = learnt_weights(study, panel.answer(study.values(design.levels), seed=seed))
            second = make_design(study, SCENARIOS, prior=Weights(learnt.estimate), seed=seed)
            was, now = (evaluate_design(study, d, truth).d_error for d in (design, second))
            ratios.append(now / was)
        span = f"{min(ratios):.2f} to {max(ratios):.2f}"
        print(f"{experts} experts: D-error × {np.mean(ratios):.2f} ({span})")


if __name__ == "__main__":
    main()

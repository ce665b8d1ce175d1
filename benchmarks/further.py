"""Estimators for a further question after an adaptive survey: `python -m benchmarks.further`.

All answers are simulated. It is the worst case: an expert who is lenient on the main question,
and so is shown worse patients, is just as lenient on the further one.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy.special import logit

from panelwise_analysis.assessing.assessor import Assessor
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.fitting.entry import fit
from panelwise_analysis.models.options import FitOptions
from panelwise_analysis.simulation import simulate_panel
from panelwise_design import ProfileSpace, parse_study
from tests.analysis.adaptive_surveys import adaptive_survey
from tests.support import load_weights, study_document

EXPERTS, SCENARIOS, PANELS, LENIENCY_SD = 15, 30, 8, 1.2


def main() -> None:
    also = [{"id": "survives", "question": "Will the child leave hospital?"}]
    study = parse_study(study_document("nec") | {"also": also})
    further, weights = study.asking("survives"), load_weights("nec-weights", study)
    cases, rows = random_cases(study, 400), defaultdict(list)
    for seed in range(PANELS):
        alike = {"constant": 0.0, "leniency_sd": LENIENCY_SD, "seed": seed}
        asked = adaptive_survey(simulate_panel(study, weights, EXPERTS, **alike), SCENARIOS, seed)
        panel = simulate_panel(further, weights, EXPERTS, **alike)
        choice = panel.choose(asked.expert, asked.values, np.random.default_rng([seed, 2]))
        answers = replace(asked, choice=choice)
        # `fit` refuses ml here, unless it is not told who gave which answer.
        nameless = replace(answers, expert=0 * answers.expert, expert_ids=("all",), adaptive=False)
        drawn = ProfileSpace(study).sample_scenarios(len(asked), np.random.default_rng([seed, 3]))
        at_random = panel.answer_rows(asked.expert, study.values(drawn), seed=seed)
        truth = simulate_panel(further, weights, 2000, **alike).share(cases)
        for name, model in (
            ("bayes, random scenarios", fit(further, at_random)),
            ("bayes", fit(further, answers)),
            ("pooled ml", fit(further, nameless, FitOptions(estimator="ml"))),
        ):
            found = Assessor(model).assess(cases)
            slope = np.polyfit(logit(truth), logit(found.probability), 1)[0]
            covered = (found.low <= truth) & (truth <= found.high)
            rows[name].append((slope, np.abs(found.probability - truth).mean(), covered.mean()))
    print("estimator | slope on the true log-odds (SE) | mean error | coverage")
    for name, own in rows.items():
        (slope, error, coverage), se = (
            np.mean(own, axis=0),
            np.std(own, axis=0, ddof=1)[0] / PANELS**0.5,
        )
        print(f"{name} | {slope:.2f} ({se:.2f}) | {100 * error:.1f} | {coverage:.0%}")


if __name__ == "__main__":
    main()

"""How steadily each kind of job reports its progress, against processor time.

python -m benchmarks.progress [JOB ...]
"""

import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np

from panelwise_analysis import FitOptions, fit
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.fitting.comparison import compare_models
from panelwise_analysis.fitting.suggestions import suggest_terms
from panelwise_analysis.panel.feedback import contested
from panelwise_analysis.rules.comparison import ComparisonOptions, compare
from panelwise_analysis.rules.making import rule_from_cases
from panelwise_analysis.rules.mimicking import panel_cases, rule_from_model
from panelwise_analysis.rules.options import METHODS, RuleOptions
from panelwise_analysis.simulation import simulate_panel
from panelwise_design.designs import make_design
from tests.analysis.made_models import with_draws
from tests.support import load_study, load_weights


def jobs() -> dict[str, Callable[..., object]]:
    study = load_study("nec")
    weights, experts = load_weights("nec-weights", study).estimate, 40
    values = random_cases(study, 35 * experts, 1)
    # An interaction, so that the search for terms has something to find.
    answers = simulate_panel(study, weights, experts).answer_rows(
        np.arange(len(values)) // 35, values
    )
    answers.choice[(values[:, 0] == values[:, 0].min()) & (values[:, 1] == values[:, 1].max())] = 1
    model = with_draws(study, weights, np.where(np.arange(len(weights)), 0, 0.5))
    cases = panel_cases(model, 600, 0)
    fits = {
        "bayes": FitOptions(),
        "ml": FitOptions(estimator="ml"),
        "mixed": FitOptions(model="mixed"),
        "mixed-wide": FitOptions(model="mixed", random=("constant", *study.factor_ids[:4])),
        "latent": FitOptions(model="latent"),
        "latent-3": FitOptions(model="latent", classes=3),
    }
    found = {name: partial(fit, study, answers, options) for name, options in fits.items()}
    for method in METHODS:
        found[f"model-{method}"] = partial(rule_from_model, model, RuleOptions(method=method))
        found[f"table-{method}"] = partial(rule_from_cases, cases, RuleOptions(method=method))
    for method in ("efficient", "orthogonal"):
        found[method] = partial(make_design, study, 36, method=method)
    return found | {
        "varied": partial(make_design, study, 35, blocks=20),
        "suggestions": partial(suggest_terms, study, answers),
        "models": partial(compare_models, study, answers),
        "methods": partial(compare, cases, ComparisonOptions(splits=2)),
        "feedback": partial(contested, study, answers, 10),
    }


def measure(job: Callable[..., object]) -> str:
    """The seconds, the longest part of them in which the percentage stood, and the largest jump."""
    reports = [(time.process_time(), 0)]
    job(progress=lambda share: reports.append((time.process_time(), int(100 * share))))
    times, shown = np.array([*reports, (time.process_time(), 100)]).T
    moved = np.append(times[np.unique(shown, return_index=True)[1]], times[-1])
    seconds, longest = times[-1] - times[0], np.diff(moved).argmax()
    still = f"{np.diff(moved)[longest] / seconds:.0%} at {np.unique(shown)[longest]:.0f}%"
    back = "" if (np.diff(shown) >= 0).all() else " and goes back"
    return f"{seconds:.1f} s | {still} | {np.diff(shown).max():.0f}%{back}"


if __name__ == "__main__":
    print("| Job | Takes | Longest standstill | Largest jump |\n|---|---|---|---|")
    for name, job in jobs().items():
        if name in sys.argv[1:] or not sys.argv[1:]:
            print(f"| {name} | {measure(job)} |", flush=True)

"""Long jobs report often, and never go back. `benchmarks/progress.py` times them."""

from functools import partial

import numpy as np
import pytest

from panelwise_analysis import FitOptions, fit
from panelwise_analysis.fitting.suggestions import suggest_terms
from panelwise_analysis.rules.mimicking import rule_from_model
from panelwise_analysis.rules.options import RuleOptions
from tests.analysis.graded_panels import SCALE, graded_answers, true_weights
from tests.analysis.made_models import plain

ANSWERS, MODEL = graded_answers(SCALE, 8, 15), plain(SCALE, true_weights(SCALE))
JOBS = {
    "mixed": partial(fit, SCALE, ANSWERS, FitOptions(model="mixed")),
    "latent": partial(fit, SCALE, ANSWERS, FitOptions(model="latent")),
    "suggestions": partial(suggest_terms, SCALE, ANSWERS),
    "rule": partial(rule_from_model, MODEL, RuleOptions()),
}


@pytest.mark.parametrize("job", JOBS)
def test_a_job_gets_under_way_in_small_steps(job):
    reports = [0.0]
    JOBS[job](progress=reports.append)
    steps = np.diff(reports)
    assert steps.min() > -1e-9
    assert steps[np.less(reports[:-1], 0.3)].max() < 0.2
    assert len(set(reports)) > 5
    assert reports[-1] > 0.8

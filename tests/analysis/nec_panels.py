"""Simulated experts who differ around the published NEC weights, and the truth about them."""

from functools import cache

import numpy as np

from panelwise_analysis.estimators.logit import maximise_logit
from panelwise_analysis.fitting.entry import fit
from panelwise_analysis.simulation import simulate_panel
from panelwise_design.designs import make_design
from tests.support import load_study, load_weights


@cache
def nec_study():
    return load_study("nec")


def nec_panel(experts, seed=0, **spread):
    weights = load_weights("nec-weights", nec_study())
    return simulate_panel(nec_study(), weights, experts, constant=0.0, seed=seed, **spread)


@cache
def nec_scenarios():
    return nec_study().values(make_design(nec_study(), 35).levels)


def nec_answers(experts, seed=0, **spread):
    return nec_panel(experts, seed, **spread).answer(nec_scenarios(), seed=seed)


@cache
def nec_model(seed):
    """The default fit of 15 experts."""
    return fit(nec_study(), nec_answers(15, seed))


def population_weights(panel, values):
    """What `ml` estimates: the logit fitted to the exact shares of a very large panel."""
    shares = panel.share(values)
    shares = shares if shares.ndim == 2 else np.column_stack([1 - shares, shares])
    return maximise_logit(panel.coding.rows(values), shares).theta
